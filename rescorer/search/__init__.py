"""From lists and lattices to scored tokens, and back to ranked paths."""

"""Text as people write it: normalising, and aligning one text with another."""

"""What models look up by: the keys of words, the clock and the place."""

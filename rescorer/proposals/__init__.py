"""Words that the decoder did not offer, as edits to its text."""

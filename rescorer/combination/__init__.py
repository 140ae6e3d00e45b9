"""Several recognizers' transcripts of the same speech, combined word by word."""

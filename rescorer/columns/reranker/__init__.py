"""Learning the decoder: a column trained for least expected WER."""

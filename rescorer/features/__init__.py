"""What is measured from an utterance: words, clock and place, loudness, word times."""

"""What is measured from the sound: samples, loudness, pitch, word times and speaking rate."""

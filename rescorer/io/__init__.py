"""Users' files, and progress on the terminal."""

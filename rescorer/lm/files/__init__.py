"""Other tools' language model files."""

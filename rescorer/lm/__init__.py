"""Language models: the n-gram, the context parts, and their combination."""

"""A pretrained causal language model as a score column."""

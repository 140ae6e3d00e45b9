"""Fitting language models and score weights."""

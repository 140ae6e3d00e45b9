"""Measuring word errors, and what rescoring does to them."""

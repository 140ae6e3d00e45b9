"""Scores that need a whole hypothesis."""

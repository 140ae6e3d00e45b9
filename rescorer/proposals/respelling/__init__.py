"""Respelling words that sound like a glossary's: search, evidence, judge, and the written edit."""

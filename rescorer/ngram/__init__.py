"""The back-off n-gram: its tables, its training, and sentences scored by it."""

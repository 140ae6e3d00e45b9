"""The HTTP service. It imports `rescorer`, and never the reverse."""

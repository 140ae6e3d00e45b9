"""The HTTP service. It imports the library, and `rescorer serve` imports it."""

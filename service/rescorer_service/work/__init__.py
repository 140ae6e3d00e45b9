"""What the routes set to work: the live model, the queues and the conversations."""

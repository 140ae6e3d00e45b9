"""What happens around every route: the connection, the key, the body and the log."""

"""Profiles in the service: where they are kept, each worker's copies, fitting, and the routes."""

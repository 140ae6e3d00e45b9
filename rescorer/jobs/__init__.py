"""Running one pass over many records on several processes, or on a cluster."""

from rescorer.jobs.spreading import States, process_pool, spread

__all__ = ["States", "process_pool", "spread"]

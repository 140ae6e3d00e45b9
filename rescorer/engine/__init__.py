"""`Rescorer`, and the stages that take a record to its result. Start at `pipeline.py`."""

from rescorer.engine.batching import States
from rescorer.engine.model import Rescorer

__all__ = ["Rescorer", "States"]

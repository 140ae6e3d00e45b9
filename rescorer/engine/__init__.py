"""From a record to score columns, and from those to a result."""

from rescorer.engine.model import Rescorer, States

__all__ = ["Rescorer", "States"]

"""A context-aware second pass for speech recognizers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rescorer.engine import Rescorer as Rescorer
    from rescorer.errors import InputError as InputError
    from rescorer.glossary import Glossary as Glossary
    from rescorer.lm.state import State as State
    from rescorer.profiles import Profile as Profile
    from rescorer.records import Hypothesis as Hypothesis
    from rescorer.records import Record as Record
    from rescorer.results import Result as Result
    from rescorer.training.train import train as train
    from rescorer.training.tune import tune as tune

# Imported on first use, so that `rescorer --help` does not wait for NumPy and Numba.
_HOMES = {
    "Rescorer": "engine",
    "Glossary": "glossary",
    "InputError": "errors",
    "Hypothesis": "records",
    "Profile": "profiles",
    "Record": "records",
    "Result": "results",
    "State": "lm.state",
    "train": "training.train",
    "tune": "training.tune",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

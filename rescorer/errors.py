"""The errors that users are meant to read: one line, with the place and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Something the user sent or named cannot be used. The message never quotes speech."""


class LimitError(InputError):
    """Input is past one of the stated limits."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` (a file, a line, a record) in front of any InputError raised inside, once."""
    try:
        yield
    except InputError as error:
        if place is None or str(error).startswith(f"{place}:"):
            raise
        raise type(error)(f"{place}: {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}: install the extra, "
            f"with pip install '.[{extra}]' in Rescorer's folder"
        ) from None

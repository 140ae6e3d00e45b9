"""Progress bars on standard error, shown only on a terminal and only for long work."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(
    items: Iterable[Item], doing: str, unit: str = "records", total: int | None = None
) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(items, doing, total, unit=f" {unit}", delay=1, leave=False, disable=None)


def tell_of_wait(message: str) -> None:
    """Say why nothing seems to happen, if a person is watching."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(message, file=sys.stderr)

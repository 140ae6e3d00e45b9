"""Progress bars on standard error, shown only on a terminal and only for long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], doing: str, unit: str = "records") -> Iterable[Item]:
    return tqdm(items, desc=doing, unit=f" {unit}", delay=1, leave=False, disable=None)

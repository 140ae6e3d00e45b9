"""An immutable mapping that is quick to copy with a few more entries."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Growing(Mapping[Key, Value]):
    """Copies share the older entries. The recent ones join those when they are many."""

    __slots__ = ("_length", "_older", "_recent")

    def __init__(self) -> None:
        self._older: dict[Key, Value] = {}
        self._recent: dict[Key, Value] = {}
        self._length = 0

    def __or__(self, more: Mapping[Key, Value]) -> "Growing[Key, Value]":
        grown: Growing[Key, Value] = Growing()
        grown._length = self._length + sum(key not in self for key in more)
        grown._older, grown._recent = self._older, {**self._recent, **more}
        if len(grown._recent) ** 2 > 16 * len(self._older):
            grown._older, grown._recent = self._older | grown._recent, {}
        return grown

    def __getitem__(self, key: Key) -> Value:
        return self._recent[key] if key in self._recent else self._older[key]

    def __contains__(self, key: Any) -> bool:
        return key in self._older or key in self._recent

    def __iter__(self) -> Iterator[Key]:
        return iter(self._older | self._recent)

    def __len__(self) -> int:
        return self._length

"""A cache for functions of one word, whose memory is bounded whatever the words are."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_LONGEST, _MOST = 40, 1 << 16


class _Cache(dict[str, Value]):
    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Value:
        value = self._function(word)
        if len(word) <= _LONGEST:
            if len(self) >= _MOST:
                self.clear()
            self[word] = value
        return value


def remembered(function: Callable[[str], Value]) -> Callable[[str], Value]:
    return _Cache(function).__getitem__

"""Words as 64-bit keys. A key depends on the spelling alone, so it means the same in any model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.compiled import inner, kernel
from rescorer.features.text import normalise_lines

_SPACE, _NEWLINE = 32, 10
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# The keys of `</s>` and `<unk>`.
END_KEY, UNKNOWN_KEY = 9045497937843079934, -3630411074653451479


class Sentences(NamedTuple):
    """Sentence i is `keys[bounds[i]:bounds[i + 1]]`. There are no sentence-end marks."""

    keys: np.ndarray
    bounds: np.ndarray


def encode(texts: Sequence[str]) -> Sentences:
    """The keys of the normalised words of each text."""
    return Sentences(*split_keys(normalise_lines(texts), len(texts)))


def keys_of(words: Sequence[str]) -> np.ndarray:
    """The key of each word, exactly as spelled. No word may be empty or hold a space."""
    keys, _ = split_keys(" ".join(words).encode(errors="replace"), 1)
    return keys


@inner
def combine(first: int, second: int) -> int:
    """A well-mixed key for an ordered pair of keys or numbers."""
    mixed = (np.uint64(first) * _FNV_PRIME + np.uint64(second)) * _GOLDEN
    return np.int64(mixed ^ (mixed >> np.uint64(32)))  # type: ignore[return-value]


@inner
def span_key(text: bytes | np.ndarray, begin: int, end: int) -> int:
    """The key of the word whose UTF-8 is `text[begin:end]`."""
    running = _FNV_START
    for position in range(begin, end):
        running = (running ^ np.uint64(text[position])) * _FNV_PRIME
    return combine(0, running)  # type: ignore[arg-type]


@kernel
def split_keys(lines: bytes, line_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Keys and bounds of the space-separated words on each of `line_count` lines."""
    size = len(lines)
    keys = np.empty(size // 2 + 1, np.int64)
    bounds = np.zeros(line_count + 1, np.int64)
    count = line = begin = 0
    for position in range(size + 1):
        byte = lines[position] if position < size else _NEWLINE
        if byte == _SPACE or byte == _NEWLINE:  # noqa: SIM109
            if position > begin:
                keys[count] = span_key(lines, begin, position)
                count += 1
            begin = position + 1
            if byte == _NEWLINE and line < line_count:
                line += 1
                bounds[line] = count
    return keys[:count], bounds

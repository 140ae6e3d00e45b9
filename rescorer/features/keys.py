"""Words as 64-bit keys. A key depends on the spelling alone, so it means the same in any model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.compiled import inner, kernel
from rescorer.features.text import is_plain, join_lines, normalise

_SPACE, _NEWLINE = 32, 10
_LOWER_CASE = 32  # this bit lowers a letter, and digits and apostrophes have it already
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
    keys, bounds = plain_keys(join_lines(texts), len(texts))
    if not len(bounds):
        keys, bounds = split_keys(join_lines(map(normalise, texts)), len(texts))
    return Sentences(keys, bounds)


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
        running = _with_byte(running, text[position])
    return combine(0, running)  # type: ignore[arg-type]


@inner
def _with_byte(running: np.uint64, byte: int) -> np.uint64:
    return (running ^ np.uint64(byte)) * _FNV_PRIME


@kernel
def split_keys(lines: bytes, line_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Keys and bounds of the space-separated words on each of `line_count` lines."""
    return _split(lines, line_count, 0)


@kernel
def plain_keys(lines: bytes, line_count: int) -> tuple[np.ndarray, np.ndarray]:
    """As `split_keys`, in lower case. There are no bounds if the lines need more than that."""
    if not is_plain(lines, line_count):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    return _split(lines, line_count, _LOWER_CASE)


@kernel
def _split(lines: bytes, line_count: int, case_bit: int) -> tuple[np.ndarray, np.ndarray]:
    """Written without a branch at word ends, which the processor could never foresee."""
    keys, bounds = np.empty(len(lines) // 2 + 2, np.int64), np.zeros(line_count + 1, np.int64)
    count, line, running, in_word = np.uint64(0), 0, _FNV_START, False
    for position in range(np.uint64(len(lines))):
        byte = lines[position]
        is_gap = (byte == _SPACE) | (byte == _NEWLINE)
        keys[count] = running
        count += np.uint64(is_gap & in_word)
        running, in_word = (
            _FNV_START if is_gap else _with_byte(running, byte | case_bit),
            not is_gap,
        )
        if byte == _NEWLINE and line < line_count:
            line += 1
            bounds[line] = count
    keys[count] = running
    count += np.uint64(in_word)
    bounds[line + 1 :] = count
    for index in range(count):
        keys[index] = combine(0, keys[index])
    return keys[:count], bounds

"""Words as 64-bit keys. A key depends on the spelling alone, so it means the same in any model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rescorer.kernels.compiled import inner, kernel
from rescorer.text.normalisation import join_lines, normalise, unpunctuated
from rescorer.text.plain import is_plain
from rescorer.tokens import Sentences

_SPACE, _NEWLINE = 32, 10
_LOWER_CASE = 0x2020202020202020  # lowers letters; the other plain bytes have the bit already
_ALL_BITS = np.uint64(2**64 - 1)
_PRIME = np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# The keys of `</s>` and `<unk>`.
END_KEY, UNKNOWN_KEY = -2341363438700584521, 1843431964735275638
NO_KEYS = np.zeros(0, np.int64)


def encode(texts: Sequence[str]) -> Sentences:
    """The keys of the normalised words of each text."""
    lines = join_lines(texts)
    keys, bounds = plain_keys(lines, len(texts))
    if not len(bounds) and lines.isascii():
        keys, bounds = plain_keys(unpunctuated(lines), len(texts))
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
    mixed = (np.uint64(first) * _PRIME + np.uint64(second)) * _GOLDEN
    return np.int64(mixed ^ (mixed >> np.uint64(32)))  # type: ignore[return-value]


@inner
def span_key(text: bytes | np.ndarray, begin: int, end: int, case_bits: int = 0) -> int:
    """The key of the word whose UTF-8 is `text[begin:end]`, with `case_bits` set in it."""
    key = 0
    while end - begin > 8:
        key, begin = combine(key, _eight_bytes(text, begin) | case_bits), begin + 8
    kept: Any = np.int64(_ALL_BITS >> np.uint64(8 * (8 - (end - begin)) & 63))
    return combine(key, (_eight_bytes(text, begin) | case_bits) & kept)


@inner
def _eight_bytes(text: bytes | np.ndarray, at: int) -> int:
    """As one little-endian number, with zeros past the end of the text."""
    value: Any = 0
    if at + 8 <= len(text):
        for index in range(8):  # the compiler makes this a single load
            value |= np.int64(text[np.uint64(at) + np.uint64(index)]) << 8 * index
    else:
        for index in range(len(text) - at):
            value |= np.int64(text[at + index]) << 8 * index
    return value


def split_keys(lines: bytes, line_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Keys and bounds of the space-separated words on each of `line_count` lines."""
    return line_keys(lines, line_count, False)


def plain_keys(lines: bytes, line_count: int) -> tuple[np.ndarray, np.ndarray]:
    """As `split_keys`, in lower case. There are no bounds if the lines need more than that."""
    return line_keys(lines, line_count, True)


@kernel
def line_keys(lines: bytes, line_count: int, plain: bool) -> tuple[np.ndarray, np.ndarray]:
    """For kernels: `plain_keys` or `split_keys`."""
    gaps, gap_count = np.empty(len(lines) + 1, np.int64), np.uint64(0)
    if plain and not is_plain(lines):
        return gaps[:0], gaps[:0]
    # Gaps are found first, with no branch at word ends, which a processor cannot foresee.
    for position in range(len(lines)):
        gaps[gap_count] = position
        gap_count += np.uint64(lines[np.uint64(position)] <= _SPACE)
    gaps[gap_count] = len(lines)
    keys, bounds = np.empty(np.int64(gap_count) + 1, np.int64), np.zeros(line_count + 1, np.int64)
    count, lines_found = _hash_words(lines, gaps[: len(keys)], plain * _LOWER_CASE, keys, bounds)
    return keys[:count], bounds[: 0 if plain and lines_found != line_count else len(bounds)]


@inner
def _hash_words(
    lines: bytes, gaps: np.ndarray, case_bits: int, keys: np.ndarray, bounds: np.ndarray
) -> tuple[int, int]:
    count = line = begin = 0
    for gap in range(len(gaps)):
        end = gaps[gap]
        if end > begin:
            keys[np.uint64(count)] = span_key(lines, begin, end, case_bits)
            count += 1
        if end == len(lines) or lines[np.uint64(end)] == _NEWLINE:
            line += 1
            bounds[min(line, len(bounds) - 1)] = count
        begin = end + 1
    return count, line

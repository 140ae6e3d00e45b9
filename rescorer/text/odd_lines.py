"""Finding the few lines of a large text that need more than lower case."""

import numpy as np

from rescorer.kernels.compiled import inner, kernel
from rescorer.text.plain import is_plain

_SPACE, _NEWLINE, _HYPHEN, _ZERO, _Y = b" \n-0y"
_BYTES_AT_ONCE = 512


@inner
def may_hold_numbers(lines: bytes) -> bool:
    """Whether a word of these plain lines begins with a digit, or may be like `twenty-five`."""
    found = np.uint8(len(lines) > 0 and np.uint8(lines[0] - _ZERO) < np.uint8(10))
    for position in range(1, len(lines)):  # free of branches, so that it vectorises
        before, byte = lines[np.uint64(position - 1)], lines[np.uint64(position)]
        opens = (before <= _SPACE) & (np.uint8(byte - _ZERO) < np.uint8(10))
        found = np.uint8(found | opens | ((np.uint8(before | 32) == _Y) & (byte == _HYPHEN)))
    return bool(found)


def odd_lines(lines: bytes, line_count: int, numbers_too: bool) -> np.ndarray:
    """The number, start and end of each line that is not plain.

    If there are more than `line_count` lines, there are `line_count` rows, which mean nothing.
    """
    found = np.empty((line_count, 3), np.int64)
    return found[: _find_odd(lines, numbers_too, found)]


@kernel
def _find_odd(lines: bytes, numbers_too: bool, found: np.ndarray) -> int:
    """Several lines are tested at once. Only if they fail is each tested alone."""
    count = line = start = alone_until = 0
    while start <= len(lines):
        is_alone = start < alone_until
        end = start if is_alone else min(start + _BYTES_AT_ONCE, len(lines))
        while end < len(lines) and lines[np.uint64(end)] != _NEWLINE:
            end += 1
        if line >= len(found):
            return len(found)
        some = lines[start:end]
        if not is_plain(some) or (numbers_too and may_hold_numbers(some)):
            if not is_alone:
                alone_until = end + 1
                continue
            found[count, 0], found[count, 1], found[count, 2] = line, start, end
            count += 1
        for position in range(len(some)):
            line += some[np.uint64(position)] == _NEWLINE
        line, start = line + 1, end + 1
    return count if line <= len(found) else len(found)

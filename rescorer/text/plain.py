"""Telling, in one compiled pass, that text needs none of the normaliser's rules."""

from typing import Any

import numpy as np

from rescorer.kernels.compiled import inner

_APOSTROPHE, _HYPHEN, _DOT, _COLON, _SPACE, _NEWLINE = b"'-.: \n"
_OPENS, _CLOSES, _ODD = 1, 2, 4


@inner
def is_plain(lines: bytes) -> bool:
    """Whether lower case is all that these lines need, as with most decoders' output.

    That is so for ASCII letters, digits and spaces, with `-`, `.` or `:` inside words, and with
    single apostrophes as long as none opens a word that another could close.
    """
    if not len(lines):
        return True
    space: Any = np.uint8(_SPACE)  # of the bytes' own type, so that `_marks` compiles once
    marks = _marks(space, lines[0]) | _marks(lines[len(lines) - 1], space)
    for position in range(1, len(lines)):  # free of branches, so that it vectorises
        marks = np.uint8(marks | _marks(lines[np.uint64(position - 1)], lines[np.uint64(position)]))
    return marks < _OPENS | _CLOSES


@inner
def _marks(before: int, byte: int) -> Any:
    after_gap, is_gap = (
        (before == _SPACE) | (before == _NEWLINE),
        (byte == _SPACE) | (byte == _NEWLINE),
    )
    opens, closes = after_gap & (byte == _APOSTROPHE), (before == _APOSTROPHE) & is_gap
    joins = ((byte == _APOSTROPHE) | _is_joiner(byte)) & _is_alphanumeric(before)
    fits = _is_alphanumeric(byte) | joins | opens | (is_gap & (not _is_joiner(before)))
    return np.uint8(_OPENS * opens | _CLOSES * closes | _ODD * (not fits))


@inner
def _is_joiner(byte: int) -> bool:
    return (byte == _HYPHEN) | (byte == _DOT) | (byte == _COLON)


@inner
def _is_alphanumeric(byte: int) -> np.bool_:
    return (np.uint8(np.uint8(byte | 32) - 97) < np.uint8(26)) | (
        np.uint8(byte - 48) < np.uint8(10)
    )

"""Writing an n-gram as ARPA."""

from typing import IO

import numpy as np

from rescorer.io.progress import progress
from rescorer.kernels.compiled import inner, kernel
from rescorer.ngram.levels import list_levels
from rescorer.ngram.tables import Ngram

_ROWS_AT_ONCE = 100_000
_DIGITS = 7  # as many as a float32 holds
_LONGEST_NUMBER = 24  # in bytes, with what follows it
_TAB, _SPACE, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t \n-.0"


def write_arpa(ngram: Ngram, output: IO[str]) -> None:
    spellings, levels = ngram.vocabulary.spellings, list_levels(ngram)
    starts = np.concatenate([[0], np.flatnonzero(spellings == _NEWLINE) + 1, [len(spellings) + 1]])
    sizes = np.diff(starts)  # each with a separator
    output.write("\\data\\\n")
    for order, level in enumerate(levels, 1):
        output.write(f"ngram {order}={len(level.words)}\n")
    for order, level in enumerate(levels, 1):
        output.write(f"\n\\{order}-grams:\n")
        blocks = range(0, len(level.words), _ROWS_AT_ONCE)
        for begin in progress(blocks, f"{order}-grams", "blocks"):
            words, *logs = (column[begin : begin + _ROWS_AT_ONCE] for column in level)
            numbers = np.column_stack(logs if order < len(levels) else logs[:1]) / np.log(10)
            text = np.empty(sizes[words].sum() + _LONGEST_NUMBER * numbers.size, np.uint8)
            length = _write_rows(text, spellings, starts, words, numbers)
            output.write(text[:length].tobytes().decode())
    output.write("\n\\end\\\n")


@kernel
def _write_rows(
    text: np.ndarray, spellings: np.ndarray, starts: np.ndarray, words: np.ndarray, logs: np.ndarray
) -> int:
    at = 0
    for row in range(len(words)):
        at = _write_number(text, at, logs[row, 0])
        for column, word in enumerate(words[row]):
            text[at] = _SPACE if column else _TAB
            for letter in range(starts[word], starts[word + 1] - 1):
                at += 1
                text[at] = spellings[letter]
            at += 1
        if logs.shape[1] > 1:
            text[at] = _TAB
            at = _write_number(text, at + 1, logs[row, 1])
        text[at] = _NEWLINE
        at += 1
    return at


@inner
def _write_number(text: np.ndarray, at: int, value: float) -> int:
    """In plain decimals, without trailing zeros."""
    unit, size = 10 ** (_DIGITS - 1), min(abs(value), 1e6)
    while size * unit >= 10**_DIGITS:
        unit //= 10
    left = int(size * unit + 0.5)
    if value < 0 and left:
        text[at], at = _MINUS, at + 1
    place = unit
    while 10 * place <= left:
        place *= 10
    while True:
        digit, left = divmod(left, place)
        text[at], at = _ZERO + digit, at + 1
        if place <= unit and not left:
            return at
        if place == unit:
            text[at], at = _POINT, at + 1
        place //= 10

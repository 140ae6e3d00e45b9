"""The lines of an ARPA file's sections: a log probability, the words, and a back-off weight."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from rescorer.errors import InputError
from rescorer.features.keys import span_key
from rescorer.formats.scan import (
    NEWLINE,
    SPACE,
    count_lines,
    line_end,
    read_number,
    skip_spaces,
    token_end,
)
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import ABSENT
from rescorer.ngram.tables import NEVER, Level
from rescorer.ngram.vocabulary import word_ids

_LN_10 = np.log(10)
_UNIGRAM = re.compile(rb"[^\0- ]+[\0- ]+([^\0- ]+).*")  # splits as `_scan` does
_BAD_PROBABILITY, _TOO_FEW_WORDS, _NOT_A_UNIGRAM, _BAD_BACKOFF = range(1, 5)
_CAUSES = {
    _BAD_PROBABILITY: "expected a log probability, which is a number up to 0",
    _TOO_FEW_WORDS: "too few words for this section; is the file cut off?",
    _NOT_A_UNIGRAM: "a word here is not among the 1-grams",
    _BAD_BACKOFF: "only a back-off weight may follow the words",
}


class Piece(NamedTuple):
    """Whole lines of one section: `text[begin:end]`."""

    section: int  # how many headings came before
    text: bytes
    begin: int
    end: int
    lines_before: int  # in the file, before `text`


def read_lines(piece: Piece, table: np.ndarray | None = None) -> Level:
    """`table` gives 1 more than the id of each word's key. Without it, the words are their keys."""
    order, text, begin, end, lines_before = piece
    room = empty_level((end - begin) // (2 * order + 2) + 1, order, np.int64)
    count, problem, position = _scan(text, begin, end, *room)
    level = Level(*(column[:count] for column in room))
    if table is not None:
        ids = word_ids(table, level.words.reshape(-1)) - 1
        level = level._replace(words=ids.reshape(count, order))
        if ids.min(initial=0) == ABSENT:
            rows, problem = ids.argmin() // order + 1, _NOT_A_UNIGRAM
            position = _scan(text, begin, end, *(column[:rows] for column in room))[2]
    if problem:
        line = lines_before + count_lines(text[:position]) + 1
        raise InputError(f"line {line}: {_CAUSES[problem]}")
    return level


def unigram_words(piece: Piece) -> list[str]:
    spelled = _UNIGRAM.findall(piece.text, piece.begin, piece.end)
    return [word.decode(errors="backslashreplace") for word in spelled]


def empty_level(count: int, order: int, word_type: DTypeLike) -> Level:
    """Pages that are never written cost nothing."""
    logprob, backoff = np.empty(count, np.float32), np.empty(count, np.float32)
    return Level(np.empty((count, order), word_type), logprob, backoff)


@kernel
def _scan(
    text: bytes,
    at: int,
    end: int,
    keys: np.ndarray,
    logprob: np.ndarray,
    backoff: np.ndarray,
) -> tuple[int, int, int]:
    """Read lines until the arrays are full. Returns the rows, any problem, and where it stopped."""
    row = 0
    while row < len(keys) and at < end:
        at = skip_spaces(text, at)
        if at >= end:
            break
        if text[at] != NEWLINE:
            value, at = read_number(text, at)
            if not value <= 1e-3 or text[at] > SPACE:
                return row, _BAD_PROBABILITY, at
            logprob[row] = max(value * _LN_10, NEVER * 10)
            for column in range(keys.shape[1]):
                begin = skip_spaces(text, at)
                at = token_end(text, begin)
                if at == begin:
                    return row, _TOO_FEW_WORDS, at
                keys[row, column] = span_key(text, begin, at)
            value, at = 0.0, skip_spaces(text, at)
            if text[at] != NEWLINE:
                value, at = read_number(text, at)
            if not value <= 100 or text[skip_spaces(text, at)] != NEWLINE:
                return row, _BAD_BACKOFF, at
            backoff[row] = max(value * _LN_10, NEVER * 10)
            row += 1
        at = line_end(text, at) + 1
    return row, 0, at - 1

"""The node and link lines of an HTK SLF lattice, read into arrays in one compiled pass."""

from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.features.keys import span_key
from rescorer.formats.lattices.graph import TextError
from rescorer.formats.scan import (
    NEWLINE,
    NO_NUMBER,
    SPACE,
    byte_at,
    count_lines,
    line_end,
    read_index,
    read_number,
    skip_spaces,
    token_end,
)
from rescorer.kernels.compiled import inner, kernel

NO_WORD = 0  # the row of `words` for a line without one
ACOUSTIC, LANGUAGE, NGRAM, PRONUNCIATION, POSTERIOR = range(5)  # rows of `scores`

_NODE, _LINK, _START, _END, _WORD, _TIME, _SUBLATTICE = b"IJSEWtL"
_A, _L, _N, _R, _P = b"alnrp"
_EQUALS, _COMMENT, _QUOTE, _BACKSLASH, _FULL_STOP = b'=#"\\.'
_UNKNOWN_FIELD, _NO_FIELD = 0, -1
_LOWER_CASE = 32
_LONG_NAMES = {
    b"start": _START,
    b"end": _END,
    b"word": _WORD,
    b"time": _TIME,
    b"acoustic": _A,
    b"language": _L,
    b"ngram": _N,
}
_PACKED_NAMES = tuple(int.from_bytes(name) for name in _LONG_NAMES)
_SHORT_NAMES = tuple(_LONG_NAMES.values())

_FINE, _FULL, _BAD_LINE, _BAD_FIELD, _BAD_NUMBER, _BAD_NODE, _NESTED = range(7)
_CAUSES = {
    _BAD_LINE: "expected a node (I=) or a link (J=); a record holds one lattice",
    _BAD_FIELD: "expected `name=value`",
    _BAD_NUMBER: "a score or time is not a number",
    _BAD_NODE: "a node needs I=, and a link S= and E=, as whole numbers",
    _NESTED: "sub-lattices (L=) are not read; expand them first",
}


class Lines(NamedTuple):
    node: np.ndarray  # int32, as numbered in the file
    node_word: np.ndarray  # int32 row of `words`
    node_time: np.ndarray  # NaN where not given
    source: np.ndarray  # int32
    target: np.ndarray  # int32
    link_word: np.ndarray  # int32 row of `words`
    scores: np.ndarray  # [5, links]; 0 where not given
    given: np.ndarray  # for each row of `scores`, whether any link has it
    words: np.ndarray  # int64 rows of (key, begin, end)


def read_lines(text: bytes, begin: int) -> Lines:
    """Read from `begin` to the end of `text`, which is a newline."""
    room = min(limits.LINKS.most, count_lines(text))
    node, node_word, source, target, link_word = np.empty((5, room), np.int32)
    node_time, scores, given = np.empty(room), np.empty((5, room)), np.zeros(5, bool)
    words = np.empty((2 * room + 1, 3), np.int64)
    words[NO_WORD] = 0
    problem, position, nodes, links, word_count = _scan(
        text, begin, node, node_word, node_time, source, target, link_word, scores, given, words
    )
    if problem == _FULL:
        limits.LINKS.check(room + 1)
    if problem != _FINE:
        raise TextError(_CAUSES[problem], position)
    node_columns = node[:nodes], node_word[:nodes], node_time[:nodes]
    link_columns = source[:links], target[:links], link_word[:links], scores[:, :links]
    return Lines(*node_columns, *link_columns, given, words[:word_count])


@kernel
def _scan(
    text: bytes,
    at: int,
    node: np.ndarray,
    node_word: np.ndarray,
    node_time: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    link_word: np.ndarray,
    scores: np.ndarray,
    given: np.ndarray,
    words: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Returns a problem and its position, then the counts of nodes, links and words."""
    nodes, links, word_count = 0, 0, 1
    while at < len(text):
        at = skip_spaces(text, at)
        kind = byte_at(text, at)
        if kind == NEWLINE or kind == _COMMENT or kind == _FULL_STOP:  # noqa: SIM109
            at = line_end(text, at) + 1
            continue
        if (kind != _NODE and kind != _LINK) or byte_at(text, at + 1) != _EQUALS:
            return _BAD_LINE, at, 0, 0, 0
        if (links if kind == _LINK else nodes) == len(node):
            return _FULL, at, 0, 0, 0

        first = second = NO_NUMBER
        word, time, has_acoustic = NO_WORD, np.nan, False
        if kind == _LINK:
            for row in range(5):
                scores[row, links] = 0.0
        while byte_at(text, at) != NEWLINE and byte_at(text, at) != _COMMENT:
            name, at = _read_name(text, at)
            row = _score_row(name, has_acoustic) if kind == _LINK else NO_NUMBER
            if name == _NO_FIELD:
                return _BAD_FIELD, at, 0, 0, 0
            if name == (_START if kind == _LINK else _NODE):
                first, at = read_index(text, at)
            elif name == _END:
                second, at = read_index(text, at)
            elif row != NO_NUMBER or name == _TIME:
                value, at = read_number(text, at)
                if np.isnan(value) or byte_at(text, at) > SPACE:
                    return _BAD_NUMBER, at, 0, 0, 0
                if name == _TIME:
                    time = value
                else:
                    scores[row, links], given[row] = value, True
                    has_acoustic |= row == ACOUSTIC
            elif name == _SUBLATTICE and kind == _NODE:
                return _NESTED, at, 0, 0, 0
            else:
                begin, at = at, _value_end(text, at)
                if name | _LOWER_CASE == _WORD | _LOWER_CASE:
                    word = word_count
                    words[word, 0], words[word, 1] = span_key(text, begin, at), begin
                    words[word, 2] = at
            at = skip_spaces(text, token_end(text, at))

        if first == NO_NUMBER or (kind == _LINK and second == NO_NUMBER):
            return _BAD_NODE, at, 0, 0, 0
        word_count += word != NO_WORD
        if kind == _LINK:
            source[links], target[links], link_word[links] = first, second, word
            links += 1
        else:
            node[nodes], node_word[nodes], node_time[nodes] = first, word, time
            nodes += 1
        at = line_end(text, at) + 1
    return _FINE, at, nodes, links, word_count


@inner
def _read_name(text: bytes, at: int) -> tuple[int, int]:
    """The short name of the field at `at`, and where its value begins."""
    if byte_at(text, at + 1) == _EQUALS:
        return byte_at(text, at), at + 2
    begin, packed = at, 0
    while byte_at(text, at) != _EQUALS:
        if byte_at(text, at) <= SPACE:
            return _NO_FIELD, at
        if at - begin < 8:
            packed = packed << 8 | (byte_at(text, at) | _LOWER_CASE) & 127
        at += 1
    for index in range(len(_PACKED_NAMES)):
        if packed == _PACKED_NAMES[index] and at - begin <= 8:
            return _SHORT_NAMES[index], at + 1
    return _UNKNOWN_FIELD, at + 1


@inner
def _score_row(name: int, has_acoustic: bool) -> int:
    if name == _A:
        return ACOUSTIC
    if name == _L:
        return LANGUAGE
    if name == _N:
        return NGRAM
    if name == _R:
        return PRONUNCIATION
    return POSTERIOR if name == _P and not has_acoustic else NO_NUMBER


@inner
def _value_end(text: bytes, at: int) -> int:
    """A value ends at a space, or at its closing quote if it has one."""
    if byte_at(text, at) == _QUOTE:
        inside = at + 1
        while byte_at(text, inside) != NEWLINE:
            if byte_at(text, inside) == _QUOTE and byte_at(text, inside - 1) != _BACKSLASH:
                return inside + 1
            inside += 1
    return token_end(text, at)

"""Reading ARPA, as KenLM, SRILM and the CMU tools know it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import IO, NamedTuple

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.features.keys import span_key, split_keys
from rescorer.formats.scan import (
    NEWLINE,
    SPACE,
    count_lines,
    line_end,
    read_number,
    skip_spaces,
    token_end,
    with_plain_lines,
)
from rescorer.io.progress import progress
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import ABSENT, get, index_keys
from rescorer.kernels.threads import in_parallel
from rescorer.ngram.files.listed import listed_words
from rescorer.ngram.levels import ngram_of_levels
from rescorer.ngram.tables import NEVER, Level, Ngram
from rescorer.ngram.vocabulary import Vocabulary

_BLOCK_BYTES = 1 << 21
_GROWTH = 32  # of a section's arrays, each time that they are full
_NO_WORDS = np.zeros((0, 2), np.int64)  # the table of words, while the 1-grams are read
_LN_10 = np.log(10)
_DATA = re.compile(rb"(?:^|\n)[ \t]*\\data\\", re.IGNORECASE)
_COUNT = re.compile(rb"ngram\s+(\d{1,4})\s*=\s*(\d{1,18})", re.IGNORECASE)
_HEADING = re.compile(rb"\\(?:(\d{1,4})-grams:|end\\)[ \t]*\n", re.IGNORECASE)
_UNIGRAM = re.compile(rb"[^\0- ]+[\0- ]+([^\0- ]+).*")  # splits as `_scan` does
_BAD_PROBABILITY, _TOO_FEW_WORDS, _NOT_A_UNIGRAM, _BAD_BACKOFF = range(1, 5)
_CAUSES = {
    _BAD_PROBABILITY: "expected a log probability, which is a number up to 0",
    _TOO_FEW_WORDS: "too few words for this section; is the file cut off?",
    _NOT_A_UNIGRAM: "a word here is not among the 1-grams",
    _BAD_BACKOFF: "only a back-off weight may follow the words",
}


class _Piece(NamedTuple):
    """Whole lines of one section: `text[begin:end]`."""

    section: int  # how many headings came before
    text: bytes
    begin: int
    end: int
    lines_before: int  # in the file, before `text`


def read_arpa(stream: IO[bytes]) -> Ngram:
    """The file is never held whole, and its pieces are read on every core."""
    headings: list[int] = []  # the order of each, and 0 for the closing one
    sections = groupby(_pieces(stream, headings), attrgetter("section"))
    header = b"".join(piece.text[piece.begin : piece.end] for piece in next(sections)[1])
    counts = {int(order): int(count) for order, count in _COUNT.findall(header)}
    limits.ORDER.check(max(counts, default=0))
    try:
        vocabulary, levels = _levels(sections, counts)
    except InputError:
        deque(sections, 0)  # a cut-off file or a wrong heading is the cause to name
        _check_headings(headings, counts)
        raise
    _check_headings(headings, counts)
    return ngram_of_levels(vocabulary, levels)


def _levels(
    sections: Iterator[tuple[int, Iterator[_Piece]]], counts: dict[int, int]
) -> tuple[Vocabulary, list[Level]]:
    pieces = list(next(sections, (1, ()))[1])
    listed = _section(1, pieces, _NO_WORDS, counts.get(1, 0))
    spelled = [word for one in pieces for word in _UNIGRAM.findall(one.text, one.begin, one.end)]
    words = [word.decode(errors="backslashreplace") for word in spelled]
    vocabulary, unigrams, id_of = listed_words(words, listed.logprob, listed.backoff)
    table = index_keys(split_keys(b" ".join(spelled), 1)[0], id_of.astype(np.int64))
    longer = [_section(order, more, table, counts.get(order, 0)) for order, more in sections]
    return vocabulary, [unigrams, *longer]


def _section(order: int, pieces: Iterable[_Piece], table: np.ndarray, listed: int) -> Level:
    """`listed` is the header's count. It may be false, so room is made only as lines come."""
    limits.ORDER.check(order)
    whole, found = _empty_level(0, order), 0
    for level in in_parallel(lambda piece: _level(piece, table), pieces):
        done, found = found, found + len(level.words)
        if found > listed:
            break
        if found > len(whole.words):
            earlier, whole = whole, _empty_level(min(listed, _GROWTH * found), order)
            for column, values in zip(whole, earlier, strict=True):
                column[:done] = values[:done]
        for column, values in zip(whole, level, strict=True):
            column[done:found] = values
    if found != listed or (order == 1 and not found):
        follow = "more" if found > listed else f"{found:,}"
        raise InputError(f"the header lists {listed:,} {order}-grams, but {follow} follow")
    return whole


def _empty_level(count: int, order: int) -> Level:
    """Pages that are never written cost nothing."""
    logprob, backoff = np.empty(count, np.float32), np.empty(count, np.float32)
    return Level(np.empty((count, order), np.int32), logprob, backoff)


def _check_headings(headings: list[int], counts: dict[int, int]) -> None:
    if headings[-1:] != [0]:
        raise InputError("no \\end\\ line; the file is cut off")
    orders = [order for order in sorted(counts) if counts[order] or order in headings]
    if not counts.get(1) or not headings[:-1] == orders == list(range(1, len(headings))):
        raise InputError("the sections do not match the `ngram N=count` lines of the header")


def _pieces(stream: IO[bytes], headings: list[int]) -> Iterator[_Piece]:
    """From the header on, with at least one for each section. Fills `headings` on the way."""
    lines, begun = 0, False
    for text in progress(_blocks(stream), "Reading ARPA", "blocks"):
        at = 0
        if not begun and (data := _DATA.search(text)):
            at, begun = data.end(), True
        for heading in _headings(text, at) if begun else ():
            yield _Piece(len(headings), text, at, heading.start(), lines)
            headings.append(int(heading[1] or 0))
            if heading[1] is None:
                return
            at = heading.end()
        if begun:
            yield _Piece(len(headings), text, at, len(text), lines)
        lines += count_lines(text)
    if not begun:
        raise InputError("not an ARPA file (no \\data\\ line), nor a KenLM or Sphinx binary")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while block := stream.read(_BLOCK_BYTES):
        yield with_plain_lines(block + stream.readline())


def _headings(text: bytes, at: int) -> Iterator[re.Match[bytes]]:
    while (at := text.find(b"\\", at)) >= 0:
        found = _HEADING.match(text, at)
        if found and not text[text.rfind(b"\n", 0, at) + 1 : at].strip():
            yield found
        at += 1


def _level(piece: _Piece, table: np.ndarray) -> Level:
    order, text, begin, end, lines_before = piece
    level = _empty_level((end - begin) // (2 * order + 2) + 1, order)
    count, problem, position = _scan(text, begin, end, table, *level)
    if problem:
        line = lines_before + count_lines(text[:position]) + 1
        raise InputError(f"line {line}: {_CAUSES[problem]}")
    return Level(*(column[:count] for column in level))


@kernel
def _scan(
    text: bytes,
    at: int,
    end: int,
    table: np.ndarray,
    words: np.ndarray,
    logprob: np.ndarray,
    backoff: np.ndarray,
) -> tuple[int, int, int]:
    """Fill a level from one section. Returns the rows read, and any problem with its position."""
    row = 0
    while row < len(words) and at < end:
        at = skip_spaces(text, at)
        if at >= end:
            break
        if text[at] != NEWLINE:
            value, at = read_number(text, at)
            if not value <= 1e-3 or text[at] > SPACE:
                return row, _BAD_PROBABILITY, at
            logprob[row] = max(value * _LN_10, NEVER * 10)
            for column in range(words.shape[1]):
                begin = skip_spaces(text, at)
                at = token_end(text, begin)
                if at == begin:
                    return row, _TOO_FEW_WORDS, at
                words[row, column] = get(table, span_key(text, begin, at)) if len(table) else row
                if words[row, column] == ABSENT:
                    return row, _NOT_A_UNIGRAM, at
            value, at = 0.0, skip_spaces(text, at)
            if text[at] != NEWLINE:
                value, at = read_number(text, at)
            if not value <= 100 or text[skip_spaces(text, at)] != NEWLINE:
                return row, _BAD_BACKOFF, at
            backoff[row] = max(value * _LN_10, NEVER * 10)
            row += 1
        at = line_end(text, at) + 1
    return row, 0, at

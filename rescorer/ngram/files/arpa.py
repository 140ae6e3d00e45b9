"""Reading ARPA, as KenLM, SRILM and the CMU tools know it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import IO

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.formats.scan import count_lines, with_plain_lines
from rescorer.io.progress import progress
from rescorer.kernels.hashing import index_keys
from rescorer.kernels.threads import in_parallel
from rescorer.ngram.files.arpa_lines import Piece, empty_level, read_lines, unigram_words
from rescorer.ngram.files.listed import listed_words
from rescorer.ngram.levels import ngram_of_levels
from rescorer.ngram.tables import Level, Ngram
from rescorer.ngram.vocabulary import Vocabulary

_BLOCK_BYTES = 1 << 20
_GROWTH = 32  # of a section's arrays, each time that they are full
_DATA = re.compile(rb"(?:^|\n)[ \t]*\\data\\", re.IGNORECASE)
_COUNT = re.compile(rb"ngram\s+(\d{1,4})\s*=\s*(\d{1,18})", re.IGNORECASE)
_HEADING = re.compile(rb"\\(?:(\d{1,4})-grams:|end\\)[ \t]*\n", re.IGNORECASE)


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
    sections: Iterator[tuple[int, Iterator[Piece]]], counts: dict[int, int]
) -> tuple[Vocabulary, list[Level]]:
    pieces = list(next(sections, (1, ()))[1])
    keys, logprob, backoff = _section(1, counts.get(1, 0), in_parallel(read_lines, pieces))
    words = [word for piece in pieces for word in unigram_words(piece)]
    vocabulary, unigrams, id_of = listed_words(words, logprob, backoff)
    likeliest_first = np.argsort(-logprob)  # so that they are found at the first try
    table = index_keys(keys[likeliest_first, 0], id_of[likeliest_first].astype(np.int64) + 1)
    levels = [unigrams]
    for order, more in sections:
        parts = in_parallel(partial(read_lines, table=table), more)
        levels.append(_section(order, counts.get(order, 0), parts))
    return vocabulary, levels


def _section(order: int, listed: int, parts: Iterable[Level]) -> Level:
    """`listed` is the header's count. It may be false, so room is made only as lines come."""
    limits.ORDER.check(order)
    whole, found = empty_level(0, order, np.int32), 0
    for part in parts:
        done, found = found, found + len(part.words)
        if found > listed:
            break
        if found > len(whole.words):
            earlier = whole
            whole = empty_level(min(listed, _GROWTH * found), order, part.words.dtype)
            for column, values in zip(whole, earlier, strict=True):
                column[:done] = values[:done]
        for column, values in zip(whole, part, strict=True):
            column[done:found] = values
    if found != listed or (order == 1 and not found):
        follow = "more" if found > listed else f"{found:,}"
        raise InputError(f"the header lists {listed:,} {order}-grams, but {follow} follow")
    return whole


def _check_headings(headings: list[int], counts: dict[int, int]) -> None:
    if headings[-1:] != [0]:
        raise InputError("no \\end\\ line; the file is cut off")
    orders = [order for order in sorted(counts) if counts[order] or order in headings]
    if not counts.get(1) or not headings[:-1] == orders == list(range(1, len(headings))):
        raise InputError("the sections do not match the `ngram N=count` lines of the header")


def _pieces(stream: IO[bytes], headings: list[int]) -> Iterator[Piece]:
    """From the header on, with at least one for each section. Fills `headings` on the way."""
    lines, begun = 0, False
    for text in progress(_blocks(stream), "Reading ARPA", "blocks"):
        at = 0
        if not begun and (data := _DATA.search(text)):
            at, begun = data.end(), True
        for heading in _headings(text, at) if begun else ():
            yield Piece(len(headings), text, at, heading.start(), lines)
            headings.append(int(heading[1] or 0))
            if heading[1] is None:
                return
            at = heading.end()
        if begun:
            yield Piece(len(headings), text, at, len(text), lines)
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

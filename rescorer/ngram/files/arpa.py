"""Reading ARPA, as KenLM, SRILM and the CMU tools know it."""

import re
from collections.abc import Iterator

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
from rescorer.ngram.files.listed import ngram_from_listing
from rescorer.ngram.tables import NEVER, Level, Ngram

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


def parse_arpa(text: bytes) -> Ngram:
    text = with_plain_lines(text)
    if (data := _DATA.search(text)) is None:
        raise InputError("not an ARPA file (no \\data\\ line), nor a KenLM or Sphinx binary")
    headings = list(_headings(text, data.end()))
    header = text[data.end() : headings[0].start() if headings else None]
    counts = {int(order): int(count) for order, count in _COUNT.findall(header)}
    if not headings or headings[-1][1] is not None:
        raise InputError("no \\end\\ line; the file is cut off")
    limits.ORDER.check(max(counts, default=0))
    sections = {int(heading[1]): heading for heading in headings[:-1]}
    orders = [order for order in sorted(counts) if counts[order] or order in sections]
    if not counts.get(1) or not list(sections) == orders == list(range(1, len(headings))):
        raise InputError("the sections do not match the `ngram N=count` lines of the header")

    levels, words, table = [], [], np.zeros((0, 2), np.int64)
    for order in progress(orders, "Reading ARPA", "sections"):
        begin, end = headings[order - 1].end(), headings[order].start()
        room = min(counts[order] + 1, (end - begin) // (2 * order + 2) + 1)
        level = Level(np.empty((room, order), np.int32), *np.empty((2, room), np.float32))
        count, problem, position = _scan(text, begin, end, table, *level)
        if problem:
            raise InputError(f"line {count_lines(text[:position]) + 1}: {_CAUSES[problem]}")
        if count != counts[order]:
            found = "more" if count > counts[order] else f"{count:,}"
            raise InputError(
                f"the header lists {counts[order]:,} {order}-grams, but {found} follow"
            )
        levels.append(Level(*(column[:count] for column in level)))
        if order == 1:
            spelled = _UNIGRAM.findall(text, begin, end)
            table = index_keys(split_keys(b" ".join(spelled), 1)[0], np.arange(count))
            words = [word.decode(errors="backslashreplace") for word in spelled]
    return ngram_from_listing(words, levels)


def _headings(text: bytes, position: int) -> Iterator[re.Match[bytes]]:
    """The lines that open a section, up to and with the closing one."""
    for found in _HEADING.finditer(text, position):
        if not text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()].strip():
            yield found
            if found[1] is None:
                return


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
    while row < len(words):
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

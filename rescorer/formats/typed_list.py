"""A list as a person types it: a hypothesis to a line, perhaps with its rank and its score.

Speech holds numbers too, so one is taken for a score only where it could hardly be a word.
"""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from rescorer import limits
from rescorer.errors import InputError
from rescorer.formats.decoders.common import Fields
from rescorer.formats.source import Source

Numbers = Literal["none", "end", "start", "ranks"]  # where the scores are, if anywhere
Line = tuple[int, str]

_NUMBER = r"[-+−]?(?:\d{1,20}(?:[.,]\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,3})?"
_GAP = r"[ \t\xa0]*+[;|][ \t\xa0]*+|,?[ \t\xa0]++|,(?=[-−])"
_SCORED = {
    "end": re.compile(rf"(?<![ \t\xa0])(?P<gap>^|{_GAP})(?P<score>{_NUMBER})$"),
    "start": re.compile(rf"^(?P<score>{_NUMBER})(?P<gap>$|{_GAP}|,(?!\d))"),
}
_RANK = re.compile(r"[#(\[]?(\d{1,5})(?:(?P<mark>[.):\]]\s|\t|\s\s)|\s)\s*")
_QUOTED_CELLS = re.compile(r'"(?:[^"]|"")*+"(?:[\t,;]"(?:[^"]|"")*+")++')
_COMMA_EITHER_WAY = re.compile(r"\d,\d{3}$")


class _Cut(NamedTuple):
    text: str
    score: str
    set_off: bool  # by more than one space

    @property
    def negative(self) -> bool:
        return self.score[0] in "-−"


def read_list(source: Source, numbers: Numbers | None) -> tuple[list[Fields], Numbers]:
    """The hypotheses, and how their numbers were taken. None leaves that to be seen."""
    filled = ((number, _unquoted(line.strip())) for number, line in source.lines() if line.strip())
    lines = list(islice(filled, limits.HYPOTHESES.most + 1))
    limits.HYPOTHESES.check(len(lines) + sum(1 for _ in filled))
    if not lines:
        raise InputError("there is nothing to read; give one hypothesis to a line")
    ranked = numbers == "ranks" or (numbers != "none" and _evidently_ranked(lines))
    if ranked:
        lines = [(number, _without_rank(source, number, line)) for number, line in lines]
    sides = [side for side in _SCORED if numbers in (None, "ranks", side)]
    for side in sides:
        cuts = [_cut(line, side) for _, line in lines]
        if numbers == side or _evidently_scores(cuts):
            places = (source.place(number) for number, _ in lines)
            return list(map(_scored, cuts, places)), side  # type: ignore[return-value]
    return [{"text": line} for _, line in lines], "ranks" if ranked else "none"


def _unquoted(line: str) -> str:
    """A spreadsheet may put each cell in quotes."""
    cells = _QUOTED_CELLS.fullmatch(line) and re.split(r'"[\t,;]"', line[1:-1])
    return "\t".join(cells).replace('""', '"') if cells else line


def _evidently_ranked(lines: Sequence[Line]) -> bool:
    """Whether the lines count up from 0 or 1, each number with a mark or a tab after it."""
    found = [_RANK.match(line) for _, line in lines]
    ranks = [int(one[1]) for one in found if one and one["mark"]]
    return len(lines) > 1 and any(ranks == [*range(n, n + len(lines))] for n in (0, 1))


def _without_rank(source: Source, number: int, line: str) -> str:
    if not (rank := _RANK.match(f"{line} ")):
        raise InputError(f"{source.place(number)}: it does not begin with a rank")
    return line[rank.end() :]


def _cut(line: str, side: str) -> _Cut | None:
    if not (found := _SCORED[side].search(line)):
        return None
    text = line[: found.start()] if side == "end" else line[found.end() :]
    return _Cut(text.strip(), found["score"], found["gap"] not in ("", " ", "\xa0", ", "))


def _evidently_scores(cuts: Sequence[_Cut | None]) -> bool:
    """Whether most lines have a number that is set off from the words, or else is negative.

    `to -18` beside `to -80` is speech: lines that differ only in the number, or never in it.
    A tie written `-5.0` is not.
    """
    likely = [cut for cut in cuts if cut and (cut.set_off or cut.negative)]
    if 2 * len(likely) <= len(cuts):
        return False
    if any(cut.set_off for cut in likely):
        return True
    found = [cut for cut in cuts if cut]
    unspoken = len({cut.score for cut in found}) > 1 or found[0].score.endswith(".0")
    return unspoken and len({cut.text for cut in found}) > 1


def _scored(cut: _Cut | None, place: str) -> Fields:
    if cut is None:
        raise InputError(f"{place}: it has no score; remove it, or choose where the scores are")
    if _COMMA_EITHER_WAY.search(cut.score):
        raise InputError(f"{place}: the score's comma may mark decimals or thousands; use a point")
    return {"text": cut.text, "score": float(cut.score.replace("−", "-").replace(",", "."))}

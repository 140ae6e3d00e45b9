"""The layouts of a file of transcripts, and telling them apart by its name and first lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from rescorer.errors import InputError
from rescorer.formats import ctm, jsonl, stm, table
from rescorer.formats.source import Lines, Source
from rescorer.records import Record

LAYOUTS = {
    "plain": "plain lines",
    "kaldi": "Kaldi text",
    "trn": "TRN",
    "stm": "STM",
    "ctm": "CTM",
    "jsonl": "JSON Lines",
    "csv": "a table",
}
HEAD_LINES = 100

_LAYOUT_OF_ENDING = {"json": "jsonl", "ndjson": "jsonl"} | {
    name: name for name in ("jsonl", "csv", "trn", "ctm", "stm")
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_TRN_LINE = re.compile(r"(|.*\s)\(([^\s()]+)\)")
_CUE_TIMES = re.compile(r"[\d:.,]+\s*-->\s*[\d:.,]+")
_ID_LIKE = re.compile(r"[\d_]")
_NEVER_A_WORD = re.compile(r"(?=\S*[\d_/])(?=\S*[^\d\s.,:)])\S+")


def evident_layout(source: Source, head: Sequence[tuple[int, str]]) -> str | None:
    """From the first lines that are not empty. None if it is plain lines or Kaldi text."""
    texts = [line.strip() for _, line in head]
    spoken = [text for text in texts if not text.startswith(ctm.COMMENT)]
    if source.ending in _LAYOUT_OF_ENDING or not spoken:
        return _LAYOUT_OF_ENDING.get(source.ending)
    if _JSON_START.match("".join(texts[:3])) or _mostly(map(_JSON_START.match, texts)):
        return "jsonl"
    if table.has_header(head, source.ending == "tsv", source.columns):
        return "csv"
    # A majority decides, so that a damaged line is reported and not read as words.
    for layout, fits in (("ctm", ctm.fits), ("stm", stm.fits)):
        if _mostly(map(fits, spoken)):
            return layout
    if table.has_cells(texts):
        return "csv"
    if has_cues(texts):
        raise InputError(f"{source}: these are subtitles; keep only their words")
    names = [found[2] if found else "" for found in map(_TRN_LINE.fullmatch, spoken)]
    each_named = all(names) and len(set(names)) == len(names) > 1
    return "trn" if each_named or _mostly(map(_ID_LIKE.search, names)) else None


def has_cues(first_lines: Sequence[str]) -> bool:
    return any(map(_CUE_TIMES.match, first_lines[:10]))


def could_be_ids(first_words: Sequence[str]) -> bool:
    """Whether lines' first words are likelier ids than not, given that ids are looked for."""
    if len(first_words) == 1:
        return bool(_NEVER_A_WORD.fullmatch(first_words[0]))
    if _mostly(map(str.isdecimal, first_words)) and 2 * len(set(first_words)) <= len(first_words):
        return False  # spoken numbers
    return _mostly(map(_ID_LIKE.search, first_words))


def begin_with_ids(source: Source, lines: Sequence[str]) -> bool:
    """Whether the first words, unlike the second, could hardly be words, and hardly ever repeat."""
    rows = [line.split(maxsplit=2) for line in lines]
    firsts, seconds = ([row[at] for row in rows if len(row) > at] for at in (0, 1))
    if source.stem == "text":  # Kaldi's own name, so a hyphen is hint enough
        firsts = [word.replace("-", "_") for word in firsts]
    first_odd, second_odd = (_mostly(map(_NEVER_A_WORD.fullmatch, w)) for w in (firsts, seconds))
    repeats = len(firsts) - len(set(firsts))
    return first_odd and not second_odd and repeats <= 1 + len(firsts) // 20 < len(set(firsts))


def read_as(layout: str, source: Source, lines: Lines, to_join: bool = False) -> Iterator[Record]:
    """Records `to_join` will be matched to others, so a long recording in CTM stays one."""
    if layout == "ctm":
        return ctm.read(source, lines, split_long=not to_join)
    if layout == "csv":
        return table.read(source, lines, to_join)
    return _READERS[layout](source, lines)


def _read_plain(source: Source, lines: Lines) -> Iterator[Record]:
    return (Record(text=text) for _, line in lines if (text := line.strip()))


def _read_kaldi(source: Source, lines: Lines) -> Iterator[Record]:
    for place, key, text in source.keyed_lines(lines):
        yield Record(id=key, text=text, read_from=place)


def _read_trn(source: Source, lines: Lines) -> Iterator[Record]:
    for number, line in lines:
        if found := _TRN_LINE.fullmatch(line.strip()):
            yield Record(id=found[2], text=found[1].strip(), read_from=source.place(number))
        elif not line.isspace() and not line.startswith(ctm.COMMENT):
            raise InputError(f"{source.place(number)}: expected TRN, `words (id)`")


_READERS: dict[str, Callable[[Source, Lines], Iterator[Record]]] = {
    "plain": _read_plain,
    "kaldi": _read_kaldi,
    "trn": _read_trn,
    "stm": stm.read,
    "jsonl": jsonl.read,
}


def _mostly(answers: Iterable[object]) -> bool:
    return sum(1 if answer else -1 for answer in answers) > 0

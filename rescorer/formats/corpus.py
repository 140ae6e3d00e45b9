"""Transcripts in whichever layout a file has, told from its first lines."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice

from rescorer.errors import InputError
from rescorer.files import FilePath
from rescorer.formats import ctm, jsonl, table
from rescorer.formats.source import Lines, Source
from rescorer.records import Record

log = logging.getLogger(__name__)

_HEAD_LINES = 100
_TITLE_LINES = 10  # how far down a table's header may stand
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
TRN_LINE = re.compile(r"(|.*\s)\(([^\s()]+)\)")
ID_FIRST = re.compile(r"(?=\S*\d)(?=\S*[^\d\s.,:)])\S+")


def read_corpus(path: FilePath, *, by_id: bool = False) -> Iterator[Record]:
    """Records from JSON Lines, CSV or TSV, CTM, TRN, Kaldi `text`, or a sentence to a line.

    With `by_id` the caller will match records by id, so plain lines are taken to begin with one.
    """
    warned: set[str] = set()
    for record in _read(Source(str(path)), by_id):
        for warning in record.warnings:
            if warning not in warned:
                warned.add(warning)
                log.warning("%s: %s", record.read_from, warning)
        yield record


def _read(source: Source, by_id: bool) -> Iterator[Record]:
    rest = source.lines()
    head = list(islice(rest, _HEAD_LINES))
    lines = chain(head, rest)
    filled = [(number, line.strip()) for number, line in head if not line.isspace()]
    texts = [text for _, text in filled]
    ending = source.name.lower().removesuffix(".gz").rpartition(".")[2]

    if "\\data\\" in map(str.lower, texts):
        raise InputError(f"{source}: this is an ARPA model, not a corpus; adapt it with --base")
    if any("\0" in text for text in texts):
        raise InputError(f"{source}: it holds NUL bytes, so is binary or UTF-16; save it as UTF-8")
    if ending in ("jsonl", "json", "ndjson") or JSON_START.match("".join(texts[:3])):
        return jsonl.read(source, lines)
    if ending in ("csv", "tsv") and filled:
        titled = filled[:_TITLE_LINES]
        if header := table.find_header(titled, 2) or table.find_header(titled, 1):
            return table.read(source, lines, header)
        raise InputError(f"{source}: no header line with a column named `text`")
    header = table.find_header(filled[:1], 2)
    if header and all(header.separator in text for text in texts[:3]):
        return table.read(source, lines, header)
    spoken = [text for text in texts if not text.startswith(ctm.COMMENT)]
    if ending == "ctm" or (spoken and all(is_ctm(text) for text in spoken)):
        return ctm.read(source, lines, split_long=not by_id)
    bracketed = [found and found[2] for found in map(TRN_LINE.fullmatch, spoken)]
    if ending == "trn" or _are_ids(bracketed):
        return read_trn(source, lines)
    if by_id or _are_ids([found and found[0] for found in map(ID_FIRST.match, texts)], fewest=2):
        return read_kaldi_text(source, lines)
    return (Record(text=text) for _, line in lines if (text := line.strip()))


def is_ctm(text: str) -> bool:
    found = ctm.LINE.match(text)
    return found is not None and "." in found[3] + found[4]


def _are_ids(candidates: list[str | None], fewest: int = 1) -> bool:
    return all(candidates) and len(set(candidates)) == len(candidates) >= fewest


def read_trn(source: Source, lines: Lines) -> Iterator[Record]:
    for number, line in lines:
        if found := TRN_LINE.fullmatch(line.strip()):
            yield Record(id=found[2], text=found[1].strip(), read_from=source.place(number))
        elif not line.isspace() and not line.startswith(ctm.COMMENT):
            raise InputError(f"{source.place(number)}: expected TRN, `words (id)`")


def read_kaldi_text(source: Source, lines: Lines) -> Iterator[Record]:
    for number, line in lines:
        if fields := line.split(maxsplit=1):
            text = "".join(fields[1:]).strip()
            yield Record(id=fields[0], text=text, read_from=source.place(number))

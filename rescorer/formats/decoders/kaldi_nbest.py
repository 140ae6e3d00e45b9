"""The text archives of Kaldi's `nbest-to-linear`: words, graph costs and acoustic costs.

They come as files in a directory, or joined end to end in that order.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from rescorer.errors import InputError, located
from rescorer.formats.conventions import KALDI_SCALE
from rescorer.formats.decoders.common import Fields, Utterance, as_records, read_score
from rescorer.formats.source import Source, visible_files
from rescorer.formats.symbols import read_symbols, words_of
from rescorer.records import Record

READS_DIRECTORIES = True

# A file's name says what it holds. Costs are tried first, for names such as `lm_cost.text`.
_NAMES = {
    "graph costs": {"lm", "lmwt", "lmcost", "lmcosts", "graph"},
    "acoustic costs": {"ac", "acwt", "accost", "accosts", "acoustic", "am"},
    "words": {"words", "word", "text", "tra", "trans", "transcriptions", "hyp", "hyps"},
}
# Kaldi's rnnlmrescore.sh leaves several of each. These are the first pass's own, spelled out.
_CHOSEN = ("words_text", "lmwt.withlm", "acwt")
_KEY = re.compile(r"(.+)-(\d{1,9})")


class _Line(NamedTuple):
    place: str
    value: str


def read(source: Source) -> Iterator[Record]:
    jobs = [source]
    if source.path and source.path.is_dir():  # `archives.1`, `archives.2`: one for each job
        costs = (
            file for file in visible_files(source.path) if _content(file.name) == "acoustic costs"
        )
        folders = list(dict.fromkeys(str(file.parent) for file in costs))
        jobs = [replace(source, name=folder) for folder in folders] if folders[1:] else jobs
    return as_records(source, chain.from_iterable(map(_utterances, jobs)))


def _utterances(source: Source) -> Iterator[Utterance]:
    archives, symbols = [source], source.symbols
    if source.path and source.path.is_dir():
        tables = [file for file in source.files() if _is_symbol_table(file)]
        archives = _archives(source, [file for file in source.files() if file not in tables])
        symbols = symbols or (read_symbols(tables[0].name) if tables else None)
    entries: dict[str, list[_Line]] = {}
    for archive in archives:
        for place, key, value in archive.keyed_lines():
            entries.setdefault(key, []).append(_Line(place, value))
    tokens = list({token for lines in entries.values() for token in lines[0].value.split()})
    with located(archives[0]):
        spellings = dict(zip(tokens, words_of(tokens, symbols), strict=True))

    scored = any(len(lines) > 1 for lines in entries.values())
    lists: dict[str, tuple[str, dict[int, Fields]]] = {}
    for key, lines in entries.items():
        place = lines[0].place
        if not (found := _KEY.fullmatch(key)):
            raise InputError(f"{place}: expected a key such as `utterance-1`")
        if scored and len(lines) != 3:
            raise InputError(f"{place}: {key!r} needs words, a graph cost and an acoustic cost")
        words = (spellings[token] for token in lines[0].value.split())
        hypothesis: Fields = {"text": " ".join(filter(None, words))}
        if scored:
            hypothesis["lm"], hypothesis["acoustic"] = (
                0.0 - read_score(line.value, line.place) for line in lines[1:]
            )
        lists.setdefault(found[1], (place, {}))[1][int(found[2])] = hypothesis
    for name, (place, ranked) in lists.items():
        hypotheses = [ranked[rank] for rank in sorted(ranked)]
        yield (
            place,
            {"id": name, "hypotheses": hypotheses, "scale": KALDI_SCALE if scored else None},
        )


def _archives(folder: Source, files: list[Source]) -> list[Source]:
    found: dict[str, list[Source]] = {content: [] for content in _NAMES}
    for file in files:
        if content := _content(Path(file.name).name):
            found[content].append(file)
    for content, matches in found.items():
        if len(matches) > 1:
            matches[:] = [file for file in matches if Path(file.name).name in _CHOSEN] or matches
        if len(matches) != 1:
            raise InputError(
                f"{folder}: {len(matches)} files are named as {content}; "
                "expected one each of `words`, `lm_cost` and `ac_cost`"
            )
    return found["words"] + found["graph costs"] + found["acoustic costs"]


def _content(name: str) -> str | None:
    pieces = set(re.split(r"[\W_]+", name.lower()))
    return next((content for content in _NAMES if _NAMES[content] & pieces), None)


def _is_symbol_table(file: Source) -> bool:
    named = "words" in (file.stem or "")
    return named and any(key == "<eps>" for _, key, _ in islice(file.keyed_lines(), 1))

"""Transcripts as records, in whichever layout a file or a directory has."""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from rescorer.errors import InputError
from rescorer.formats import kaldi_data
from rescorer.formats.detection import kaldi_archives
from rescorer.formats.layouts import HEAD_LINES, LAYOUTS, begin_with_ids, evident_layout, read_as
from rescorer.formats.source import Source
from rescorer.formats.table import Columns, check_columns
from rescorer.io.files import FilePath
from rescorer.records import Record

log = logging.getLogger(__name__)


def read_corpus(
    path: FilePath,
    layout: str | None = None,
    *,
    by_id: bool = False,
    columns: Columns | None = None,
) -> Iterator[Record]:
    """`layout` is one of `LAYOUTS`. By default it is told from each file's name and first lines.

    With `by_id` the caller will match records by id, so plain lines are taken to begin with one.
    `columns` gives a table's own names for fields: `{"text": "Utterance"}`.
    """
    if layout not in (None, *LAYOUTS):
        raise InputError(f"unknown layout {layout!r}; choose from {', '.join(LAYOUTS)}")
    check_columns(columns or {})
    source = Source(str(path), columns=columns)
    if source.path and layout is None and kaldi_data.is_data_directory(source.path):
        yield from kaldi_data.read_directory(source.path)
        return
    if source.path and kaldi_archives(source.path):
        raise InputError(f"{source}: this holds Kaldi's lattices; give --format kaldi, and --join")
    warned: set[str] = set()
    for record in chain.from_iterable(_read(file, layout, by_id) for file in source.files()):
        for warning in record.warnings:
            if warning not in warned:
                warned.add(warning)
                log.warning("%s: %s", record.read_from, warning)
        yield record


def _read(source: Source, named: str | None, by_id: bool) -> Iterator[Record]:
    if named is None and source.stem == "utt2spk":
        yield from kaldi_data.read_speakers(source)
        return
    rest = source.lines()
    head = list(islice(rest, HEAD_LINES))
    layout = named or _layout(source, [(at, line) for at, line in head if line.strip()], by_id)
    yield from read_as(layout, source, chain(head, rest), to_join=by_id)
    if not (named or by_id or layout in ("plain", "jsonl", source.ending)):
        log.info("Read %s as %s", source, LAYOUTS[layout])


def _layout(source: Source, head: list[tuple[int, str]], by_id: bool) -> str:
    if any(line.strip().lower() == "\\data\\" for _, line in head):
        raise InputError(f"{source}: this is an ARPA model, not a corpus; adapt it with --base")
    if source.ending == "tsv" and head:
        return "csv"
    kaldi_data.refuse_if_wordless(source)
    if layout := evident_layout(source, head):
        return layout
    has_ids = by_id or begin_with_ids(source, [line for _, line in head])
    return "kaldi" if has_ids else "plain"

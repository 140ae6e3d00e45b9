"""Adding context and references from a second file to records."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from rescorer.errors import InputError
from rescorer.formats import read_corpus, read_records
from rescorer.formats.detection import files_to_read
from rescorer.formats.layouts import HEAD_LINES, could_be_ids, evident_layout
from rescorer.formats.recordings import by_recording, is_segment, joined, plain_name
from rescorer.formats.source import Source
from rescorer.formats.table import Columns
from rescorer.io.files import FilePath
from rescorer.records import Record

log = logging.getLogger(__name__)

_NOT_JOINED = ("id", "hypotheses", "lattice", "warnings", "read_from", "conversation")
_JOINED = [field for field in Record.__struct_fields__ if field not in _NOT_JOINED]


def join_records(
    records: Iterable[Record], path: FilePath, columns: Columns | None = None
) -> Iterator[Record]:
    """Give each record the fields that it lacks, from the entry with its id.

    A file without any ids, such as a NeMo manifest, is matched by position. Plain text is the
    reference of a whole recording, whose segments then become one record.
    """
    entries = None
    if texts := _plain_texts(Source(str(path))):
        records = list(records)
        if not _first_words(texts[0]) & {str(record.id) for record in records}:  # ids, after all
            records, entries = _with_transcripts(records, texts)
    if entries is None:
        entries = list(read_corpus(path, by_id=True, columns=columns))
    has_ids = not entries or any(entry.id is not None for entry in entries)
    for record, entry in (_by_id if has_ids else _by_position)(records, entries, path):
        if entry is not None:
            for field in _JOINED:
                if (value := getattr(record, field)) is None or value is False:
                    setattr(record, field, getattr(entry, field))
            if entry.conversation is not None:  # a reader's is only the name of its file
                record.conversation = entry.conversation
        yield record


def _plain_texts(source: Source) -> list[Source]:
    """The files, if they are named `.txt` and their lines show no layout or id."""
    files = files_to_read(source, "text")
    if any(file.ending != "txt" for file in files):
        return []
    head = list(islice((pair for pair in files[0].lines() if pair[1].strip()), HEAD_LINES))
    has_ids = evident_layout(files[0], head) or could_be_ids([line.split()[0] for _, line in head])
    return files if head and not has_ids else []


def _first_words(file: Source) -> set[str]:
    return {word for _, word, _ in file.keyed_lines()}


def _with_transcripts(
    records: list[Record], files: list[Source]
) -> tuple[list[Record], list[Record]]:
    """The records, and their references: a file for each recording, or a line for each record."""
    lines = {
        plain_name(str(file.stem)): [
            one.text for line in read_records(file.name, "text") for one in line.hypotheses or ()
        ]
        for file in files
    }
    recordings = by_recording(records)
    can_join = all(len(some) == 1 or all(map(is_segment, some)) for some in recordings.values())
    if len(files) == 1 and not (can_join and len(recordings) == 1):
        return records, [Record(text=line) for some in lines.values() for line in some]
    if not can_join:
        raise InputError(f"{files[0]}: lists need a reference each, under their ids")
    wholes = [replace(joined(some), id=name) for name, some in recordings.items()]
    names = {plain_name(name): name for name in recordings}
    return wholes, [
        Record(None if len(files) == 1 else names.get(name, name), text=" ".join(some))
        for name, some in lines.items()
    ]


def _by_id(
    records: Iterable[Record], entries: list[Record], path: FilePath
) -> Iterator[tuple[Record, Record | None]]:
    named: dict[str, Record] = {}
    for entry in entries:
        if entry.id is None:
            raise InputError(f"{entry.read_from}: joining needs an `id`")
        if named.setdefault(str(entry.id), entry) is not entry:
            raise InputError(f"{entry.read_from}: id {entry.id!r} comes twice")
    unused = dict.fromkeys(named)
    alone = []
    for record in records:
        name = str(record.id)
        unused.pop(name, None)
        if name not in named:
            alone.append(name)
        yield record, named.get(name)
    if alone and len(unused) == len(named):
        raise InputError(f"{path}: none of its ids is in the input, whose first is {alone[0]!r}")
    if alone:
        log.warning("%s: no entry for %d of the input's ids, first %r", path, len(alone), alone[0])
    if unused:
        first = next(iter(unused))
        log.warning("%s: %d of its ids are not in the input, first %r", path, len(unused), first)


def _by_position(
    records: Iterable[Record], entries: list[Record], path: FilePath
) -> Iterator[tuple[Record, Record | None]]:
    count = 0
    for count, record in enumerate(records, 1):
        if count > len(entries):
            break
        yield record, entries[count - 1]
    if count != len(entries):
        amount = "more" if count > len(entries) else "fewer"
        raise InputError(
            f"{path}: it has no ids, and the input has {amount} than its {len(entries)}"
        )

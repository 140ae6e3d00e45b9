"""Adding context and references from a second file to records."""

import logging
from collections.abc import Iterable, Iterator

from rescorer.errors import InputError
from rescorer.formats.corpus import read_corpus
from rescorer.formats.table import UNKNOWN_COLUMN, Columns
from rescorer.io.files import FilePath
from rescorer.records import Record

log = logging.getLogger(__name__)

_NOT_JOINED = ("id", "hypotheses", "lattice", "warnings", "read_from", "conversation")
_JOINED = [field for field in Record.__struct_fields__ if field not in _NOT_JOINED]


def join_records(
    records: Iterable[Record], path: FilePath, columns: Columns | None = None
) -> Iterator[Record]:
    """Give each record the fields that it lacks, from the entry with its id.

    A file without any ids, such as a NeMo manifest, is matched by position.
    """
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
    if any(warning.startswith(UNKNOWN_COLUMN) for warning in entries[0].warnings):
        raise InputError(
            f"{path}: it has no `id` column, and others that may hold ids; give --columns id=NAME, "
            "or remove them to match rows by position"
        )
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

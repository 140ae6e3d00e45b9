"""Adding context and references from a second file to records, by id."""

import logging
from collections.abc import Iterable, Iterator

from rescorer.errors import InputError
from rescorer.files import FilePath
from rescorer.formats.corpus import read_corpus
from rescorer.records import Record

log = logging.getLogger(__name__)

_NOT_JOINED = ("id", "hypotheses", "lattice", "warnings", "read_from")
_JOINED = [field for field in Record.__struct_fields__ if field not in _NOT_JOINED]


def join_by_id(records: Iterable[Record], path: FilePath) -> Iterator[Record]:
    """The records, with each field that they lack taken from the entry with their id."""
    entries = _entries(path)
    used: set[str] = set()
    alone: list[str] = []
    for record in records:
        name = str(record.id)
        if entry := entries.get(name):
            used.add(name)
            for field in _JOINED:
                if (value := getattr(record, field)) is None or value is False:
                    setattr(record, field, getattr(entry, field))
        else:
            alone.append(name)
        yield record
    if alone and not used:
        raise InputError(f"{path}: none of its ids is in the input, whose first is {alone[0]!r}")
    if alone:
        log.warning("%s: no entry for %d of the input's ids, first %r", path, len(alone), alone[0])
    if unused := [name for name in entries if name not in used]:
        log.warning(
            "%s: %d of its ids are not in the input, first %r", path, len(unused), unused[0]
        )


def _entries(path: FilePath) -> dict[str, Record]:
    entries: dict[str, Record] = {}
    for entry in read_corpus(path, by_id=True):
        if entry.id is None:
            raise InputError(f"{entry.read_from}: joining needs an `id`")
        if entries.setdefault(str(entry.id), entry) is not entry:
            raise InputError(f"{entry.read_from}: id {entry.id!r} comes twice")
    return entries

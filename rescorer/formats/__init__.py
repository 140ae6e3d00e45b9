"""Reading and writing other tools' files. Signs, log bases and time units change here only."""

from collections.abc import Iterator
from importlib import import_module

from rescorer.errors import InputError
from rescorer.files import FilePath
from rescorer.formats.corpus import read_corpus
from rescorer.formats.source import Source
from rescorer.records import Record

__all__ = ["FORMATS", "read_body", "read_corpus", "read_records"]

# Each is a module of this package with `read(source: Source) -> Iterator[Record]`.
FORMATS = {
    "jsonl": "jsonl",
}


def read_records(
    path: FilePath,
    format: str = "jsonl",
    *,
    symbols: dict[int, str] | None = None,
    frame_shift: float | None = None,
    scale: float | None = None,
) -> Iterator[Record]:
    """The records of a file or directory, one at a time. `-` is standard input.

    `symbols` and `frame_shift` serve where the input gives none; `scale` overrides the input's.
    """
    source = Source(str(path), symbols=symbols, frame_shift=frame_shift)
    for record in _read(source, format):
        if scale is not None:
            record.scale = scale
        if record.lattice:
            record.lattice.symbols = record.lattice.symbols or symbols
            record.lattice.frame_shift = record.lattice.frame_shift or frame_shift
        yield record


def read_body(body: bytes, format: str) -> Iterator[Record]:
    """The records in the body of a request. Reading them opens no file."""
    return _read(Source("body", body), format)


def _read(source: Source, format: str) -> Iterator[Record]:
    if format not in FORMATS:
        raise InputError(f"unknown format {format[:40]!r}; choose from {', '.join(FORMATS)}")
    reader = import_module(f"{__name__}.{FORMATS[format]}")
    for part in [source] if getattr(reader, "READS_DIRECTORIES", False) else source.files():
        yield from reader.read(part)

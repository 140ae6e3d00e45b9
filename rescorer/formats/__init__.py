"""Reading and writing other tools' files. Signs, log bases and time units change here only."""

from collections.abc import Iterator
from importlib import import_module

from rescorer.errors import InputError
from rescorer.formats.corpus import read_corpus
from rescorer.formats.source import Source
from rescorer.io.files import FilePath
from rescorer.records import Record

__all__ = ["FORMATS", "read_body", "read_corpus", "read_records"]

# Each is a module of this package with `read(source: Source) -> Iterator[Record]`.
FORMATS = {
    "jsonl": "jsonl",
    "slf": "decoders.slf",
    "kaldi": "decoders.kaldi",
    "kaldi-nbest": "decoders.kaldi_nbest",
    "vosk": "decoders.vosk",
    "espnet": "decoders.espnet",
    "nemo": "decoders.nemo",
    "transformers": "decoders.transformers",
    "ctranslate2": "decoders.ctranslate2",
    "pyctcdecode": "decoders.pyctcdecode",
    "google": "decoders.google",
    "aws": "decoders.aws",
    "azure": "decoders.azure",
}


def read_records(
    path: FilePath,
    format: str = "jsonl",
    *,
    symbols: dict[int, str] | None = None,
    frame_shift: float | None = None,
    list_size: int | None = None,
    scale: float | None = None,
) -> Iterator[Record]:
    """The records of a file or directory, one at a time. `-` is standard input.

    `scale` overrides the input's. The other settings serve where the input gives none.
    """
    source = Source(str(path), None, symbols, frame_shift, list_size)
    for record in _read(source, format):
        if scale is not None:
            record.scale = scale
        yield record


def read_body(
    body: bytes,
    format: str,
    *,
    symbols: dict[int, str] | None = None,
    frame_shift: float | None = None,
    list_size: int | None = None,
) -> Iterator[Record]:
    """The records in the body of a request. Reading them opens no file."""
    return _read(Source("body", body, symbols, frame_shift, list_size), format)


def _read(source: Source, format: str) -> Iterator[Record]:
    if format not in FORMATS:
        raise InputError(f"unknown format {format[:40]!r}; choose from {', '.join(FORMATS)}")
    reader = import_module(f"{__name__}.{FORMATS[format]}")
    for part in [source] if getattr(reader, "READS_DIRECTORIES", False) else source.files():
        for record in reader.read(part):
            if record.lattice:
                record.lattice.symbols = record.lattice.symbols or source.symbols
                record.lattice.frame_shift = record.lattice.frame_shift or source.frame_shift
            yield record

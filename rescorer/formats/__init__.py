"""Reading and writing other tools' files. Signs, log bases and time units change here only."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from rescorer import plugins
from rescorer.errors import InputError
from rescorer.formats.corpus import read_corpus
from rescorer.formats.detection import detected, files_to_read, format_of_folder
from rescorer.formats.glossaries import read_phrases
from rescorer.formats.source import Source, Trace
from rescorer.io.files import FilePath
from rescorer.records import Record

__all__ = ["FORMATS", "format_names", "read_body", "read_corpus", "read_phrases", "read_records"]

AUTO = "auto"
_GROUP = "rescorer.formats"  # of entry points, through which other packages add theirs
_DECODERS = (
    "slf kaldi kaldi-nbest vosk espnet nemo transformers ctranslate2 pyctcdecode google aws azure "
    "deepgram assemblyai whisper whisper-cpp text kaldi-text trn ctm"
)
_SHARED = {"whisper": ("faster-whisper", "whisperx", "openai"), "subtitles": ("srt", "vtt")}

# Each is a module with `read(source: Source) -> Iterator[Record]`.
FORMATS = {
    "jsonl": "rescorer.formats.jsonl",
    **{name: f"{__name__}.decoders.{name.replace('-', '_')}" for name in _DECODERS.split()},
    **{name: f"{__name__}.decoders.{file}" for file, names in _SHARED.items() for name in names},
}


@cache
def format_names() -> list[str]:
    """Ours, and those of the installed packages."""
    return plugins.names(_GROUP, FORMATS)


def read_records(
    path: FilePath,
    format: str | None = None,
    *,
    symbols: dict[int, str] | None = None,
    frame_shift: float | None = None,
    list_size: int | None = None,
    scale: float | None = None,
    trace: Trace | None = None,
) -> Iterator[Record]:
    """The records of a file or directory, one at a time. `-` is standard input.

    Without a `format`, the content shows it. `scale` overrides the input's. The other settings
    serve where the input gives none.
    """
    source = Source(str(path), None, symbols, frame_shift, list_size, trace=trace)
    for record in _read(source, format):
        if scale is not None:
            record.scale = scale
        yield record


def read_body(
    body: bytes,
    format: str | None = None,
    *,
    symbols: dict[int, str] | None = None,
    frame_shift: float | None = None,
    list_size: int | None = None,
) -> Iterator[Record]:
    """The records in the body of a request, partial results included. It opens no file."""
    return _read(Source("body", body, symbols, frame_shift, list_size), format)


def _read(source: Source, format: str | None) -> Iterator[Record]:
    format = None if format == AUTO else format
    if not format and source.path and source.path.is_dir():
        format = format_of_folder(source.path)
    if format:
        whole = getattr(_reader(format), "READS_DIRECTORIES", False)
        for file in [source] if whole else files_to_read(source, format):
            yield from _read_as(format, file)
        return
    for unread in files_to_read(source, None):
        with detected(unread) as (file, found):
            if found and (format := format or found) != found:
                raise InputError(
                    f"{file}: it looks like {found}, and the files before it like {format}; "
                    "keep each kind in its own directory, or give --format"
                )
            yield from _read_as(found, file) if found else ()


def _read_as(format: str, source: Source) -> Iterator[Record]:
    if source.trace:
        source.trace.format = format
    reader = _reader(format)  # an entry point may name the function itself
    for record in getattr(reader, "read", reader)(source):
        if record.lattice:
            record.lattice.symbols = record.lattice.symbols or source.symbols
            record.lattice.frame_shift = record.lattice.frame_shift or source.frame_shift
        yield record


@cache
def _reader(format: str) -> Any:
    if format not in FORMATS and format not in format_names():
        raise InputError(f"unknown format {format[:40]!r}; choose from {', '.join(format_names())}")
    return plugins.named(_GROUP, FORMATS, format)

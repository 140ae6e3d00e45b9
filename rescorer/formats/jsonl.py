"""Records as JSON: one to a line, one spread over a file, or an array of them."""

from collections.abc import Iterator
from pathlib import Path

from rescorer.errors import InputError, located
from rescorer.formats.source import Lines, Source
from rescorer.records import Record, parse_json, parse_record


def read(source: Source, lines: Lines | None = None) -> Iterator[Record]:
    folder = source.path and source.path.absolute().parent
    for place, text in source.json_texts(lines):
        if text.lstrip().startswith("["):
            with located(place):
                items = parse_json(text)
            for number, item in enumerate(items, 1):
                yield read_record(item, f"{place}, item {number}", folder)
        else:
            yield read_record(text, place, folder)


def read_record(fields: str | dict, place: str, folder: Path | None) -> Record:
    """Check one record, note where it stood, and make its paths relative to `folder`."""
    try:
        record = parse_record(fields)
    except InputError as error:
        other_format = isinstance(fields, str) and not fields.lstrip().startswith("{")
        hint = "; for a decoder's output or plain text, give its --format" if other_format else ""
        raise type(error)(f"{place}: {error}{hint}") from None
    record.read_from = place
    for attachment in (record.audio, record.lattice):
        if folder and attachment and attachment.path:
            attachment.path = str(folder / attachment.path)
    return record

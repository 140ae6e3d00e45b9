"""Records as CSV or TSV, under a header that names the record's fields."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import Any, NamedTuple

from rescorer.errors import InputError
from rescorer.formats.dates import Row, with_settled_dates
from rescorer.formats.jsonl import read_record
from rescorer.formats.source import Lines, Source
from rescorer.records import Record

Columns = dict[str, str]

UNKNOWN_COLUMN = "unknown column"
_SEPARATORS = "\t,;|"
_TITLE_LINES = 10  # how far down the header may stand
_NULLS = ("", "NULL", "\\N")  # as databases export them
_DECIMAL_COMMA = re.compile(r"\d+,(?!\d{3}$)\d+")  # 1,234 could be either
_SPELLINGS = {
    "id": ("utt", "uttid", "utteranceid"),
    "text": ("transcript", "transcription", "sentence", "reference"),
    "timestamp": ("datetime",),
    "room": (),
    "conversation": ("conversationid",),
    "speaker": ("speakerid",),
    "offset": (),
    "prompt": (),
    "audio": ("audiopath", "audiofilepath"),
}
_FIELDS = {name: field for field, others in _SPELLINGS.items() for name in (field, *others)}


class Header(NamedTuple):
    line: int
    separator: str


def has_header(head: Sequence[tuple[int, str]], titled: bool, own: Columns | None = None) -> bool:
    header = _find_header(head[: _TITLE_LINES if titled else 1], 2, _fields(own))
    return header is not None and (titled or all(header.separator in row for _, row in head[:3]))


def has_cells(lines: Sequence[str]) -> bool:
    """Whether all have as many bars, or as many tabs. One tab may just follow an id."""
    tabs, bars = ({line.count(mark) for line in lines} for mark in "\t|")
    return len(lines) > 1 and (tabs == {max(*tabs, 2)} or bars == {max(*bars, 1)})


def _find_header(head: Sequence[tuple[int, str]], fewest: int, known: Columns) -> Header | None:
    """The first line with `fewest` columns or more, one of them `text` or `id`."""
    for number, line in head:
        rows = {mark: line.replace('"', "").split(mark) for mark in _SEPARATORS}
        separator = max(rows, key=lambda mark: sum(_key(cell) in known for cell in rows[mark]))
        fields = [known.get(_key(cell)) for cell in rows[separator]]
        if len(fields) >= fewest and ("text" in fields or "id" in fields):
            return Header(number, separator if len(fields) > 1 else "\t")
    return None


def read(source: Source, lines: Lines) -> Iterator[Record]:
    rest = iter(lines)
    head = list(islice(dropwhile(lambda pair: not pair[1].strip(), rest), 3 * _TITLE_LINES))
    if not head:
        return
    filled = [(number, line.strip()) for number, line in head if line.strip()][:_TITLE_LINES]
    known = _fields(source.columns)
    header = _find_header(filled, 2, known) or _find_header(filled, 1, known)
    if header is None:
        raise InputError(
            f"{source}: no header line with a column named `text`; "
            f"the columns that can be read are {', '.join(_SPELLINGS)}, "
            "and --columns text=NAME gives one another name"
        )
    folder = source.path and source.path.absolute().parent
    for place, fields in with_settled_dates(_named_cells(source, chain(head, rest), header)):
        yield read_record(fields, place, folder)


def _named_cells(source: Source, lines: Lines, header: Header) -> Iterator[Row]:
    rows = _rows(source, lines, header)
    _, names = next(rows)
    known = _fields(source.columns)
    fields = [known.get(_key(name), "") for name in names]
    if repeated := [field for field in fields if field and fields.count(field) > 1]:
        raise InputError(f"{source.place(header.line)}: two columns hold `{repeated[0]}`")
    ignored = [name.strip() for name in names if name.strip() and _key(name) not in known]
    warnings = [f"{UNKNOWN_COLUMN} {name[:80]!r} was ignored" for name in ignored]
    for field, name in (source.columns or {}).items():
        if field not in fields:
            warnings.append(f"no column is named {name[:80]!r}, which was to hold `{field}`")
    for place, row in rows:
        if row in (names, ["```"]):  # the header of a file joined on, or the end of a pasted block
            continue
        if any(cell.strip() for cell in row[len(names) :]):
            raise InputError(
                f"{place}: {len(row)} cells under a header of {len(names)}; "
                f"put quotes around text that holds {header.separator!r}"
            )
        cells = zip(fields, map(str.strip, row), strict=False)
        values: dict[str, Any] = {
            field: cell for field, cell in cells if field and cell not in _NULLS
        }
        if "text" in fields:
            values.setdefault("text", "")
        if _DECIMAL_COMMA.fullmatch(values.get("offset", "")):
            values["offset"] = values["offset"].replace(",", ".")
        if "audio" in values:
            values["audio"] = {"path": values["audio"]}
        yield place, {**values, "warnings": warnings}


def _rows(source: Source, lines: Lines, header: Header) -> Iterator[tuple[str, list[str]]]:
    from_header = (line for number, line in lines if number >= header.line)
    if header.separator == "\t":
        for number, line in enumerate(from_header, header.line):
            if line.strip():
                yield source.place(number), split_at_tabs(line)
        return
    reader = csv.reader(from_header, delimiter=header.separator, skipinitialspace=True, strict=True)
    number = header.line
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield source.place(number), row
            number = header.line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{source.place(number)}: unbalanced quotes ({error})") from None


def split_at_tabs(line: str) -> list[str]:
    """Quotes are taken off whole cells. Any other quotation mark is text, and joins no lines."""
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter="\t", strict=True))
    return line.rstrip("\n").split("\t")


def check_columns(own: Columns) -> None:
    if unknown := [field for field in own if field not in _SPELLINGS]:
        raise InputError(f"no column holds `{unknown[0]}`; choose from {', '.join(_SPELLINGS)}")


def _fields(own: Columns | None) -> Columns:
    """The field that each column name stands for. A user's own name replaces the usual ones."""
    usual = {name: field for name, field in _FIELDS.items() if field not in (own or ())}
    return usual | {_key(name): field for field, name in (own or {}).items()}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())

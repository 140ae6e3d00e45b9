"""Records as CSV or TSV, under a header that names the record's fields."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.formats.cells import NULLS, SEPARATORS, TITLE_LINES, check_width, is_total, rows
from rescorer.formats.dates import Fields, with_settled_dates
from rescorer.formats.jsonl import read_record
from rescorer.formats.source import Lines, Source
from rescorer.records import Record

Columns = dict[str, str]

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
    header = _find_header(head[: TITLE_LINES if titled else 1], 2, _fields(own))
    return header is not None and (titled or all(header.separator in row for _, row in head[:3]))


def has_cells(lines: Sequence[str]) -> bool:
    """Whether all have as many bars, or as many tabs. One tab may just follow an id."""
    tabs, bars = ({line.count(mark) for line in lines} for mark in "\t|")
    return len(lines) > 1 and (tabs == {max(*tabs, 2)} or bars == {max(*bars, 1)})


def _find_header(head: Sequence[tuple[int, str]], fewest: int, known: Columns) -> Header | None:
    """The first line with `fewest` columns or more, one of them `text` or `id`."""
    for number, line in head:
        split = {mark: line.replace('"', "").split(mark) for mark in SEPARATORS}
        separator = max(split, key=lambda mark: sum(_key(cell) in known for cell in split[mark]))
        fields = [known.get(_key(cell)) for cell in split[separator]]
        if len(fields) >= fewest and ("text" in fields or "id" in fields):
            return Header(number, separator if len(fields) > 1 else "\t")
    return None


def read(source: Source, lines: Lines, to_join: bool = False) -> Iterator[Record]:
    """A table `to_join` must name its ids, unless it has no column that could hold them."""
    rest = iter(lines)
    head = list(islice(dropwhile(lambda pair: not pair[1].strip(), rest), 3 * TITLE_LINES))
    if not head:
        return
    filled = [(number, line.strip()) for number, line in head if line.strip()][:TITLE_LINES]
    known = _fields(source.columns)
    header = _find_header(filled, 2, known) or _find_header(filled, 1, known)
    if header is None:
        raise InputError(
            f"{source}: no header line with a column named `text`; "
            f"the columns that can be read are {', '.join(_SPELLINGS)}, "
            "and --columns text=NAME gives one another name"
        )
    folder = source.path and source.path.absolute().parent
    named = _named_cells(source, chain(head, rest), header, to_join)
    for place, fields in with_settled_dates(named):
        yield read_record(fields, place, folder)


def _named_cells(
    source: Source, lines: Lines, header: Header, to_join: bool
) -> Iterator[tuple[str, Fields]]:
    table = rows(source, lines, header.separator, header.line)
    _, names = next(table)
    known = _fields(source.columns)
    fields = [known.get(_key(name), "") for name in names]
    if repeated := [field for field in fields if field and fields.count(field) > 1]:
        raise InputError(f"{source.place(header.line)}: two columns hold `{repeated[0]}`")
    ignored = [name for name in names if name and _key(name) not in known]
    if to_join and ignored and "id" not in fields:
        raise InputError(
            f"{source}: it has no `id` column, and others that may hold ids; "
            "give --columns id=NAME, or remove them to match rows by position"
        )
    warnings = [f"unknown column {name[:80]!r} was ignored" for name in ignored]
    for field, name in (source.columns or {}).items():
        if field not in fields:
            warnings.append(f"no column is named {name[:80]!r}, which was to hold `{field}`")
    for number, row in table:
        if row == names:  # the header of a file joined on
            continue
        check_width(source, (number, row), len(names), header.separator)
        cells = zip(fields, row, strict=False)
        values: Fields = {field: cell for field, cell in cells if field and cell not in NULLS}
        if "text" in fields:
            if "text" not in values and is_total(row):
                continue
            values.setdefault("text", "")
        if _DECIMAL_COMMA.fullmatch(values.get("offset", "")):
            values["offset"] = values["offset"].replace(",", ".")
        if "audio" in values:
            values["audio"] = {"path": values["audio"]}
        yield source.place(number), {**values, "warnings": warnings}


def check_columns(own: Columns) -> None:
    if unknown := [field for field in own if field not in _SPELLINGS]:
        raise InputError(f"no column holds `{unknown[0]}`; choose from {', '.join(_SPELLINGS)}")


def _fields(own: Columns | None) -> Columns:
    """The field that each column name stands for. A user's own name replaces the usual ones."""
    usual = {name: field for name, field in _FIELDS.items() if field not in (own or ())}
    return usual | {_key(name): field for field, name in (own or {}).items()}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())

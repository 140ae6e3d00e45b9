"""Dates such as 01/04/2026, in a file whose other rows show whether the day comes first."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rescorer.errors import InputError

Fields = dict[str, Any]  # a record's
Row = tuple[str, Fields]  # with its place

_NUMERIC = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})(?!\d)")
_MONTHS = 12


def with_settled_dates(rows: Iterable[Row]) -> Iterator[Row]:
    """Rows wait from the first unclear date until a clear one, or else go on unchanged."""
    waiting: list[Row] = []
    day_first = None
    for place, fields in rows:
        date = _NUMERIC.match(fields.get("timestamp", ""))
        if date and max(int(date[1]), int(date[2])) > _MONTHS:
            if day_first == (int(date[1]) <= _MONTHS):
                raise InputError(f"{place}: its date has day and month in another order than above")
            day_first = int(date[1]) > _MONTHS
        waiting.append((place, fields))
        if day_first is not None:
            yield from (_year_first(row, day_first) for row in waiting)
            waiting = []
        elif not date and len(waiting) == 1:
            yield waiting.pop()
    yield from waiting


def _year_first(row: Row, day_first: bool) -> Row:
    place, fields = row
    if date := _NUMERIC.match(fields.get("timestamp", "")):
        day, month = (date[1], date[2]) if day_first else (date[2], date[1])
        fields["timestamp"] = f"{date[3]}-{month:0>2}-{day:0>2}{date.string[date.end() :]}"
    return place, fields

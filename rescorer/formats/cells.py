"""The rows of a table, as a spreadsheet or a database saves it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from rescorer.errors import InputError
from rescorer.formats.source import Lines, Source

Row = tuple[int, list[str]]  # its first line, and its cells

SEPARATORS = "\t,;|"
TITLE_LINES = 10  # how far down the header may stand
NULLS = ("", "NULL", "\\N")
FENCE = "```"  # around a table that was pasted from Markdown

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum|summe|合计|总计", re.IGNORECASE)


def rows(source: Source, lines: Lines, separator: str, first: int = 1) -> Iterator[Row]:
    """From line `first` on, with the cells stripped. Empty rows are left out."""
    below = (line for number, line in lines if number >= first)
    reader = csv.reader(below, delimiter=separator, skipinitialspace=True, strict=True)
    number = first
    try:
        for row in map(split_at_tabs, below) if separator == "\t" else reader:
            if any(cells := [cell.strip() for cell in row]) and not cells[0].startswith(FENCE):
                yield number, cells
            number = max(number + 1, first + reader.line_num)
    except csv.Error as error:
        raise InputError(f"{source.place(number)}: unbalanced quotes ({error})") from None


def split_at_tabs(line: str) -> list[str]:
    """Quotes are taken off whole cells. Any other quotation mark is text, and joins no lines."""
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter="\t", strict=True))
    return line.rstrip("\n").split("\t")


def is_total(cells: list[str]) -> bool:
    """Whether a row begins as a spreadsheet's row of sums does."""
    return _TOTAL.fullmatch(next(filter(None, cells))) is not None


def check_width(source: Source, row: Row, width: int, separator: str) -> None:
    number, cells = row
    if any(cells[width:]):
        raise InputError(
            f"{source.place(number)}: {len(cells)} cells under a header of {width}; "
            f"put quotes around text that holds {separator!r}"
        )

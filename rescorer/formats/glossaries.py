"""A glossary's file: a phrase to a line, a table as a spreadsheet saves it, or a JSON list."""

import csv
import re
from collections.abc import Iterator, Sequence

from rescorer import limits
from rescorer.errors import InputError, located
from rescorer.formats.table import split_at_tabs
from rescorer.io.files import FilePath, file_ending, open_text
from rescorer.records import LARGEST, Phrase, parse_json, parse_phrases

_SEPARATORS = "\t;,|"
_TITLE_LINES = 10  # how far down the header may stand
_SPELLINGS = {
    "phrase": "phrase term text word keyword keyterm entry fullname name glossary vocabulary",
    "first": "firstname givenname",
    "last": "lastname surname familyname",
    "boost": "boost weight",
    "sounds_like": "soundslike soundlike soundsalike pronunciation pronounced spokenform heardas",
}
_COLUMNS = {name: column for column, names in _SPELLINGS.items() for name in names.split()}
_NULLS = ("", "NULL", "\\N")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_SEVERAL = re.compile(r"[;|,\n]")

_Row = tuple[int, list[str]]  # with its line


def read_phrases(path: FilePath) -> list[str | Phrase]:
    with open_text(path) as stream:
        lines = stream.readlines()
    with located(path):
        if file_ending(path) == "json":
            return parse_phrases(parse_json("".join(lines)))
        limits.GLOSSARY.check(len(lines))
    phrases = []
    for number, cells in _named_cells(path, lines):
        with located(f"{path}:{number}"):
            phrases += _phrase(cells)
    return phrases


def _named_cells(path: FilePath, lines: list[str]) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    for at, line in enumerate(lines[: 3 * _TITLE_LINES]):
        for separator in _SEPARATORS:
            names = line.replace('"', "").split(separator)
            columns = _columns(names)
            if len(names) > 1 and {"phrase", "last"} & {*columns} and _is_header(path, columns, at):
                (_, header), *rows = _rows(path, lines, at, separator)
                return _under(path, [row for row in rows if row[1] != header], columns)
    if file_ending(path) not in ("csv", "tsv") and not any("\t" in line.strip() for line in lines):
        numbered = enumerate(map(str.strip, lines), 1)
        return ((number, [("phrase", line)]) for number, line in numbered if line[:2] != "# ")
    return _without_header(path, lines)


def _is_header(path: FilePath, columns: list[str], line: int) -> bool:
    """In a list of lines, "Text, Inc." is a phrase."""
    return file_ending(path) in ("csv", "tsv") or line == 0 or sum(map(bool, columns)) > 1


def _without_header(
    path: FilePath, lines: list[str]
) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """One column, perhaps under its name, or a column of phrases and one of boosts."""
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in lines))
    rows = list(_rows(path, lines, 0, separator))
    named = [at for at, (_, row) in enumerate(rows[:2]) if _columns(row[:1]) == ["phrase"]]
    rows = rows[named[0] + 1 :] if named else rows
    crowded = [
        (number, row)
        for number, row in rows
        if any(row[2:]) or (any(row[1:]) and not _NUMBER.fullmatch(row[1]))
    ]
    if crowded and (2 * len(crowded) > len(rows) or separator == "\t"):
        raise InputError(
            f"{path}:{crowded[0][0]}: several columns, and no header says which holds the phrases; "
            "add a first line that names them, such as phrase, sounds_like and boost"
        )
    typed = {number: [lines[number - 1].strip()] for number, _ in crowded}  # with a comma in it
    return _under(path, [(at, typed.get(at, row)) for at, row in rows], ["phrase", "boost"])


def _under(
    path: FilePath, rows: Sequence[_Row], columns: list[str]
) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    for number, row in rows:
        if any(row[len(columns) :]):
            raise InputError(
                f"{path}:{number}: {len(row)} cells under a header of {len(columns)}; "
                "put quotes around text that holds the separator"
            )
        yield number, [pair for pair in zip(columns, row, strict=False) if pair[1] not in _NULLS]


def _rows(path: FilePath, lines: list[str], first: int, separator: str) -> Iterator[_Row]:
    """Those that are not empty, with their cells stripped."""
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    number = first + 1
    try:
        for row in map(split_at_tabs, lines[first:]) if separator == "\t" else reader:
            if any(cells := [cell.strip() for cell in row]):
                yield number, cells
            number = max(number + 1, first + 1 + reader.line_num)
    except csv.Error as error:
        raise InputError(f"{path}:{number}: unbalanced quotes ({error})") from None


def _columns(names: Sequence[str]) -> list[str]:
    """What each holds, or "". Of several that could hold the phrase, the likeliest does."""
    plain = [re.sub(r"[\W\d_]", "", name.lower()) for name in names]
    plain = [name if name in _COLUMNS else name.removesuffix("s") for name in plain]
    best = next((name for name in _SPELLINGS["phrase"].split() if name in plain), None)
    columns = [_COLUMNS.get(name, "") for name in plain]
    return [
        "" if column in ("phrase", "first", "last") and best and at != plain.index(best) else column
        for at, column in enumerate(columns)
    ]


def _phrase(cells: list[tuple[str, str]]) -> list[str | Phrase]:
    """The row's phrase, if it has one."""
    cells = [(column, cell.replace("\xa0", " ")) for column, cell in cells]  # pasted from a page
    named = dict(cells)
    text = named.get("phrase") or f"{named.get('first', '')} {named.get('last', '')}".strip()
    limits.PHRASE_CHARACTERS.check(len(text))
    spellings = [cell for column, cell in cells if column == "sounds_like"]
    sounds_like = [one.strip() for cell in spellings for one in _SEVERAL.split(cell) if one.strip()]
    if not text:
        return []
    if "boost" not in named and not sounds_like:
        return [text]
    return [Phrase(text, _boost(named["boost"]) if "boost" in named else None, sounds_like or None)]


def _boost(cell: str) -> float:
    number = cell.replace("−", "-").lstrip("'")
    if not _NUMBER.fullmatch(number) or abs(boost := float(number.replace(",", "."))) > LARGEST:
        raise InputError(f"the boost {cell[:40]!r} is not a number")
    return boost

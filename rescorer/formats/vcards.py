"""The names in a file of vCards, versions 2.1 to 4.0, as address books export them."""

import quopri
import re
from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.source import Lines, Source

# The glossary's columns that a property holds, in order.
_COLUMNS = {
    "FN": ["name"],
    "N": ["last", "first"],
    "NICKNAME": ["nickname"],
    "ORG": ["company"],
    "X-PHONETIC-FIRST-NAME": ["first_sounds"],
    "X-PHONETIC-LAST-NAME": ["last_sounds"],
}
_PROPERTY = re.compile(r'(?:[\w-]++\.)?([\w-]++)((?:[^":]++|"[^"]*+")*+):(.*)')
_QUOTED_PRINTABLE = re.compile(r"[^:]*?QUOTED-PRINTABLE", re.IGNORECASE)
_CHARSET = re.compile(r"CHARSET=([\w-]++)", re.IGNORECASE)
_PART = re.compile(r"(?:^|;)((?:[^;\\]++|\\.)*+)")
_ESCAPE = re.compile(r"\\(.)")


def is_vcard(first_line: str) -> bool:
    return first_line.strip().upper() == "BEGIN:VCARD"


def cards(source: Source, lines: Lines) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each card's first line, and its names under the glossary's columns."""
    first = 1
    cells: list[tuple[str, str]] = []
    for number, line in _unfolded(lines):
        if is_vcard(line):
            yield first, cells
            first, cells = number, []
        elif (found := _PROPERTY.match(line)) and (columns := _COLUMNS.get(found[1].upper())):
            value = found[3]
            if _QUOTED_PRINTABLE.match(line):
                value = _unquoted(value, found[2], source.place(number))
            parts = (_ESCAPE.sub(_unescaped, part).strip() for part in _PART.findall(value))
            cells += [pair for pair in zip(columns, parts, strict=False) if pair[1]]
    yield first, cells


def _unfolded(lines: Lines) -> Iterator[tuple[int, str]]:
    """A line goes on after a leading space or, in quoted-printable text, after a closing `=`."""
    first, pieces, is_printable = 1, [""], False
    for number, written in lines:
        line = written.rstrip("\n")
        if is_printable and pieces[-1].endswith("="):
            pieces[-1:] = [pieces[-1][:-1], line]
        elif line.startswith((" ", "\t")):
            pieces.append(line[1:])
        else:
            yield first, "".join(pieces)
            first, pieces, is_printable = number, [line], bool(_QUOTED_PRINTABLE.match(line))
    yield first, "".join(pieces)


def _unquoted(value: str, parameters: str, place: str) -> str:
    charset = found[1] if (found := _CHARSET.search(parameters)) else "UTF-8"
    try:
        return quopri.decodestring(value.encode()).decode(charset)
    except (LookupError, ValueError):
        raise InputError(f"{place}: this name cannot be read as {charset[:40]}") from None


def _unescaped(escape: re.Match[str]) -> str:
    return " " if escape[1] in "nN" else escape[1]

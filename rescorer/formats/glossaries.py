"""A glossary's file: a phrase to a line, a table, an address book's export, or a JSON list."""

import re
from collections.abc import Iterator, Sequence

from rescorer import limits
from rescorer.errors import InputError, located
from rescorer.formats import vcards
from rescorer.formats.cells import (
    FENCE,
    NULLS,
    SEPARATORS,
    TITLE_LINES,
    Row,
    check_width,
    is_total,
    rows,
)
from rescorer.formats.source import Source
from rescorer.io.files import FilePath
from rescorer.records import LARGEST, Phrase, parse_json, parse_phrases
from rescorer.text.scripts import has_unspaced

_Lines = Sequence[tuple[int, str]]
_Cells = list[tuple[str, str]]  # each under its column
_Entries = Iterator[tuple[int, _Cells]]  # each with its line

# The headings of each column, without spaces, digits or punctuation. The likelier come first.
_HEADINGS = {
    "phrase": "phrase term text word keyword keyterm entry glossary vocabulary 术语 词语 词汇 热词",
    "boost": "boost",
    "weight": "weight",
    "sounds_like": "soundslike soundlike soundsalike pronunciation pronounced spokenform heardas",
    "name": "fullname name displayname contactname contact nom nombre 姓名 名称 联系人",
    "first": "firstname givenname forename vorname prénom voornaam 名 名字",
    "last": "lastname surname familyname nachname apellido achternaam 姓 姓氏",
    "first_sounds": "phoneticfirstname givennameyomi",
    "last_sounds": "phoneticlastname familynameyomi",
    "nickname": "nickname",
    "company": "company companyname organization organisation organizationname firma 公司",
}
_COLUMNS = {heading: column for column, known in _HEADINGS.items() for heading in known.split()}
_OF_A_PHRASE = ("phrase", "boost", "weight", "sounds_like")  # the rest describe a contact
_NAMING = {"phrase", "name", "first", "last", "company"}
_USUAL_BOOST = 20  # a larger number, under any heading but `boost`, is something else

_NUMBER = re.compile(r"'?[+−-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_SEVERAL = re.compile(r"[;|,\n、，；]")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")
_NO_PHRASE = ("# ", "sep=", FENCE)  # how a line begins


def read_phrases(path: FilePath) -> list[str | Phrase]:
    """The phrases of a file, as a record's `phrases` holds them."""
    source = Source(str(path))
    lines = list(source.lines())
    with located(source):
        if source.ending == "json":
            return parse_phrases(parse_json("".join(line for _, line in lines)))
        limits.GLOSSARY.check(len(lines))
    phrases: list[str | Phrase] = []
    for number, cells in _entries(source, lines):
        try:
            phrases += _phrases(cells)
        except InputError as error:
            raise type(error)(f"{source.place(number)}: {error}") from None
    return list({str(one): one for one in phrases}.values())  # once each: contacts share companies


def _entries(source: Source, lines: _Lines) -> _Entries:
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    if filled and vcards.is_vcard(filled[0][1]):
        return vcards.cards(source, lines)
    is_table = source.ending in ("csv", "tsv")
    for number, line in filled[: 3 * TITLE_LINES]:
        for separator in SEPARATORS:
            columns = _columns(line.replace('"', "").split(separator))
            # Further down a list of lines, "Text, Inc." is a phrase.
            is_header = is_table or number == filled[0][0] or sum(map(bool, columns)) > 1
            if len(columns) > 1 and _NAMING & {*columns} and is_header:
                return _under(source, lines, separator, number, columns)
    listed = [(number, line) for number, line in filled if not line.startswith(_NO_PHRASE)]
    if len(listed) == 1 and len(_SEVERAL.findall(listed[0][1])) > 1:
        ((number, line),) = listed  # all the phrases on one line
        return ((number, [("phrase", one.strip(' "'))]) for one in _SEVERAL.split(line))
    if is_table or any("\t" in line for _, line in listed):
        return _without_header(source, lines)
    return (
        (number, [("phrase", one.strip())])
        for number, line in listed
        for one in _BULLET.sub("", line).split("、")
    )


def _under(
    source: Source, lines: _Lines, separator: str, header: int, columns: list[str]
) -> _Entries:
    (_, headings), *below = rows(source, lines, separator, header)
    for row in _without_total(below):
        check_width(source, row, len(columns), separator)
        if row[1] != headings:  # the header of a file joined on
            yield row[0], _filled(columns, row[1])


def _without_header(source: Source, lines: _Lines) -> _Entries:
    """One column, perhaps under its name, or a column of phrases and one of boosts."""
    separator = max(SEPARATORS, key=lambda mark: sum(mark in line for _, line in lines))
    table = [row for row in rows(source, lines, separator) if not row[1][0].startswith(_NO_PHRASE)]
    named = [at for at, (_, row) in enumerate(table[:2]) if _NAMING & {*_columns(row[:1])}]
    table = _without_total(table[named[0] + 1 :] if named else table)
    wide = {number: row[1:] for number, row in table if any(row[1:])}
    boosts = {at for at, rest in wide.items() if _NUMBER.fullmatch(rest[0]) and not any(rest[1:])}
    # A few wide rows among narrow ones are phrases that were typed with a comma in them.
    typed = wide.keys() - boosts
    if typed and (boosts or 2 * len(typed) > len(table) or separator == "\t"):
        raise InputError(
            f"{source.place(min(typed))}: several columns, and no header says which holds the "
            "phrases; name that column `phrase` or `name` in the first line"
        )
    for number, row in table:
        cells = [lines[number - 1][1].strip()] if number in typed else row
        yield number, _filled(("phrase", "weight"), cells)


def _filled(columns: Sequence[str], cells: list[str]) -> _Cells:
    return [pair for pair in zip(columns, cells, strict=False) if pair[1] not in NULLS]


def _without_total(table: list[Row]) -> list[Row]:
    return table[:-1] if len(table) > 1 and is_total(table[-1][1]) else table


def _columns(headings: Sequence[str]) -> list[str]:
    """What each holds, or "". Of several that could hold the same, the likeliest does."""
    plain = [re.sub(r"[\W\d_]", "", heading.lower()) for heading in headings]
    plain = [one if one in _COLUMNS else one.removesuffix("s") for one in plain]
    columns = ["sounds_like" if _COLUMNS.get(one) == "sounds_like" else "" for one in plain]
    has_people = {"first", "last"} <= {*map(_COLUMNS.get, plain)}  # Outlook's has `Keywords` too
    for heading, column in _COLUMNS.items():
        if heading in plain and column not in columns and not (has_people and heading == "keyword"):
            columns[plain.index(heading)] = column
    return [one if one in _OF_A_PHRASE or "phrase" not in columns else "" for one in columns]


def _phrases(cells: _Cells) -> Iterator[str | Phrase]:
    named = {column: " ".join(cell.split()) for column, cell in cells}
    boost, text = _boost(named), named.get("phrase")
    spellings = {text: ""} if text else _names_of_contact(named)
    if "sounds_like" in named and spellings:
        said = (cell for column, cell in cells if column == "sounds_like")
        spellings[next(iter(spellings))] = ";".join(said)
    for text, several in spellings.items():
        limits.PHRASE_CHARACTERS.check(len(text))
        like = [one.strip() for one in _SEVERAL.split(several) if one.strip()] if several else []
        yield Phrase(text, boost, like or None) if like or boost is not None else text


def _names_of_contact(named: dict[str, str]) -> dict[str, str]:
    """Each name that it goes by, with how that sounds if the address book says."""
    first, last = named.get("first", ""), named.get("last", "")
    person = last + first if has_unspaced(first) and has_unspaced(last) else f"{first} {last}"
    nicknames = map(str.strip, _SEVERAL.split(named.get("nickname", "")))
    names = (named.get("name"), person.strip(), *nicknames, named.get("company"))
    sounds = ((first, named.get("first_sounds")), (last, named.get("last_sounds")))
    return {name: "" for name in names if name} | {name: it for name, it in sounds if name and it}


def _boost(named: dict[str, str]) -> float | None:
    if (cell := named.get("boost", named.get("weight"))) is None:
        return None
    number = cell.replace("−", "-").replace(",", ".").lstrip("'")
    if not _NUMBER.fullmatch(cell) or abs(boost := float(number)) > LARGEST:
        raise InputError(f"the boost {cell[:40]!r} is not a number")
    if "boost" not in named and abs(boost) > _USUAL_BOOST:
        raise InputError(
            f"{cell[:40]!r} is too large to be taken for a boost; "
            "name the columns in the first line, as in `name,phone` or `phrase,boost`"
        )
    return boost

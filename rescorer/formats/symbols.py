"""Kaldi's words.txt: `word id`, one to a line."""

from collections.abc import Mapping

from rescorer.errors import InputError
from rescorer.formats.source import Source
from rescorer.io.files import FilePath


def read_symbols(path: FilePath) -> dict[int, str]:
    source = Source(str(path))
    symbols = {}
    for number, line in source.lines():
        fields = line.split()
        if len(fields) == 2 and _is_id(fields[1]):
            symbols[int(fields[1])] = fields[0]
        elif fields:
            raise InputError(f"{source.place(number)}: expected a word and its number")
    return symbols


def words_of(tokens: list[str], symbols: Mapping[int, str] | None) -> list[str]:
    """Spell out word ids, of which 0 is no word. Tokens that are words already stay as they are."""
    if not all(_is_id(token) for token in tokens if token):
        numeral = next(filter(_is_id, tokens), None)
        if symbols and numeral and numeral not in symbols.values():
            raise InputError("word ids and spelled-out words are mixed")
        return tokens
    ids = [int(token or 0) for token in tokens]
    if symbols is None and any(ids):
        raise InputError("the words are numbers: give Kaldi's words.txt, as `symbols` or --symbols")
    table = symbols or {}
    if missing := [number for number in ids if number and number not in table]:
        raise InputError(f"word {missing[0]} is not in the symbol table")
    return [table[number] if number else "" for number in ids]


def _is_id(token: str) -> bool:
    return token.isdecimal() and len(token) < 11

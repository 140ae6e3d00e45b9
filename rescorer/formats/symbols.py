"""Kaldi's words.txt: `word id`, one to a line."""

from rescorer.errors import InputError
from rescorer.files import FilePath
from rescorer.formats.source import Source


def read_symbols(path: FilePath) -> dict[int, str]:
    source = Source(str(path))
    symbols = {}
    for number, line in source.lines():
        fields = line.split()
        if len(fields) == 2 and fields[1].isdecimal() and len(fields[1]) < 11:
            symbols[int(fields[1])] = fields[0]
        elif fields:
            raise InputError(f"{source.place(number)}: expected a word and its number")
    return symbols

"""Writing many lattices to one file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rescorer.errors import InputError
from rescorer.formats.lattices import read_lattice, write_lattice
from rescorer.formats.symbols import read_symbols
from rescorer.io.files import open_output
from rescorer.records import LatticeSource


@contextmanager
def open_archive(
    path: str, format: str, symbols_path: str | None, frame_shift: float | None
) -> Iterator[Callable[[LatticeSource, str], object]]:
    """Gives a function that adds a lattice under a key.

    A Kaldi archive has its symbol table beside it: the given one, with any new words added.
    """
    if path == "-":
        raise InputError("rescored lattices need a file of their own, not standard output")
    symbols = read_symbols(symbols_path) if symbols_path else {0: "<eps>"}
    word_ids = {word: number for number, word in symbols.items()}
    with open_output(path) as archive:
        yield lambda source, key: archive.write(
            write_lattice(read_lattice(source), format, key, word_ids, frame_shift)
        )
        if format == "kaldi":
            with open_output(f"{path}.words.txt") as table:
                table.writelines(f"{word} {number}\n" for word, number in word_ids.items())

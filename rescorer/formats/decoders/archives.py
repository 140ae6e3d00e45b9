"""Cutting a file of many lattices into one text for each, a block at a time."""

import codecs
from collections.abc import Callable, Iterator
from typing import IO

from rescorer import limits
from rescorer.errors import InputError, located
from rescorer.formats.source import Source

# Given text and where a lattice starts in it: where the next starts, if that is in sight.
FindNext = Callable[[bytes, int], int | None]

_BLOCK_BYTES = 4 << 20


def lattice_texts(
    source: Source, stream: IO[bytes], find_next: FindNext
) -> Iterator[tuple[str, str]]:
    """The place of each lattice's first line, and its text."""
    line = 1
    for text in _pieces(source, stream, find_next):
        lattice = text.lstrip()
        place = source.place(line + text.count(b"\n", 0, len(text) - len(lattice)))
        if b"\0" in lattice:
            raise InputError(f"{place}: it holds NUL bytes: it is binary, but no Kaldi lattice")
        try:
            if lattice:
                yield place, lattice.decode()
        except UnicodeDecodeError:
            raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from None
        line += text.count(b"\n")


def _pieces(source: Source, stream: IO[bytes], find_next: FindNext) -> Iterator[bytes]:
    pending = b""
    # Blocks grow with a long lattice, so that searching it afresh stays linear.
    while block := stream.read(max(_BLOCK_BYTES, len(pending))):
        pending = (pending + block + stream.readline(_BLOCK_BYTES)).removeprefix(codecs.BOM_UTF8)
        if b"\r" in pending:
            pending = pending.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        start = 0
        while end := find_next(pending, start):
            yield pending[start:end]
            start = end
        pending = pending[start:]
        with located(source):
            limits.LATTICE_BYTES.check(len(pending))
    yield pending

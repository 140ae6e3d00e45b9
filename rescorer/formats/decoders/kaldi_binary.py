"""Kaldi's binary archives of lattices, turned into the text that `lattice-copy` would write.

An entry is a key, a space and an OpenFst `VectorFst`: a header, then each state's final weight
and arcs. A compact lattice's weights end in a counted run of transition ids.
"""

import re
from collections.abc import Iterator
from math import inf
from struct import Struct
from typing import IO, Any

from rescorer import limits
from rescorer.errors import InputError, located
from rescorer.formats.source import Source

HEAD_BYTES = 1024  # enough to hold the first key

_MAGIC = b"\xd6\xfd\xb2\x7e"
_FIRST_ENTRY = re.compile(rb"\S++ " + _MAGIC)
_IS_COMPACT = {b"compactlattice44": True, b"lattice4": False}  # by the type of arc
_COUNT = Struct("<I")
_HEADER = Struct("<iiQqqq")  # version, flags, properties, start, states, arcs
_ARC_COUNT = Struct("<Q")
_WEIGHT = Struct("<ff")
_ARC = Struct("<iiffI")  # two labels, two costs; then the run's length, or else the target
_HAS_SYMBOLS = 3  # among the flags


def is_binary(head: bytes) -> bool:
    return _FIRST_ENTRY.match(head) is not None


def binary_lattices(source: Source, stream: IO[bytes]) -> Iterator[tuple[str, str]]:
    """The place of each lattice, and its text."""
    number = 0
    while True:
        number += 1
        place = f"{source}, lattice {number}"
        with located(place):
            if not (key := _key(stream)):
                return
            lines = _Entry(stream).lines()
        yield place, "".join([f"{key}\n", *lines])


def _key(stream: IO[bytes]) -> str:
    """Empty at the end of the archive."""
    key = b""
    while (byte := stream.read(1)) not in (b"", b" ") and len(key) < HEAD_BYTES:
        key += byte
    if (key.strip() or byte) and not (key.strip() and stream.read(len(_MAGIC)) == _MAGIC):
        raise InputError("expected a key and a binary lattice; is the archive damaged?")
    return key.strip().decode(errors="replace")


class _Entry:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._size = stream, 0

    def lines(self) -> list[str]:
        """The start state's come first, which is how text shows it."""
        kind, arc_type = (self._bytes(*self._values(_COUNT)) for _ in range(2))
        _, flags, _, start, states, _ = self._values(_HEADER)
        if kind != b"vector" or arc_type not in _IS_COMPACT or flags & _HAS_SYMBOLS:
            raise InputError("this is an FST, but not a Kaldi lattice")
        lines: list[str] = []
        for state in range(states):
            at = 0 if state == start else len(lines)
            lines[at:at] = self._state(state, _IS_COMPACT[arc_type], len(lines))
        return lines if start >= 0 else []

    def _state(self, state: int, is_compact: bool, earlier: int) -> list[str]:
        graph, acoustic = self._values(_WEIGHT)
        frames = self._frames(*self._values(_COUNT)) if is_compact else ""
        final = [f"{state} {graph:.7g},{acoustic:.7g}{frames}\n"] if graph < inf else []
        (count,) = self._values(_ARC_COUNT)
        limits.LINKS.check(earlier + count)
        arcs = []
        for _ in range(count):
            label, word, graph, acoustic, last = self._values(_ARC)
            if is_compact:
                frames, (target,) = self._frames(last), self._values(_COUNT)
                arcs.append(f"{state} {target} {word} {graph:.7g},{acoustic:.7g}{frames}\n")
            else:
                arcs.append(f"{state} {last} {label} {word} {graph:.7g},{acoustic:.7g}\n")
        return arcs + final

    def _frames(self, count: int) -> str:
        """Only their number is ever used, so each transition id is written as 1."""
        self._bytes(4 * count)
        return "," + ("1_" * count)[:-1]

    def _values(self, layout: Struct) -> tuple[Any, ...]:
        return layout.unpack(self._bytes(layout.size))

    def _bytes(self, count: int) -> bytes:
        self._size += count
        limits.LATTICE_BYTES.check(self._size)
        if len(found := self._stream.read(count)) < count:
            raise InputError("the archive is cut off")
        return found

"""Archives of Kaldi lattices. As text, each is a key, arcs, final states and an empty line."""

import io
import re
from collections.abc import Iterator
from typing import cast

from rescorer.formats.decoders.archives import lattice_texts
from rescorer.formats.decoders.common import Utterance, as_records, nothing_heard
from rescorer.formats.decoders.kaldi_binary import HEAD_BYTES, binary_lattices, is_binary
from rescorer.formats.source import Source
from rescorer.records import Record

_ARC = r"\d+[ \t]+[-+.\d]"  # or a final state with a weight
_NEXT_KEY = re.compile(rf"\n[ \t]*+\n(?=[ \t]*+(?!{_ARC})\S)".encode())
_KEYLESS = re.compile(_ARC)


def read(source: Source) -> Iterator[Record]:
    with source.open() as opened:
        stream = io.BufferedReader(cast(io.RawIOBase, opened))
        if is_binary(stream.peek(HEAD_BYTES)):
            lattices = binary_lattices(source, stream)
        else:
            lattices = lattice_texts(source, stream, _find_next)
        yield from as_records(source, _utterances(lattices))


def _utterances(lattices: Iterator[tuple[str, str]]) -> Iterator[Utterance]:
    for place, text in lattices:
        first_line, _, rest = text.partition("\n")
        key = None if _KEYLESS.match(first_line) else first_line.strip()
        if key and len(key.split()) == 1 and not rest.strip():
            yield place, {**nothing_heard("the decoder's lattice is empty"), "id": key}
        else:
            yield place, {"id": key, "lattice": {"format": "kaldi", "data": text}}


def _find_next(text: bytes, start: int) -> int | None:
    found = _NEXT_KEY.search(text, start)
    return found and found.end()

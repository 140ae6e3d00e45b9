"""Text archives of Kaldi lattices: a key, arcs and final states, then an empty line."""

import re
from collections.abc import Iterator

from rescorer.formats.decoders.archives import lattice_texts
from rescorer.formats.decoders.common import Utterance, as_records, nothing_heard
from rescorer.formats.source import Source
from rescorer.records import Record

_ARC = r"\d+[ \t]+[-+.\d]"  # or a final state with a weight
_NEXT_KEY = re.compile(rf"\n[ \t]*+\n(?=[ \t]*+(?!{_ARC})\S)".encode())
_KEYLESS = re.compile(_ARC)


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, text in lattice_texts(source, _find_next):
        first_line, _, rest = text.partition("\n")
        key = None if _KEYLESS.match(first_line) else first_line.strip()
        if key and len(key.split()) == 1 and not rest.strip():
            yield place, {**nothing_heard("the decoder's lattice is empty"), "id": key}
        else:
            yield place, {"id": key, "lattice": {"format": "kaldi", "data": text}}


def _find_next(text: bytes, start: int) -> int | None:
    found = _NEXT_KEY.search(text, start)
    return found and found.end()

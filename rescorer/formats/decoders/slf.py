"""Files of HTK SLF lattices: one in a file, or many end to end."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rescorer.errors import located
from rescorer.formats.decoders.archives import lattice_texts
from rescorer.formats.decoders.common import Utterance, as_records
from rescorer.formats.lattices.slf_header import BODY_LINE, read_header
from rescorer.formats.source import Source
from rescorer.records import Record

# A header field after nodes or links begins another lattice, with the comments just above it.
_NEXT_HEADER = re.compile(rb"\n(?![IJ]=)(?:[ \t]*+(?:#.*+)?\n){0,20}+[ \t]*+(?![IJSE]=)\w++=")
_FILE_ENDINGS = (".lat", ".slf", ".mfc", ".plp", ".wav")


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, text in lattice_texts(source, _find_next):
        with located(place):
            name = read_header(text.encode()).fields.get("U") or None
        if name and name.lower().endswith(_FILE_ENDINGS):  # HTK writes the audio's path here
            name = PurePosixPath(name).stem
        yield place, {"id": name, "lattice": {"format": "slf", "data": text}}


def _find_next(text: bytes, start: int) -> int | None:
    body = BODY_LINE.search(text, start)
    header = body and _NEXT_HEADER.search(text, body.start())
    return header.start() + 1 if header else None

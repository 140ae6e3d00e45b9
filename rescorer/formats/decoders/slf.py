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

_HEADER_LINE = re.compile(rb"\n(?![IJ]=)[ \t]*+(?![IJSE]=)\w++=")
_FILE_ENDINGS = (".lat", ".slf", ".mfc", ".plp", ".wav")


def read(source: Source) -> Iterator[Record]:
    with source.open() as stream:
        yield from as_records(source, _utterances(lattice_texts(source, stream, _find_next)))


def _utterances(lattices: Iterator[tuple[str, str]]) -> Iterator[Utterance]:
    for place, text in lattices:
        with located(place):
            name = read_header(text.encode()).fields.get("U") or None
        if name and name.lower().endswith(_FILE_ENDINGS):  # HTK writes the audio's path here
            name = PurePosixPath(name).stem
        yield place, {"id": name, "lattice": {"format": "slf", "data": text}}


def _find_next(text: bytes, start: int) -> int | None:
    """A header field after nodes or links begins another lattice, with the comments above it."""
    body = BODY_LINE.search(text, start)
    if not body or not (header := _HEADER_LINE.search(text, body.start())):
        return None
    end = header.start()
    while text[(above := text.rfind(b"\n", 0, end)) + 1 : end].strip()[:1] in (b"", b"#"):
        end = above
    return end + 1

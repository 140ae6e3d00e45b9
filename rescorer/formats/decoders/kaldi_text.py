"""One transcript for each utterance, as Kaldi writes them: `id words`."""

from collections.abc import Iterator

from rescorer.formats.decoders.common import as_records
from rescorer.formats.source import Source
from rescorer.records import Record


def read(source: Source) -> Iterator[Record]:
    lines = source.keyed_lines()
    return as_records(
        source, ((place, {"id": key, "hypotheses": [{"text": text}]}) for place, key, text in lines)
    )

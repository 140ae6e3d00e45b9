"""One transcript for each utterance, as sclite takes them: `words (id)`."""

from collections.abc import Iterator

from rescorer.formats.layouts import read_as
from rescorer.formats.source import Source
from rescorer.records import Hypothesis, Record


def read(source: Source) -> Iterator[Record]:
    for line in read_as("trn", source, source.lines()):
        yield Record(line.id, [Hypothesis(line.text or "")], read_from=line.read_from)

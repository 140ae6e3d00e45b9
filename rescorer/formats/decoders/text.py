"""A transcript as plain text. Each line with words is a record."""

import re
from collections.abc import Iterator

from rescorer.formats.decoders.common import Utterance, as_records
from rescorer.formats.decoders.labels import label_pattern, looking_ahead, speaker_in
from rescorer.formats.decoders.turns import utterance
from rescorer.formats.passages import Passage
from rescorer.formats.source import Source
from rescorer.records import Record

# `[01:30]`, or a span as Whisper prints it.
_TIMES = r"\[(?:(\d{1,6}):)?(\d{1,6}):(\d\d(?:\.\d{1,9})?)(?: --> [\d:.]++)?\]"


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    first, lines = looking_ahead(source, source.lines(verbatim=True))
    labels = re.compile(label_pattern(line for _, line in first))
    markup = re.compile(rf"{_TIMES}|{labels.pattern}|\ufeff")
    heading = None  # the speaker that a line of its own has named
    for number, line in lines:
        if line.isspace() and not source.trace:
            continue
        passage = Passage("", line, markup)
        if source.trace:
            source.trace.passages.append(passage)
        speaker = speaker_in(line, labels) or heading
        if text := passage.text:
            yield source.place(number), utterance(text, [], _start(line), speaker=speaker)
        else:
            heading = speaker


def _start(line: str) -> float | None:
    if not (times := re.search(_TIMES, line)):
        return None
    hours, minutes, seconds = map(float, times.groups("0"))
    return round(3600 * hours + 60 * minutes + seconds, 6)

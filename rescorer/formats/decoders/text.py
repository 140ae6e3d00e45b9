"""A transcript as plain text. Each line with words is a record."""

import re
from collections.abc import Iterator

from rescorer.formats.decoders.common import Utterance, as_records
from rescorer.formats.decoders.turns import utterance
from rescorer.formats.passages import Passage
from rescorer.formats.source import Source
from rescorer.records import Record

# As WhisperX, whisper.cpp and Deepgram write them.
SPEAKER_LABEL = r"[\[(]((?i:speaker)[ _][\w?]{1,20})[\])]:?"
# `[01:30]`, or a span as Whisper prints it.
_TIMES = r"\[(?:(\d{1,6}):)?(\d{1,6}):(\d\d(?:\.\d{1,9})?)(?: --> [\d:.]++)?\]"
_MARKUP = re.compile(rf"{_TIMES}|{SPEAKER_LABEL}|\ufeff")


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def speaker_in(line: str) -> str | None:
    label = re.search(SPEAKER_LABEL, line)
    return label[1] if label and not label[1].endswith("?") else None


def _utterances(source: Source) -> Iterator[Utterance]:
    for number, line in source.lines(verbatim=True):
        if line.isspace() and not source.trace:
            continue
        passage = Passage("", line, _MARKUP)
        if source.trace:
            source.trace.passages.append(passage)
        if text := passage.text:
            start = None
            if times := re.search(_TIMES, line):
                hours, minutes, seconds = map(float, times.groups("0"))
                start = round(3600 * hours + 60 * minutes + seconds, 6)
            yield source.place(number), utterance(text, [], start, speaker=speaker_in(line))

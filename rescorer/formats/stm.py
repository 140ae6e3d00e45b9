"""NIST STM: `recording channel speaker start end words`, a segment to a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.formats.ctm import content
from rescorer.formats.source import Lines, Source
from rescorer.records import Record

_LINE = re.compile(
    r"\s*(\S+)\s+(\S+)\s+(\S+)\s+(\d{1,9}(?:\.\d*)?|\.\d+)\s+(\d{1,9}(?:\.\d*)?|\.\d+)(?!\S)"
    r"\s*(?:<[^\s>]*>(?!\S))?(.*)"
)
_IGNORED = re.compile("ignore_?time_?segment_?in_?scoring", re.IGNORECASE)


class Segment(NamedTuple):
    recording: str
    channel: str
    start: float
    end: float
    id: str
    speaker: str
    text: str | None  # None for a span that is not scored


def fits(line: str) -> bool:
    found = _LINE.match(line)
    return found is not None and "." in found[4] + found[5]


def read(source: Source, lines: Lines) -> Iterator[Record]:
    """Each recording is a conversation."""
    for one in segments(source, lines):
        if one.text is not None:
            yield Record(
                one.id,
                text=one.text,
                conversation=one.recording,
                speaker=one.speaker,
                offset=one.start,
            )


def segments(source: Source, lines: Lines) -> list[Segment]:
    """By recording, and then in the order in which they start."""
    recordings: dict[str, dict[tuple[str, ...], Segment]] = {}
    for number, line in content(lines):
        found = _LINE.match(line)
        if not found:
            raise InputError(
                f"{source.place(number)}: expected STM, "
                "`recording channel speaker start end words`, with times such as 1.25"
            )
        recording, channel, speaker, start, end, text = found.groups()
        seen = recordings.setdefault(recording.lower(), {})
        if float(end) < float(start):
            raise InputError(f"{source.place(number)}: the segment ends before it starts")
        if found.groups() in seen:
            raise InputError(f"{source.place(number)}: this segment is repeated")
        scored = None if _IGNORED.search(text) else text.strip()
        name = f"{recording}-{channel}-{start}"
        seen[found.groups()] = Segment(
            recording, channel, float(start), float(end), name, speaker, scored
        )
    return [
        segment
        for seen in recordings.values()
        for segment in sorted(seen.values(), key=lambda one: one.start)
    ]

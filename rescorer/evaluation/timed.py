"""NIST's timed transcripts: STM segments, CTM words, and sclite's way of matching the two."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError
from rescorer.formats import ctm
from rescorer.formats.source import Lines, Source

Channel = tuple[str, str]  # a recording and one of its channels, in lower case

STM_LINE = re.compile(
    r"\s*(\S+)\s+(\S+)\s+(\S+)\s+(\d{1,9}(?:\.\d*)?|\.\d+)\s+(\d{1,9}(?:\.\d*)?|\.\d+)(?!\S)"
    r"\s*(?:<[^\s>]*>(?!\S))?(.*)"
)
CTM_MARK = re.compile(r"\s*(\S+)\s+(\S+)\s+\S+\s+\S+\s+<(alt|alt_begin|alt_end)>", re.IGNORECASE)
_MARKUP = {"alt_begin": "{", "alt": "/", "alt_end": "}"}
_IGNORED = "ignore_time_segment_in_scoring"


class Segment(NamedTuple):
    start: float
    end: float
    id: str
    speaker: str
    text: str | None  # None for a span that is not scored


class Timed(NamedTuple):
    """A word, or a whole alternation, which goes to one segment as a unit."""

    start: float
    middle: float
    text: str


def read_stm(source: Source, lines: Lines) -> dict[Channel, list[Segment]]:
    channels: dict[Channel, list[Segment]] = {}
    seen: set[tuple[str, ...]] = set()
    for number, line in _content(lines):
        found = STM_LINE.match(line)
        if not found:
            raise InputError(
                f"{source.place(number)}: expected STM, "
                "`recording channel speaker start end words`, with times such as 1.25"
            )
        recording, channel, speaker, start, end, text = found.groups()
        if float(end) < float(start):
            raise InputError(f"{source.place(number)}: the segment ends before it starts")
        if found.groups() in seen:
            raise InputError(f"{source.place(number)}: this segment is repeated")
        seen.add(found.groups())
        scored = None if _IGNORED in text.lower() else text.strip()
        segment = Segment(
            float(start), float(end), f"{recording}-{channel}-{start}", speaker, scored
        )
        channels.setdefault((recording.lower(), channel.lower()), []).append(segment)
    return {key: sorted(segments, key=lambda one: one.start) for key, segments in channels.items()}


def read_ctm(source: Source, lines: Lines) -> dict[Channel, list[Timed]]:
    channels: dict[Channel, list[Timed]] = {}
    pending: list[Timed] = []
    depth = number = 0
    for number, line in _content(lines):
        if found := CTM_MARK.match(line):
            mark = _MARKUP[found[3].lower()]
            if not depth and mark != "{":
                raise InputError(f"{source.place(number)}: <{found[3]}> follows no <ALT_BEGIN>")
            depth += (mark == "{") - (mark == "}")
            pending.append(Timed(np.inf, 0.0, mark))
        elif found := ctm.LINE.match(line):
            start = float(found[3])
            pending.append(Timed(start, start + float(found[4]) / 2, found[5]))
        else:
            raise InputError(
                f"{source.place(number)}: expected CTM, `recording channel start duration word`, "
                "with times such as 1.25"
            )
        if not depth:
            starts, middles, words = zip(*pending, strict=True)
            unit = Timed(min(starts), max(middles), " ".join(words))
            channels.setdefault((found[1].lower(), found[2].lower()), []).append(unit)
            pending = []
    if depth:
        raise InputError(f"{source.place(number)}: the file ends before an <ALT_END>")
    return {key: sorted(words, key=lambda one: one.start) for key, words in channels.items()}


def share_out(words: list[Timed], segments: list[Segment]) -> Iterator[str]:
    """Each segment's words: those left whose midpoint is before its end. The last takes all."""
    taken = 0
    for place, segment in enumerate(segments, 1):
        first = taken
        end = np.inf if place == len(segments) else float(np.float32(segment.end))  # as sclite
        while taken < len(words) and words[taken].middle < end:
            taken += 1
        yield " ".join(word.text for word in words[first:taken])


def _content(lines: Lines) -> Lines:
    return (
        (number, line)
        for number, line in lines
        if line.strip() and not line.lstrip().startswith(ctm.COMMENT)
    )

"""NIST CTM: `recording channel start duration word [confidence]`, a word to a line."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from operator import attrgetter
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.formats.source import Lines, Source
from rescorer.records import Record, Word

COMMENT = ";;"
_SECONDS = r"(?:\d{1,9}(?:\.\d*)?(?:e-\d+)?|\.\d+)"
_CONFIDENCE = r"(?:\s+(0?\.\d+|[01](?:\.0*)?)(?!\S))?"
# A duration may be negative, as sclite allows.
_LINE = re.compile(
    rf"\s*(\S+)\s+(\S+)\s+({_SECONDS})\s+(-?{_SECONDS})\s+(\S+){_CONFIDENCE}", re.IGNORECASE
)
_MARK = re.compile(r"\s*(\S+)\s+(\S+)\s+\S+\s+\S+\s+<(alt|alt_begin|alt_end)>", re.IGNORECASE)
_MARKUP = {"alt_begin": "{", "alt": "/", "alt_end": "}"}
_LONGEST_UTTERANCE_SECONDS = 60.0
_UTTERANCE_PAUSE_SECONDS = 0.5
_START = attrgetter("start")


class Timed(NamedTuple):
    """A word, or a whole alternation, `{ a / b }`, which has the middle of its latest word."""

    recording: str
    channel: str
    start: float
    middle: float
    end: float
    text: str
    confidence: float | None = None


def fits(line: str) -> bool:
    found = _LINE.match(line)
    return bool("." in found[3] + found[4] if found else _MARK.match(line))


def content(lines: Lines) -> Lines:
    """Without comments and empty lines, which NIST's formats all allow."""
    return (
        (number, line)
        for number, line in lines
        if line.strip() and not line.lstrip().startswith(COMMENT)
    )


def timed_words(source: Source, lines: Lines) -> Iterator[Timed]:
    pending: list[Timed] = []
    depth = number = 0
    for number, line in content(lines):
        if "<" in line and (found := _MARK.match(line)):
            mark = _MARKUP[found[3].lower()]
            if not depth and mark != "{":
                raise InputError(f"{source.place(number)}: <{found[3]}> follows no <ALT_BEGIN>")
            depth += (mark == "{") - (mark == "}")
            if mark != "{" and pending[-1].text in ("{", "/", "@ /"):  # a branch with no word
                mark = f"@ {mark}"
            pending.append(Timed(found[1], found[2], inf, 0.0, 0.0, mark))
        elif found := _LINE.match(line):
            start, length = float(found[3]), float(found[4])
            times = start, start + length / 2, start + max(length, 0)
            confidence = float(found[6]) if found[6] else None
            pending.append(Timed(found[1], found[2], *times, found[5], confidence))
        else:
            raise InputError(
                f"{source.place(number)}: expected CTM, `recording channel start duration word`, "
                "with times such as 1.25"
            )
        if not depth:
            yield _joined(pending) if len(pending) > 1 else pending[0]
            pending = []
    if depth:
        raise InputError(f"{source.place(number)}: the file ends before an <ALT_END>")


def _joined(alternation: list[Timed]) -> Timed:
    recordings, channels, starts, middles, ends, words, _ = zip(*alternation, strict=True)
    return Timed(
        recordings[-1], channels[-1], min(starts), max(middles), max(ends), " ".join(words)
    )


def plain_words(source: Source, lines: Lines) -> Iterator[Timed]:
    for word in timed_words(source, lines):
        if word.text.startswith("{ "):
            raise InputError(f"{source}: it holds alternations, which only `rescorer wer` reads")
        yield word


def read(source: Source, lines: Lines, split_long: bool) -> Iterator[Record]:
    """A record for each recording. With `split_long`, a long one becomes a conversation."""
    recordings: dict[str, list[Timed]] = {}
    for word in plain_words(source, lines):
        recordings.setdefault(word.recording, []).append(word)
    for name, words in recordings.items():
        words.sort(key=_START)
        is_long = words[-1].end - words[0].start > _LONGEST_UTTERANCE_SECONDS
        if split_long and (is_long or len({word.channel for word in words}) > 1):
            yield from _conversation(name, words)
        else:
            yield Record(id=name, words=_counted_from(0.0, words))


def _conversation(name: str, words: list[Timed]) -> Iterator[Record]:
    words = sorted(words, key=attrgetter("channel"))
    turns = [words[:1]]
    for before, word in pairwise(words):
        if word.channel != before.channel or word.start - before.end >= _UTTERANCE_PAUSE_SECONDS:
            turns.append([])
        turns[-1].append(word)
    for number, turn in enumerate(sorted(turns, key=lambda turn: turn[0].start), 1):
        yield Record(
            id=f"{name}-{number}",
            words=_counted_from(turn[0].start, turn),
            conversation=name,
            speaker=f"{name}-{turn[0].channel}",
            offset=turn[0].start,
        )


def _counted_from(zero: float, words: list[Timed]) -> list[Word]:
    return [Word(one.text, round(one.start - zero, 6), round(one.end - zero, 6)) for one in words]

"""NIST CTM: `recording channel start duration word [confidence]`, a word to a line."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rescorer.errors import InputError
from rescorer.formats.source import Lines, Source
from rescorer.records import Record, Word

_SECONDS = r"(\d{1,9}(?:\.\d*)?(?:e-\d+)?|\.\d+)"
LINE = re.compile(rf"\s*(\S+)\s+(\S+)\s+{_SECONDS}\s+{_SECONDS}\s+(\S+)", re.IGNORECASE)
COMMENT = ";;"

_LONGEST_UTTERANCE_SECONDS = 60.0
_UTTERANCE_PAUSE_SECONDS = 0.5

Channels = dict[str, list[Word]]


def read(source: Source, lines: Lines, split_long: bool) -> Iterator[Record]:
    """A record for each recording. With `split_long`, a long one becomes a conversation."""
    for name, channels in _recordings(source, lines).items():
        words = sorted((word for spoken in channels.values() for word in spoken), key=_start)
        is_long = _end(words[-1]) - _start(words[0]) > _LONGEST_UTTERANCE_SECONDS
        if split_long and (is_long or len(channels) > 1):
            yield from _conversation(name, channels)
        else:
            yield Record(id=name, words=words)


def _recordings(source: Source, lines: Lines) -> dict[str, Channels]:
    recordings: dict[str, Channels] = {}
    for number, line in lines:
        if found := LINE.match(line):
            name, channel, start, duration, word = found.groups()
            if not name.startswith(COMMENT):
                end = float(start) + float(duration)
                timed = Word(word, round(float(start), 6), round(end, 6))
                recordings.setdefault(name, {}).setdefault(channel, []).append(timed)
        elif line.strip() and not line.lstrip().startswith(COMMENT):
            raise InputError(
                f"{source.place(number)}: expected CTM, `recording channel start duration word`, "
                "with times such as 1.25"
            )
    return recordings


def _conversation(name: str, channels: Channels) -> list[Record]:
    turns = [(turn, channel) for channel, words in channels.items() for turn in _turns(words)]
    turns.sort(key=lambda pair: _start(pair[0][0]))
    return [
        Record(
            id=f"{name}-{number}",
            words=_from_zero(turn),
            conversation=name,
            speaker=f"{name}-{channel}",
            offset=_start(turn[0]),
        )
        for number, (turn, channel) in enumerate(turns, 1)
    ]


def _turns(words: list[Word]) -> list[list[Word]]:
    words = sorted(words, key=_start)
    turns = [[words[0]]]
    for before, word in pairwise(words):
        if _start(word) - _end(before) >= _UTTERANCE_PAUSE_SECONDS:
            turns.append([])
        turns[-1].append(word)
    return turns


def _from_zero(words: list[Word]) -> list[Word]:
    zero = _start(words[0])
    return [
        Word(one.word, round(_start(one) - zero, 6), round(_end(one) - zero, 6)) for one in words
    ]


def _start(word: Word) -> float:
    return word.start or 0.0


def _end(word: Word) -> float:
    return word.end or 0.0

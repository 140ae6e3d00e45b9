"""What is not speech in a written transcript: who speaks, and when."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from rescorer.formats.source import Source

Item = TypeVar("Item")

_CLOCK = r"\d{1,6}:\d\d(?::\d\d)?(?:\.\d{1,9})?"
_NAME = r"[^\W\d_][\w.'’-]{0,30}+(?:[ \xa0][\w.'’()-]{1,30}+){0,3}"
_START = r"(?:^\ufeff?|(?<=\d\] ))"  # of a line, or after its time
_COLON = r"(?::(?=\s)|：)"
# Each has the speaker as its only group.
_LABELS = (
    r"[\[(]((?i:speaker)[ _][\w?]{1,20})[\])]:?",  # WhisperX, whisper.cpp and Deepgram
    rf"{_START}((?i:speaker)[ _]\w{{1,3}}){_COLON}",
    rf"{_START}({_NAME})(?:\t|  ++){_CLOCK}(?=\s*+$)",  # a heading: `Ann Lee  0:03`
    rf"{_START}({_NAME}) \({_CLOCK}\):",
)
_NAME_LABEL = rf"{_START}({_NAME}){_COLON}"
_LINES_TO_TELL = 20


def label_pattern(first_lines: Iterable[str]) -> str:
    """`Ann Lee: ` could be speech, so it is a label only where most lines begin with one."""
    named = [bool(re.search(_NAME_LABEL, line)) for line in first_lines if line.strip()]
    has_names = 2 * sum(named) > len(named) > 1
    return "|".join([*_LABELS, _NAME_LABEL] if has_names else _LABELS)


def looking_ahead(source: Source, items: Iterator[Item]) -> tuple[list[Item], Iterator[Item]]:
    """The first few items, and then all. None are awaited from a pipe, which may be live."""
    first = list(islice(items, _LINES_TO_TELL if source.is_stored else 0))
    return first, chain(first, items)


def speaker_in(line: str, labels: re.Pattern[str]) -> str | None:
    found = labels.search(line)
    name = next(filter(None, found.groups())) if found else None
    return None if name is None or name.endswith("?") else " ".join(name.split())

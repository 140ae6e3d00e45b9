"""SRT and WebVTT. Each cue with words is a record, which begins when the cue does."""

import re
from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Utterance, as_records
from rescorer.formats.decoders.labels import label_pattern, looking_ahead, speaker_in
from rescorer.formats.decoders.turns import utterance
from rescorer.formats.passages import Passage
from rescorer.formats.source import Source
from rescorer.records import Record

_TIME = r"(?:(\d{1,6}):)?(\d{1,6}):(\d\d?)(?:[.,](\d{1,9}))?"
_TIMES = re.compile(rf"[\s\ufeff]*+{_TIME}\s*+-->\s*+{_TIME}(?!\S)")
_LIKE_TIMES = re.compile(r"[\s\ufeff]*+-?\d[\d:.,\s]*+(-+>|[–—]>|→)")
_TAGS = r"<rt>[^<>]*+|</?[a-zA-Z][^<>\n]*+>|<[\d:.]++>|\{\\[^{}\n]*+\}"  # `<rt>` gives a reading
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>\n]++)>")
_NOT_A_CUE = re.compile(r"[\ufeff]?(NOTE|STYLE|REGION|WEBVTT)(\s|$)")


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    first, blocks = looking_ahead(source, _blocks(source))
    labels = re.compile(label_pattern("".join(lines[:1]) for _, times, lines, _ in first if times))
    markup = re.compile(rf"{_TAGS}|{labels.pattern}|\ufeff")
    before, is_vtt = "", False
    for number, times, lines, is_last in blocks:
        if times is None:
            before = "".join(lines)
            is_vtt = before.lstrip("\ufeff \t\r\n").startswith("WEBVTT")
            if is_last and not is_vtt and before.strip("\ufeff \t\r\n"):
                raise InputError(
                    f"{source}: no subtitles: no line such as `00:01.000 --> 00:02.500`"
                )
        else:
            end = _end_of_words(lines, is_vtt, is_last)
            passage = Passage(before + times.string, "".join(lines[:end]), markup, is_vtt)
            before = "".join(lines[end:])
            if source.trace:
                source.trace.passages.append(passage)
            if text := passage.text:
                voice = _VOICE.search(passage.body)
                speaker = voice[1].strip() if voice else speaker_in(passage.body, labels)
                yield source.place(number), utterance(text, [], _start(times), speaker=speaker)
    if source.trace:
        source.trace.passages.append(Passage(before, "", markup))


def _blocks(source: Source) -> Iterator[tuple[int, re.Match[str] | None, list[str], bool]]:
    """Each line of times, with its number, the lines up to the next, and whether it is the last.

    The first block is what stands above them all.
    """
    first, times = 1, None
    lines: list[str] = []
    for number, line in source.lines(verbatim=True):
        if ">" in line and (found := _TIMES.match(line)):
            yield first, times, lines, False
            first, times, lines = number, found, []
        elif _LIKE_TIMES.match(line) and line.count(":") > 1:
            raise InputError(
                f"{source.place(number)}: expected times such as `00:00:01,000 --> 00:00:02,500`"
            )
        else:
            lines.append(line)
    yield first, times, lines, True


def _end_of_words(lines: list[str], is_vtt: bool, is_last: bool) -> int:
    """How many of a block's lines are its cue's, and not a comment or the next cue's name."""
    filled = [at for at, line in enumerate(lines) if not line.isspace()]
    apart = {at for at in filled if at and not lines[at - 1].strip("\r\n")}
    if filled and not is_last:
        last = filled[-1]
        touches_next = last == len(lines) - 1
        is_number = lines[last].strip().lstrip("\ufeff").isdecimal()
        if (is_number and (touches_next or len(filled) > 1)) or (
            is_vtt and touches_next and last in apart
        ):
            filled.pop()
    comments = (at for at in filled if is_vtt and at in apart and _NOT_A_CUE.match(lines[at]))
    return next(comments, filled[-1] + 1 if filled else 0)


def _start(times: re.Match[str]) -> float:
    hours, minutes, seconds, fraction = times.groups("0")[:4]
    return float(f"{3600 * int(hours) + 60 * int(minutes) + int(seconds)}.{fraction}")

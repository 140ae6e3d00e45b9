"""The JSON of whisper.cpp: segments from `-oj`, and their tokens too from `-ojf`."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from rescorer.formats.decoders.common import Fields, Utterance, as_records, documents
from rescorer.formats.decoders.turns import timed_word, turns, utterance
from rescorer.formats.source import Source
from rescorer.records import Name, Record

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")
_HALF_A_LETTER = "\ufffd"  # a token may end inside a letter, and is written byte for byte


class _Milliseconds(Struct):
    start: float = field(name="from")
    end: float = field(name="to")


class _Token(Struct):
    text: str
    offsets: _Milliseconds | None = None
    p: float | None = None


class _Segment(_Token):
    tokens: list[_Token] = []
    speaker: Name | None = None


class _Settings(Struct):
    language: str | None = None
    translate: bool = False


class _Transcript(Struct):
    transcription: list[_Segment]
    params: _Settings = field(default_factory=_Settings)
    result: _Settings = field(default_factory=_Settings)


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, transcript in documents(source, _Transcript, source.lines(errors="replace")):
        language = "en" if transcript.params.translate else transcript.result.language
        for number, fields in enumerate(_records(transcript.transcription), 1):
            if _HALF_A_LETTER in fields["hypotheses"][0]["text"]:
                fields["warnings"] = ["a segment's text is not all UTF-8, so letters were lost"]
            yield f"{place}, segment {number}", {**fields, "language": language}


def _records(segments: list[_Segment]) -> list[Fields]:
    text = "".join(segment.text for segment in segments)
    is_spaced = " " in text.strip()
    if not segments or (is_spaced and all(len(one.text.split()) <= 1 for one in segments)):
        # `--max-len 1`, the usual way to get word times, makes a segment of each token.
        groups = _by_word(segments)
        speakers = [getattr(group[0], "speaker", None) for group in groups]
        pieces = [[it for one in group for it in _spoken_tokens(one) or [one]] for group in groups]
        return turns(text, _words(text, pieces), [_known(one) for one in speakers])
    return [
        utterance(
            segment.text,
            _words(segment.text, _by_word(segment.tokens)),
            segment.offsets.start / 1000 if segment.offsets else None,
            speaker=_known(segment.speaker),
        )
        for segment in segments
    ]


def _spoken_tokens(segment: _Token) -> list[_Token]:
    return [one for one in getattr(segment, "tokens", ()) if not _SPECIAL_TOKEN.fullmatch(one.text)]


def _by_word(tokens: Sequence[_Token]) -> list[list[_Token]]:
    """A token that begins with a space begins a word."""
    groups: list[list[_Token]] = []
    for token in tokens:
        if token.text and not _SPECIAL_TOKEN.fullmatch(token.text):
            if token.text[0] == " " or not groups:
                groups.append([])
            groups[-1].append(token)
    return [group for group in groups if any(token.text.strip() for token in group)]


def _words(text: str, groups: list[list[_Token]]) -> list[Fields]:
    """Spelled as in `text`. As in Whisper, a word's confidence is the mean of its tokens'."""
    spellings = text.split()
    if len(spellings) != len(groups):
        spellings = ["".join(token.text for token in group) for group in groups]
    words = []
    for spelling, group in zip(spellings, groups, strict=True):
        said = [token for token in group if any(map(str.isalnum, token.text))] or group
        first, last = said[0].offsets, said[-1].offsets
        start, end = (first.start / 1000, last.end / 1000) if first and last else (None, None)
        known = [token.p for token in said if token.p is not None]
        words.append(timed_word(spelling, start, end, sum(known) / len(known) if known else None))
    return words


def _known(speaker: Name | None) -> Name | None:
    return None if speaker == "?" else speaker

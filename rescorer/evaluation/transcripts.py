"""A file of references or of hypotheses, in whichever layout it has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rescorer.engine.first_pass import decoder_order
from rescorer.errors import InputError, located
from rescorer.formats import ctm, jsonl, read_body, read_records
from rescorer.formats.detection import detected, files_to_read
from rescorer.formats.layouts import HEAD_LINES, LAYOUTS, evident_layout, read_as
from rescorer.formats.source import Source
from rescorer.io.files import FilePath
from rescorer.records import Record, parse_json

FOLDER, WHOLE = "folder", "whole"
DESCRIPTIONS = LAYOUTS | {FOLDER: "a transcript to a file", WHOLE: "one whole transcript"}

_ENDINGS = re.compile(r"(\.(wav|flac|mp3|mp4|m4a|ogg|opus|webm))?\.[a-z]\w{1,4}(\.gz)?$", re.I)
_OF_RECOGNIZERS = ("json", "srt", "vtt")
_WITH_LAYOUTS = ("jsonl", "ctm", "stm", "trn", "csv", "tsv", *_OF_RECOGNIZERS)


class Utterance(NamedTuple):
    id: str | None
    text: str
    speaker: str | None
    place: str


@dataclass
class Transcripts:
    source: Source
    lines: list[tuple[int, str]]
    layout: str | None  # None while it could be either plain lines or Kaldi text

    @staticmethod
    def open(path: FilePath, layout: str | None = None) -> "Transcripts":
        source = Source(str(path))
        if source.path and source.path.is_dir():
            return Transcripts(source, [], FOLDER)
        if layout is None and source.ending in _OF_RECOGNIZERS:
            with detected(source) as (source, format):
                if format not in (None, "jsonl", "vosk"):
                    return Transcripts(source, [], WHOLE)
        lines = list(source.lines())
        head = list(islice(((at, line) for at, line in lines if line.strip()), HEAD_LINES))
        return Transcripts(source, lines, layout or evident_layout(source, head))

    def first_words(self) -> list[str]:
        return [line.split(maxsplit=1)[0].casefold() for _, line in self.lines if line.strip()]

    def utterances(self, of_hypotheses: bool) -> list[Utterance]:
        if self.layout == FOLDER:
            return list(self._files(of_hypotheses))
        if self.layout == WHOLE:
            return [_utterance(one, _heard(one) or "") for one in read_records(self.source.name)]
        if self.layout == "plain":
            return [Utterance(None, line.strip(), None, "") for _, line in self.lines]
        if self.layout == "ctm":
            return self._recordings()
        if self.layout == "jsonl":
            return self._json(of_hypotheses)
        records = read_as(self.layout or "kaldi", self.source, self.lines)
        return [_utterance(record, record.reference) for record in records]

    def whole_text(self, of_hypotheses: bool) -> str:
        """Without the times and speakers' names that plain lines may have."""
        self.layout = self.layout or "plain"
        if self.layout == "plain":
            records = read_body("".join(line for _, line in self.lines).encode(), "text")
            return " ".join(one.text for record in records for one in record.hypotheses or ())
        return " ".join(one.text for one in self.utterances(of_hypotheses) if one.text)

    def _files(self, of_hypotheses: bool) -> Iterator[Utterance]:
        """Each is named by its path in the folder, without endings."""
        for file in files_to_read(self.source, "text"):
            name = _ENDINGS.sub("", Path(file.name).relative_to(self.source.name).as_posix())
            opened = Transcripts.open(file.name, None if file.ending in _WITH_LAYOUTS else "plain")
            yield Utterance(name, opened.whole_text(of_hypotheses), None, file.name)

    def _recordings(self) -> list[Utterance]:
        recordings: dict[str, list[ctm.Timed]] = {}
        for word in ctm.timed_words(self.source, self.lines):
            recordings.setdefault(word.recording.lower(), []).append(word)
        for words in recordings.values():
            words.sort(key=lambda word: word.start)
        return [
            Utterance(name, " ".join(word.text for word in words), None, str(self.source))
            for name, words in recordings.items()
        ]

    def _json(self, of_hypotheses: bool) -> list[Utterance]:
        found = []
        for place, text in self.source.json_texts(self.lines):
            with located(place):
                value = parse_json(text)
            for fields in value if isinstance(value, list) else [value]:
                if isinstance(fields, dict) and "context_used" in fields:  # one of our results
                    fields = {name: fields.get(name) for name in ("id", "text")}
                record = jsonl.read_record(fields, place, None)
                found.append(
                    _utterance(record, _heard(record) if of_hypotheses else record.reference)
                )
        return found


def _heard(record: Record) -> str | None:
    """In a decoder's record `text` is the reference, which must not be scored against itself."""
    if record.lattice:
        raise InputError(f"{record.read_from}: this is a lattice; `rescorer eval` scores those")
    if record.hypotheses:
        with located(record.read_from):
            return decoder_order(record)[0]
    return record.reference


def _utterance(record: Record, text: str | None) -> Utterance:
    if text is None:
        raise InputError(f"{record.read_from}: there is no `text`")
    name, speaker = (None if one is None else str(one) for one in (record.id, record.speaker))
    return Utterance(name, text, speaker, record.read_from or "")

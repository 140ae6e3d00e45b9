"""A file of references or of hypotheses, in whichever layout it has."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rescorer.engine.first_pass import decoder_order
from rescorer.errors import InputError, located
from rescorer.formats import ctm, jsonl
from rescorer.formats.layouts import HEAD_LINES, evident_layout, read_as
from rescorer.formats.source import Source
from rescorer.io.files import FilePath
from rescorer.records import Record, parse_json

FOLDER = "folder"

_ENDING = re.compile(r"\.[a-z]\w{1,4}(\.gz)?$", re.IGNORECASE)
_MEDIA = re.compile(r"\.(wav|flac|mp3|mp4|m4a|ogg|opus|sph|webm)$", re.IGNORECASE)
_LAYOUT_BY_ENDING = {
    "json": "jsonl",
    **{name: name for name in ("jsonl", "ctm", "stm", "trn", "csv")},
}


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
        lines = list(source.lines())
        head = list(islice(((at, line) for at, line in lines if line.strip()), HEAD_LINES))
        return Transcripts(source, lines, layout or evident_layout(source, head))

    def first_words(self) -> list[str]:
        return [line.split(maxsplit=1)[0].casefold() for _, line in self.lines if line.strip()]

    def utterances(self, of_hypotheses: bool) -> list[Utterance]:
        if self.layout == FOLDER:
            return self._files(of_hypotheses)
        if self.layout == "plain":
            return [Utterance(None, line.strip(), None, "") for _, line in self.lines]
        if self.layout == "ctm":
            return self._recordings()
        if self.layout == "jsonl":
            return self._json(of_hypotheses)
        records = read_as(self.layout or "kaldi", self.source, self.lines)
        return [_utterance(record, record.reference) for record in records]

    def _files(self, of_hypotheses: bool) -> list[Utterance]:
        """A transcript to a file, named by its path without endings. Of several, `.txt` wins."""
        assert self.source.path
        chosen: dict[str, list[Source]] = {}
        for file in self.source.files():
            path = Path(file.name).relative_to(self.source.path)
            if not _MEDIA.search(path.name) and not any(part[0] == "." for part in path.parts):
                name = _MEDIA.sub("", _ENDING.sub("", path.as_posix()))
                chosen.setdefault(name, []).append(file)
        found = []
        for name, files in chosen.items():
            texts = [file for file in files if file.name.lower().endswith(".txt")] or files
            if len(texts) > 1:
                raise InputError(f"{texts[0]} and {texts[1]} are both transcripts of {name!r}")
            found.append(Utterance(name, _whole_text(texts[0], of_hypotheses), None, texts[0].name))
        return found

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


def _whole_text(file: Source, of_hypotheses: bool) -> str:
    layout = _LAYOUT_BY_ENDING.get(file.ending.lstrip("."), "plain")
    utterances = Transcripts.open(file.name, layout).utterances(of_hypotheses)
    return " ".join(one.text for one in utterances if one.text)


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

"""Matching a file of hypotheses to a file of references. Nothing unmatched goes unmentioned."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from rescorer.errors import InputError
from rescorer.evaluation.transcripts import FOLDER, WHOLE, Transcripts, Utterance
from rescorer.evaluation.wer import list_some
from rescorer.formats import ctm, stm
from rescorer.formats.layouts import could_be_ids

Spoken = TypeVar("Spoken", ctm.Timed, stm.Segment)

_SPEAKER_PREFIX = re.compile(r"[^-]+(?=-)|[^_]+(?=_)|.*")
_FEWEST_TO_TELL = 20  # So many sentences hardly ever begin with different words.
_MOST_OF_IT = 0.75


@dataclass
class Pairs:
    ids: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    hypotheses: list[str] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # references with no hypothesis
    extra: list[str] = field(default_factory=list)  # hypotheses with no reference

    def add(self, name: str, reference: str, hypothesis: str, speaker: str | None) -> None:
        self.ids.append(name)
        self.references.append(reference)
        self.hypotheses.append(hypothesis)
        self.speakers.append(speaker or _SPEAKER_PREFIX.findall(name)[0])

    def name_speakers(self, utt2spk: Transcripts) -> None:
        speakers = {str(one.id).casefold(): one.text for one in utt2spk.utterances(False)}
        if unknown := [name for name in self.ids if not speakers.get(name.casefold())]:
            raise InputError(f"{utt2spk.source}: no speaker for {list_some(unknown)}")
        self.speakers = [speakers[name.casefold()] for name in self.ids]

    def warnings(self) -> list[str]:
        problems = {
            "references with no hypothesis, counted as deleted": self.missing,
            "hypotheses with no reference, left out": self.extra,
        }
        return [f"{what}: {list_some(names)}" for what, names in problems.items() if names]


def pair(references: Transcripts, hypotheses: Transcripts, whole: bool = False) -> Pairs:
    """Also settles the layout of a file that could be plain lines or Kaldi text.

    With `whole`, each file is one transcript, however it is cut into lines.
    """
    layouts = references.layout, hypotheses.layout
    if whole or WHOLE in layouts:
        if FOLDER in layouts:
            raise InputError("a folder cannot be compared with a single transcript")
        if WHOLE not in layouts:
            _settle_layouts(references, hypotheses)
        pairs = _as_wholes(references, hypotheses)
    elif "stm" in layouts:
        pairs = _by_time(references, hypotheses)
    else:
        _settle_layouts(references, hypotheses)
        said, heard = references.utterances(False), hypotheses.utterances(True)
        by_id = not said or (_has_ids(said) and _has_ids(heard or said))
        if by_id:
            pairs = _by_id(said, heard)
        elif _one_holds_all(said, heard):
            pairs = _as_wholes(references, hypotheses)
        else:
            pairs = _by_place(said, heard, references, hypotheses)
    if not pairs.ids:
        raise InputError(f"{references.source}: there are no references")
    if pairs.extra and not any(pairs.hypotheses) and pairs.missing:
        raise InputError(
            f"{references.source} and {hypotheses.source} share no id: "
            f"one has {list_some(pairs.missing, 2)}, the other {list_some(pairs.extra, 2)}"
        )
    return pairs


def _as_wholes(references: Transcripts, hypotheses: Transcripts) -> Pairs:
    pairs, name = Pairs(), references.source.stem or "all"
    pairs.add(name, references.whole_text(False), hypotheses.whole_text(True), None)
    return pairs


def _one_holds_all(said: list[Utterance], heard: list[Utterance]) -> bool:
    """Whether one side is a single line, about as long as the other's lines together."""
    if len(said) == len(heard):
        return False
    one, many = sorted(([it.text for it in side if it.text] for side in (said, heard)), key=len)
    return len(one) == 1 < len(many) and len(one[0]) >= _MOST_OF_IT * sum(map(len, many))


def _settle_layouts(references: Transcripts, hypotheses: Transcripts) -> None:
    if references.layout is None and hypotheses.layout is None:
        ours, theirs = references.first_words(), hypotheses.first_words()
        reordered = ours != theirs and set(ours) == set(theirs)
        telling = len(set(ours)) == len(ours) >= (3 if reordered else _FEWEST_TO_TELL)
        has_ids = could_be_ids(ours) or (telling and _mostly_among(theirs, ours))
        references.layout = "kaldi" if has_ids else "plain"
    for unsure, other in ((references, hypotheses), (hypotheses, references)):
        if unsure.layout is None:
            names = [one.id.casefold() for one in other.utterances(other is hypotheses) if one.id]
            words = unsure.first_words()
            has_ids = could_be_ids(words) or _mostly_among(words, names)
            unsure.layout = "kaldi" if has_ids and other.layout != "plain" else "plain"


def _has_ids(utterances: list[Utterance]) -> bool:
    return any(one.id is not None for one in utterances)


def _mostly_among(words: list[str], names: list[str]) -> bool:
    return 2 * len(set(words) & set(names)) >= min(len(words), len(names)) and bool(names)


def _by_id(said: list[Utterance], heard: list[Utterance]) -> Pairs:
    # Case counts only where it tells two ids of one file apart.
    exact = any(
        len({one.id for one in side}) > len({one.id and one.id.casefold() for one in side})
        for side in (said, heard)
    )
    pairs, unmatched = Pairs(), _index(heard, exact)
    for key, reference in _index(said, exact).items():
        hypothesis = unmatched.pop(key, None)
        name = str(reference.id)
        pairs.add(name, reference.text, hypothesis.text if hypothesis else "", reference.speaker)
        if hypothesis is None:
            pairs.missing.append(name)
    pairs.extra = [str(one.id) for one in unmatched.values()]
    return pairs


def _index(utterances: list[Utterance], exact: bool) -> dict[str, Utterance]:
    index: dict[str, Utterance] = {}
    for one in utterances:
        if one.id is None:
            raise InputError(f"{one.place}: there is no id, though other lines have one")
        first = index.setdefault(one.id if exact else one.id.casefold(), one)
        if first is not one:
            raise InputError(f"{one.place}: the id {one.id[:80]!r} is repeated from {first.place}")
    return index


def _by_place(
    said: list[Utterance], heard: list[Utterance], references: Transcripts, hypotheses: Transcripts
) -> Pairs:
    shorter, longer = sorted((said, heard), key=len)
    if any(one.text or one.place for one in longer[len(shorter) :]):
        raise InputError(
            f"{references.source} has {len(said):,} lines but {hypotheses.source} has "
            f"{len(heard):,}; without ids in both, each line must answer the same line of the "
            "other. If each is one transcript, give --whole"
        )
    pairs = Pairs()
    for number, (reference, hypothesis) in enumerate(zip(said, heard, strict=False), 1):
        if reference.text or hypothesis.text or reference.place or hypothesis.place:
            name = reference.id or hypothesis.id
            speaker = reference.speaker or (None if name else "all")
            pairs.add(name or f"line {number}", reference.text, hypothesis.text, speaker)
    return pairs


def _by_time(references: Transcripts, hypotheses: Transcripts) -> Pairs:
    if references.layout != "stm" or hypotheses.layout not in ("ctm", None):
        raise InputError("STM holds references, and is scored against hypotheses in CTM")
    hypotheses.layout = "ctm"
    pairs, unmatched = Pairs(), _by_channel(ctm.timed_words(hypotheses.source, hypotheses.lines))
    for channel, segments in _by_channel(stm.segments(references.source, references.lines)).items():
        words = unmatched.pop(channel, [])
        if not words:
            pairs.missing.append(channel)
        for segment, text in zip(segments, _share_out(words, segments), strict=True):
            if segment.text is not None:
                pairs.add(segment.id, segment.text, text, segment.speaker)
    pairs.extra = list(unmatched)
    return pairs


def _by_channel(spoken: Iterable[Spoken]) -> dict[str, list[Spoken]]:
    channels: dict[str, list[Spoken]] = {}
    for one in spoken:
        channels.setdefault(f"{one.recording} {one.channel}".lower(), []).append(one)
    return {name: sorted(held, key=lambda one: one.start) for name, held in channels.items()}


def _share_out(words: list[ctm.Timed], segments: list[stm.Segment]) -> Iterator[str]:
    """Each segment's words: those left whose midpoint is before its end. The last takes all."""
    taken = 0
    for place, segment in enumerate(segments, 1):
        first = taken
        end = np.inf if place == len(segments) else float(np.float32(segment.end))  # as sclite
        while taken < len(words) and words[taken].middle < end:
            taken += 1
        yield " ".join(word.text for word in words[first:taken])

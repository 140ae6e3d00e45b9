"""Respelling with right and wrong glossaries, and its speed. Set SPLIT=dev to choose on dev."""

import os
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.glossaries import full_names, lines, names, rare_words, slides, unsaid
from benchmarks.harness import Figure, race, records
from rescorer import Glossary, Rescorer
from rescorer.engine.reading import read
from rescorer.evaluation.wer import word_errors
from rescorer.proposals.respelling.proposer import SHIPPED
from rescorer.records import Hypothesis, Record
from rescorer.text.normalisation import normalise
from rescorer.text.whisper import whisper_texts

SPLIT = os.environ.get("SPLIT", "test")
_WRONG = 5_000


class Tally(NamedTuple):
    errors: int = 0
    words: int = 0
    term_errors: int = 0
    term_words: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(self, other, strict=True)))

    @property
    def wer(self) -> float:
        return 100 * self.errors / self.words

    @property
    def terms(self) -> float:
        return 100 * self.term_errors / self.term_words

    @property
    def other(self) -> float:
        return 100 * (self.errors - self.term_errors) / (self.words - self.term_words)


def measure(shared: Path) -> Iterator[Figure]:
    for part in (books, calls, consultations, wrong_glossaries, speed):
        yield from part(shared)


def books(shared: Path) -> Iterator[Figure]:
    draw, alone = random.Random(0), _each_alone(records(shared, "biasing", SPLIT))[None]
    for added in (0, 1900):
        before = after = Tally()
        for record in alone:
            phrases = record.phrases + draw.sample(rare_words(shared), added)
            one = [replace(record, phrases=phrases)]
            before += _tally(one, _heard(one), record.phrases, "standard")
            after += _tally(one, _respelled(one), record.phrases, "standard")
        ours, peer = (f"{x.wer:.2f} / {x.other:.2f} / {x.terms:.2f}" for x in (after, before))
        yield Figure(f"LibriSpeech, {100 + added:,} phrases: WER / other / terms, %", ours, peer)


def calls(shared: Path) -> Iterator[Figure]:
    common = set(lines(shared, "biasing/common-words.txt"))

    @cache
    def terms(call: object) -> list[str]:
        return [
            word
            for word in " ".join(whisper_texts(names(shared, call))).split()
            if word not in common
        ]

    for label, documents in (("names", False), ("names and slides", True)):

        @cache
        def glossary(call: object, documents: bool = documents) -> Glossary:
            return Glossary.of(names(shared, call), [slides(shared, call)] * documents)

        yield from _by_recognizer(shared, "earnings21", f"Earnings-21, {label}", glossary, terms)


def consultations(shared: Path) -> Iterator[Figure]:
    terms = lines(shared, "primock57/terms.txt")
    glossary = Glossary.of(terms)
    yield from _by_recognizer(shared, "primock57", "PriMock57", lambda _: glossary, lambda _: terms)


def _by_recognizer(
    shared: Path,
    corpus: str,
    label: str,
    glossary: Callable[[object], Glossary],
    terms: Callable[[object], list[str]],
) -> Iterator[Figure]:
    falls = []
    for source, alone in _each_alone(records(shared, corpus, SPLIT)).items():
        before = after = Tally()
        for call, group in groupby(alone, lambda one: one.conversation):
            turns = list(group)
            before += _tally(turns, _heard(turns), terms(call), "whisper")
            after += _tally(turns, _respelled(turns, glossary(call)), terms(call), "whisper")
        falls.append(1 - after.terms / before.terms)
        ours, peer = (f"{x.wer:.2f} / {x.terms:.2f}" for x in (after, before))
        yield Figure(f"{label}, {source}: WER / terms, %", ours, peer)
    yield Figure(f"{label}: mean fall in term errors", f"{sum(falls) / len(falls):.1%}")


def wrong_glossaries(shared: Path) -> Iterator[Figure]:
    for corpus in ("biasing", "earnings21", "primock57"):
        everything, draw = records(shared, corpus, SPLIT), random.Random(1)
        alone = [
            replace(one, phrases=None) for rs in _each_alone(everything).values() for one in rs
        ]
        rare = unsaid(rare_words(shared), everything)
        general = unsaid(_model().lm.ngram.vocabulary.words[3:], everything)
        changed = []
        for phrases in (
            draw.sample(rare, _WRONG),
            draw.sample(general, _WRONG),
            full_names(rare, _WRONG, draw),
        ):
            counts = word_errors(_heard(alone), _respelled(alone, Glossary.of(phrases)))
            changed.append(f"{_WRONG * counts.errors / counts.words:.2f}")
        what = "5,000 wrong rare words / general words / full names: changed words in 5,000"
        yield Figure(f"{corpus}, {what}", " / ".join(changed))


def speed(shared: Path) -> Iterator[Figure]:
    from rapidfuzz import fuzz, process

    draw = random.Random(2)
    texts = _heard(_each_alone(records(shared, "earnings21", SPLIT))["google"])
    utterances = [" ".join(text.split()[:15]) for text in texts if len(text.split()) >= 15][:100]
    listed = [Record(hypotheses=[Hypothesis(text)]) for text in utterances]

    def fuzzy(phrases: list[str]) -> None:
        for words in (normalise(text).split() for text in utterances):
            spans = ["".join(words[at : at + n]) for n in range(1, 5) for at in range(16 - n)]
            process.cdist(spans, phrases, scorer=fuzz.ratio)

    for size in (5_000, 100_000):
        phrases = draw.sample(rare_words(shared), size)
        (building,) = race(lambda phrases=phrases: Glossary.of(phrases).indexed(), rounds=2)
        glossary = Glossary.of(phrases)
        runners = _respelling_alone(listed, glossary), partial(_respelled, listed, glossary)
        times = race(*runners, *[partial(fuzzy, phrases)] * (size == 5_000), rounds=6)
        alone, whole, *peer = (f"{1000 * seconds / len(listed):.2f} ms" for seconds in times)
        what = f"15 words, {size:,} phrases: respelling; all of `rescore`"
        yield Figure(what, f"{alone}; {whole}", *(f"`rapidfuzz` `cdist`: {one}" for one in peer))
        yield Figure(f"Indexing {size:,} phrases", f"{1000 * building:.0f} ms")

    hour = Hypothesis(" ".join(" ".join(texts).split()[:9_000]))
    people = [name for call in _calls(shared) for name in names(shared, call)]
    phrases = people + draw.sample(rare_words(shared), 1_000 - len(people))
    (seconds,) = race(lambda: _respelled([Record(hypotheses=[hour])], Glossary.of(phrases)))
    yield Figure("An hour (9,000 words), 1,000 phrases, with indexing", f"{seconds:.2f} s")


def _respelling_alone(alone: Sequence[Record], glossary: Glossary) -> Callable[[], object]:
    model = _model().with_phrases(glossary)
    readings = [read(model, model.moment(record), False) for record in alone]
    return lambda: [SHIPPED.propose(one.candidates, one.moment, model.lm) for one in readings]


def _calls(shared: Path) -> list[object]:
    return sorted({one.conversation for one in records(shared, "earnings21", SPLIT)})


def _each_alone(corpus: Sequence[Record]) -> dict[str | None, list[Record]]:
    """By recognizer: records with only its best hypothesis."""
    alone: dict[str | None, list[Record]] = {}
    for record in corpus:
        for source, one in {one.source: one for one in reversed(record.hypotheses)}.items():
            alone.setdefault(source, []).append(replace(record, hypotheses=[one]))
    return dict(sorted(alone.items(), key=str))


@cache
def _model() -> Rescorer:
    return Rescorer.load()


def _heard(alone: Sequence[Record]) -> list[str]:
    return [record.hypotheses[0].text for record in alone]


def _respelled(alone: Sequence[Record], glossary: Glossary | None = None) -> list[str]:
    model = _model().with_phrases(glossary) if glossary else _model()
    return [model.rescore(record).text for record in alone]


def _tally(alone: Sequence[Record], texts: list[str], terms: list[str], way: str) -> Tally:
    counts = word_errors([one.text for one in alone], texts, normalisation=way, terms=terms)
    return Tally(counts.errors, counts.words, counts.terms.errors, counts.terms.words)

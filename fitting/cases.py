"""Transcripts paired with many kinds of glossary, to show how often a near match is right.

Half of the glossaries are wrong: they hold nothing that was said.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from benchmarks.glossaries import full_names, names, rare_words, slides, unsaid
from benchmarks.harness import records
from rescorer.features.keys import keys_of
from rescorer.glossary import Glossary
from rescorer.glossary.rarity import RARE, UNCOMMON, commonness
from rescorer.ngram.files.converted import general_english
from rescorer.records import Hypothesis, Record
from rescorer.sounds.dictionary import entries
from rescorer.text.normalisation import normalise

_LONG_RECORD = 60  # sentences
_COMMON = -11.0  # a log probability
_SIZES = (20, 100, 300, 1500, 5000, 5000, 5000, 20_000)  # of wrong glossaries
_LONG_LIST = 2_500  # phrases


class Case(NamedTuple):
    kind: str
    hypotheses: list[Hypothesis]  # the first is respelled
    reference: str
    glossary: Glossary


def english_cases(shared: Path, split: str) -> Iterator[Case]:
    draw = random.Random(0)
    yield from _read_books(shared, split, draw)
    for call, turns in groupby(records(shared, "earnings21", split), lambda one: one.conversation):
        yield from _call(shared, call, list(turns), draw)


def _read_books(shared: Path, split: str, draw: random.Random) -> Iterator[Case]:
    """Lists that hold every rare word said. Lower hypotheses give more kinds of error."""
    for batch in _batches(records(shared, "biasing", split), 20):
        said = {id(one): _said(one) for one in batch}
        every = sorted({word for words in said.values() for word in words})
        size = draw.choice([500, 2000, 2000, 2000, 8000])
        large = Glossary.of(every + draw.sample(rare_words(shared), size))
        wrong = _wrong_glossary(shared, batch, draw)
        for record in batch:
            best, reference = record.hypotheses, record.text
            lower = [draw.choice(best[1:] or best)]
            short = said[id(record)] + draw.sample(rare_words(shared), draw.choice([2, 10, 30]))
            own = Glossary.of(record.phrases)
            yield Case("books", best, reference, own)
            yield Case("books", lower, reference, own)
            yield Case("books, short list", lower, reference, Glossary.of(short))
            for hypotheses in (best, lower):
                yield Case("books, long list", hypotheses, reference, large)
                yield Case(_wrong_kind("books", wrong), hypotheses, reference, wrong)


def _call(shared: Path, call: object, turns: list[Record], draw: random.Random) -> Iterator[Case]:
    """Each recognizer alone, by the sentence or in long records."""
    people = Glossary.of(names(shared, call))
    document = Glossary.of(documents=[slides(shared, call)])
    for source in sorted({one.source for one in turns[0].hypotheses}):
        terms = _terms_of(shared, turns, draw)
        for batch in _batches(turns, _LONG_RECORD):
            heard = [[one for one in turn.hypotheses if one.source == source] for turn in batch]
            said = [turn.text for turn in batch]
            whole = [Hypothesis(" ".join(one[0].text for one in heard))], " ".join(said)
            sentences = list(zip(heard, said, strict=True))
            wrong = _wrong_glossary(shared, turns, draw) if draw.random() < 0.5 else None
            for kind, glossary, long_share in [
                ("names", people, 0.0),
                ("names", people if draw.random() < 0.3 else None, 1.0),
                ("slides", document if draw.random() < 0.5 else None, 0.3),
                ("terms", terms, 0.6),
                (wrong and _wrong_kind("calls", wrong), wrong, 0.4),
            ]:
                if glossary:
                    for pair in [whole] if draw.random() < long_share else sentences:
                        yield Case(kind, *pair, glossary)


def _terms_of(shared: Path, turns: list[Record], draw: random.Random) -> Glossary:
    """As a trade's glossary: some of the call's words, common ones too, among other calls'."""
    own = _uncommon(turns)
    trade = _uncommon(draw.sample(records(shared, "earnings21", "train"), 600))
    listed = draw.sample(own, len(own) // draw.choice([2, 3, 5]))
    return Glossary.of(listed + draw.sample(trade, draw.choice([30, 150, 600])))


def _uncommon(turns: Sequence[Record]) -> list[str]:
    words = sorted({word for turn in turns for word in normalise(turn.text).split()})
    logprobs = commonness(keys_of(words))
    return [
        word for word, x in zip(words, logprobs, strict=True) if x < UNCOMMON and word.isalpha()
    ]


def _wrong_glossary(
    shared: Path, turns: Sequence[Record], draw: random.Random, sizes: Sequence[int] = _SIZES
) -> Glossary:
    """Of rare words, of a general vocabulary, or of full names."""
    size, kind = draw.choice(sizes), draw.randrange(4)
    pool = rare_words(shared) if kind < 2 else general_english().ngram.vocabulary.words[3:]
    words = unsaid(draw.sample(pool, size), turns)
    return Glossary.of(full_names(words, len(words), draw) if kind == 3 else words)


def testing_cases(shared: Path, split: str) -> Iterator[Case]:
    """Lists that are hard to judge: with names that sound like the text's common words, and with a
    call's real terms among thousands that are not said."""
    draw, twins = random.Random(0), _homophones()
    calls = groupby(records(shared, "earnings21", split), lambda one: one.conversation)
    for call, turns in ((call, list(turns)) for call, turns in calls):
        terms = names(shared, call) + draw.sample(own := _uncommon(turns), len(own) // 2)
        large = Glossary.of(
            terms + draw.sample(rare_words(shared), draw.choice([2000, 5000, 20_000]))
        )
        for turn in turns:
            for hypothesis in draw.sample(turn.hypotheses, 2):
                yield Case("terms, long list", [hypothesis], turn.text, large)
    turns = records(shared, "earnings21", split) + records(shared, "biasing", split)
    for batch in _batches(turns, 5):
        words = [word for turn in batch for word in normalise(turn.text).split() if word in twins]
        alike = [draw.choice(twins[word]).title() for word in sorted(set(words))]
        listed = unsaid(draw.sample(alike, min(len(alike), 8)), batch)
        others = draw.sample(rare_words(shared), draw.choice([1, 10, 40, 150]))
        glossary = Glossary.of(listed + others)
        for turn in batch:
            yield Case("homophones", [draw.choice(turn.hypotheses[:6])], turn.text, glossary)


def _homophones() -> dict[str, list[str]]:
    """For each common word, the rare ones that the dictionary pronounces alike."""
    spellings = defaultdict(list)
    for word, phones in re.findall(r"^([a-z]{2,}) (.+)$", entries().decode(), re.MULTILINE):
        spellings[phones].append(word)
    twins = {}
    for words in (words for words in spellings.values() if len(words) > 1):
        logprobs = dict(zip(words, commonness(keys_of(words)), strict=True))
        if rare := [word for word in words if logprobs[word] < RARE]:
            twins |= {word: rare for word in words if logprobs[word] > _COMMON}
    return twins


def hard_books(shared: Path, half: int) -> Iterator[Case]:
    """The train split has clean speech only, so this is half of the dev split."""
    draw, books = random.Random(half), records(shared, "biasing", "dev")
    middle = len(books) // 2
    for batch in _batches(books[middle:] if half else books[:middle], 40):
        every = sorted({word for one in batch for word in _said(one)})
        glossaries = [
            ("books, long list", Glossary.of(every + draw.sample(rare_words(shared), 1900)))
        ]
        for sizes in ([50, 200, 1000], [5000], [5000, 10_000]):
            wrong = _wrong_glossary(shared, batch, draw, sizes)
            glossaries.append((_wrong_kind("books", wrong), wrong))
        for record in batch:
            for kind, glossary in [("books", Glossary.of(record.phrases)), *glossaries]:
                yield Case(kind, record.hypotheses, record.text, glossary)


def _wrong_kind(corpus: str, glossary: Glossary) -> str:
    return f"{corpus}, {'long' if len(glossary) > _LONG_LIST else 'short'} and wrong"


def mandarin_cases(shared: Path, split: str) -> Iterator[Case]:
    """The corpus has no glossary, so its terms are rare runs of two to four characters."""
    draw, sentences = random.Random(0), records(shared, "aishell1", split)
    pairs = Counter(one.text[at : at + 2] for one in sentences for at in range(len(one.text) - 1))

    def term_in(text: str) -> str:
        length = min(draw.choice([2, 3, 3, 4]), len(text))
        runs = [text[at : at + length] for at in range(len(text) - length + 1)]
        return min(draw.sample(runs, min(len(runs), 3)), key=lambda run: pairs[run[:2]])

    for _ in range(4):
        for batch in _batches(sentences, 10):
            size = draw.choice([3, 20, 100, 300, 1000, 5000])
            others = [term_in(one.text) for one in draw.choices(sentences, k=size)]
            own = [term_in(one.text) for one in batch if draw.random() < 0.5]
            glossary = Glossary.of(own + others)
            for one in batch:
                yield Case("mandarin", one.hypotheses, one.text, glossary)


def _said(record: Record) -> list[str]:
    words = normalise(record.text).split()
    return [phrase for phrase in record.phrases if phrase in words]


def _batches(items: list[Record], size: int) -> Iterator[list[Record]]:
    return (items[at : at + size] for at in range(0, len(items), size))

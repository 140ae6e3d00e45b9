"""What a part is given to fit on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rescorer.acoustics.word_times import word_times
from rescorer.errors import InputError
from rescorer.features.keys import split_keys
from rescorer.ngram.prefix_tree import chains
from rescorer.ngram.tables import Ngram
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.records import Record
from rescorer.text.normalisation import normalise_lines
from rescorer.tokens import NO_TIMES, Sentences, Tokens


@dataclass(frozen=True)
class Corpus:
    """References in spoken order. Record i owns tokens `bounds[i]:bounds[i + 1]`, `</s>` last."""

    records: Sequence[Record]
    tokens: Tokens
    bounds: np.ndarray

    @classmethod
    def of(cls, records: Sequence[Record], ngram: Ngram) -> "Corpus":
        sentences, times = references_in(records, ngram.vocabulary)
        tokens = chains(ngram.tables, *sentences, times)
        return cls(records, tokens, sentences.bounds + np.arange(len(records) + 1))

    @cached_property
    def record_of_token(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.records)), np.diff(self.bounds))

    @cached_property
    def conversations(self) -> list[list[int]]:
        """Record indexes by conversation. A record without one stands alone."""
        groups: dict[object, list[int]] = {}
        for index, record in enumerate(self.records):
            name = (index,) if record.conversation is None else str(record.conversation)
            groups.setdefault(name, []).append(index)
        return list(groups.values())


@dataclass(frozen=True)
class Fitting:
    ngram: Ngram  # trained on `train`, so its `logprob`s are optimistic there
    train: Corpus
    dev: Corpus
    contexts: frozenset[str]  # which of the `--context` names are wanted
    settings: Mapping[str, Any] = field(default_factory=dict)  # the parts' own options, by name
    keep_all: bool = False  # the user named the contexts, so a doubtful gain will do


def references_in(
    records: Sequence[Record], vocabulary: Vocabulary
) -> tuple[Sentences, np.ndarray]:
    """The records' references in a model's words, and the time of each of those."""
    texts, words = list(map(reference_of, records)), [record.words for record in records]
    languages = [record.language for record in records]
    sentences = vocabulary.wording.encode(texts, languages)
    if not any(words):
        return sentences, NO_TIMES
    written = Sentences(*split_keys(normalise_lines(texts), len(texts)))
    times = word_times(words, written)
    is_same = np.array_equal(written.keys, sentences.keys)
    spoken = None if is_same else vocabulary.wording.spoken(texts, written, languages)
    return sentences, spoken.times(times) if spoken else times


def reference_of(record: Record) -> str:
    if (reference := record.reference) is None:
        which = "a record" if record.id is None else f"record {record.id!r}"
        raise InputError(
            f"{which} has no reference `text`; "
            "--join a file that has its id, or leave such records out with --skip-untranscribed"
        )
    return reference

"""Favouring the names and terms that a record lists in `phrases`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.features.keys import Sentences, combine, encode
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.records import Phrase

DEFAULT_BOOST = 3.0  # added to the score of a hypothesis, once for each phrase in it


class Phrases(NamedTuple):
    texts: list[str]
    boosts: list[float]
    sentences: Sentences

    @classmethod
    def of(cls, listed: Sequence[str | Phrase]) -> "Phrases":
        phrases = [Phrase(phrase) if isinstance(phrase, str) else phrase for phrase in listed]
        texts = [phrase.text for phrase in phrases]
        boosts = [DEFAULT_BOOST if phrase.boost is None else phrase.boost for phrase in phrases]
        sentences = encode(texts)
        limits.PHRASE_WORDS.check((sentences.bounds[1:] - sentences.bounds[:-1]).max())
        return cls(texts, boosts, sentences)

    def matches(self, sentences: Sentences) -> tuple[np.ndarray, list[list[str]]]:
        """For each sentence, the total boost and the texts of the phrases that it holds."""
        found: list[list[str]] = [[] for _ in range(len(sentences.bounds) - 1)]
        boosts = [0.0] * len(found)
        for sentence, phrase in _matches(*self.sentences, *sentences):
            found[sentence].append(self.texts[phrase])
            boosts[sentence] += self.boosts[phrase]
        return np.array(boosts), found

    def word_bonus(self, keys: np.ndarray) -> np.ndarray:
        """Each word's share of the best phrase that it is in: a lure for the lattice search."""
        lengths = np.diff(self.sentences.bounds)
        shares = np.repeat(np.maximum(self.boosts, 0) / lengths.clip(1), lengths)
        by_share = np.argsort(shares)
        best = dict(zip(self.sentences.keys[by_share].tolist(), shares[by_share], strict=True))
        return np.array([best.get(key, 0.0) for key in keys.tolist()])


@kernel
def _matches(
    phrase_keys: np.ndarray, phrase_bounds: np.ndarray, keys: np.ndarray, bounds: np.ndarray
) -> list[tuple[int, int]]:
    """Distinct (sentence, phrase) pairs. Of phrases with the same words, the first counts."""
    beginnings, wholes = new_table(len(phrase_keys)), new_table(len(phrase_bounds))
    for phrase in range(len(phrase_bounds) - 1):
        text = 0
        for key in phrase_keys[phrase_bounds[phrase] : phrase_bounds[phrase + 1]]:
            text = combine(text, key)
            set_default(beginnings, text, 0)
        set_default(wholes, text, phrase)
    last_found_in = np.full(len(phrase_bounds), -1)
    pairs = []
    for sentence in range(len(bounds) - 1):
        for start in range(bounds[sentence], bounds[sentence + 1]):
            text = 0
            for key in keys[start : bounds[sentence + 1]]:
                text = combine(text, key)
                if get(beginnings, text) == ABSENT:
                    break
                phrase = get(wholes, text)
                if phrase != ABSENT and last_found_in[phrase] != sentence:
                    last_found_in[phrase] = sentence
                    pairs.append((sentence, phrase))
    return pairs

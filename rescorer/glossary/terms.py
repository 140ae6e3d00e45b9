"""One list of phrases, with every form in which they may turn up in a text."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from math import log

import numpy as np

from rescorer import limits
from rescorer.features.keys import keys_of
from rescorer.glossary.exact import ExactIndex
from rescorer.glossary.near import NearIndex, sentences_of
from rescorer.glossary.print_frequency import print_frequency
from rescorer.glossary.rarity import RARE, UNCOMMON, commonness
from rescorer.kernels.hashing import index_keys
from rescorer.records import Phrase
from rescorer.text.normalisation import normalise_lines
from rescorer.text.scripts import has_unspaced
from rescorer.text.spans import word_spans

DEFAULT_BOOST = 3.0  # added to the score of a hypothesis, once for each phrase in it

_SHORT_LIST = 200  # each phrase of a longer list is less likely to be said
_LEAST_BOOST, _FOUND_BOOST = 0.5, 1.0
_PART_SHARE = 2 / 3  # of its phrase's boost
_SHORTEST_PART = 3
_SPARE_SPACE = re.compile("^ +| (?= |$)", re.MULTILINE)
_ACRONYM = re.compile(r"(?<![\w'’])[A-Z]{2,5}(?![\w'’])")


class Origin(IntEnum):
    LISTED = 0
    DOCUMENT = 1
    CONVERSATION = 2


class Terms:
    """A form is a phrase, or an uncommon word of a name. Forms of the phrases come first."""

    def __init__(self, phrases: Sequence[str | Phrase], origin: Origin = Origin.LISTED) -> None:
        self.origin = origin
        self.texts = [one if isinstance(one, str) else one.text for one in phrases]
        self._detailed = {at: one for at, one in enumerate(phrases) if not isinstance(one, str)}
        limits.PHRASE_CHARACTERS.check(max(map(len, self.texts)))
        lines = _normalised(self.texts)
        sentences = sentences_of(lines)
        lengths = np.diff(sentences.bounds)
        limits.PHRASE_WORDS.check(lengths.max(initial=0))

        boosts = np.full(len(phrases), self._default_boost())
        urges = np.zeros(len(phrases))
        for at, phrase in self._detailed.items():
            limits.SOUNDS_LIKE.check(len(phrase.sounds_like or ()))
            limits.PHRASE_CHARACTERS.check(max(map(len, phrase.sounds_like or [""])))
            if phrase.boost is not None:
                boosts[at], urges[at] = phrase.boost, phrase.boost - DEFAULT_BOOST
        parts = self._parts(np.flatnonzero((lengths > 1) & (boosts > 0)).tolist())

        # By form.
        self.normal = lines + list(parts)
        self.written = self.texts + [written for written, _ in parts.values()]
        self.phrase = np.array([*range(len(phrases)), *(at for _, at in parts.values())], np.int64)
        self.boosts, self.urges = boosts[self.phrase], urges[self.phrase]
        self.boosts[len(phrases) :] *= _PART_SHARE
        self.sentences = sentences_of(self.normal) if parts else sentences
        self.has_details = bool(self._detailed)
        self.shuns = self.has_details and bool((boosts < 0).any())

    def __len__(self) -> int:
        return len(self.texts)

    def keys_of(self, form: int) -> np.ndarray:
        keys, bounds = self.sentences
        return keys[bounds[form] : bounds[form + 1]]

    def as_written(self, form: int) -> str:
        """Without marks at its end, which are the sentence's to give."""
        return " ".join(self.written[form].split()).rstrip(".,;:")

    @cached_property
    def commonness(self) -> np.ndarray:
        """Of each word in `sentences`."""
        return commonness(self.sentences.keys)

    @cached_property
    def print_frequency(self) -> np.ndarray:
        """Of each word in `sentences`."""
        return print_frequency(self.sentences.keys)

    @cached_property
    def rarest(self) -> np.ndarray:
        """By form: the commonness of its rarest word."""
        return np.minimum.reduceat(np.append(self.commonness, 0), self.sentences.bounds[:-1])

    @cached_property
    def word_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """A table from each word's key to a place, and there its share of its best form's boost."""
        lengths = np.diff(self.sentences.bounds)
        shares = np.repeat(np.maximum(self.boosts, 0) / lengths.clip(1), lengths)
        best_first = np.argsort(-shares)
        places = index_keys(self.sentences.keys[best_first], best_first + 1)
        return places, np.append(0.0, shares)

    @cached_property
    def exact(self) -> ExactIndex:
        return ExactIndex.of(self.sentences, self.normal)

    def near(self, english: bool) -> NearIndex:
        return self._by_sound if english else self._by_spelling

    def said_as(self, saying: int) -> str:
        """A row of the near index, in normalised words."""
        extra = saying - len(self.normal)
        return self.normal[saying] if extra < 0 else self._other_sayings[extra][0]

    @cached_property
    def _by_sound(self) -> NearIndex:
        return self._near(english=True)

    @cached_property
    def _by_spelling(self) -> NearIndex:
        return self._near(english=False)

    def _near(self, english: bool) -> NearIndex:
        wanted = np.zeros(len(self.normal), np.bool_)
        wanted[list(self._first_form.values())] = True
        wanted &= self.boosts >= 0
        return NearIndex.of(self.sentences, self.normal, self._other_sayings, wanted, english)

    @cached_property
    def _first_form(self) -> dict[str, int]:
        """Of forms with the same words, the first counts."""
        return dict(zip(self.normal[::-1], range(len(self.normal))[::-1], strict=True))

    @cached_property
    def _other_sayings(self) -> list[tuple[str, int, bool]]:
        """Normalised words, the form that they stand for, and whether the user gave them."""
        given = [(text, at) for at, one in self._detailed.items() for text in one.sounds_like or ()]
        spelled = [
            (_ACRONYM.sub(lambda letters: "-".join(letters[0]), text), at)
            for at, text in enumerate(self.written)
            if not text.islower() and _ACRONYM.search(text)
        ]
        lines = _normalised([text for text, _ in given + spelled])
        return [
            (line, self._first_form[self.normal[at]], index < len(given))
            for index, (line, (_, at)) in enumerate(zip(lines, given + spelled, strict=False))
        ]

    def _default_boost(self) -> float:
        if self.origin != Origin.LISTED:
            return _FOUND_BOOST
        return max(DEFAULT_BOOST - 0.7 * log(max(len(self) / _SHORT_LIST, 1)), _LEAST_BOOST)

    def _parts(self, phrases: list[int]) -> dict[str, tuple[str, int]]:
        """Each uncommon word of these phrases, as it is written, with its first phrase.

        Where a phrase has capitals, they say which of its words are names. Else they must be rare.
        """
        parts: dict[str, tuple[str, int]] = {}
        for at in phrases:
            text = self.texts[at]
            for word, start, end in () if has_unspaced(text) else word_spans(text):
                if len(word) >= _SHORTEST_PART and (
                    text.islower() or not text[start:end].islower()
                ):
                    parts.setdefault(word, (text[start:end], at))
        logprobs = commonness(keys_of(list(parts))).tolist() if parts else ()
        return {
            word: part
            for (word, part), logprob in zip(parts.items(), logprobs, strict=True)
            if logprob < (RARE if part[0].islower() else UNCOMMON) and not word[0].isdigit()
        }


def _normalised(texts: Sequence[str]) -> list[str]:
    lines = normalise_lines(texts).decode()
    return (_SPARE_SPACE.sub("", lines) if " " in lines else lines).split("\n")

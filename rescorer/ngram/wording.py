"""From written words to a model's words, by one rule in training, perplexity and rescoring.

A word that the vocabulary holds is itself. Any other number, sum, time or sign is its spoken form.
A vocabulary that was made without signs, or from Chinese cut into words, is read in its own way.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer.features.keys import encode, keys_of, split_keys
from rescorer.text.language_tags import claimed
from rescorer.text.letters import fold
from rescorer.text.normalisation import join_lines, normalise, rewritten_lines
from rescorer.text.scripts import CHARACTER, has_unspaced, is_cut, unspaced_language
from rescorer.text.spans import word_spans
from rescorer.text.spoken import spoken_forms
from rescorer.text.words import CURRENCIES, SIGNS, UNKNOWN_WORD
from rescorer.tokens import UNKNOWN, Sentences

if TYPE_CHECKING:
    from rescorer.ngram.vocabulary import Vocabulary

_ORDINARY = bytes(range(65, 91)) + bytes(range(97, 123)) + b" \n'.,?!;:\"_-"
_SIGN = re.compile(rf"(?!(?<=\w)&)[{SIGNS}{CURRENCIES},/*~]|^[-.]+")
_THOUSANDS = re.compile(r"(?<=\d)(?=(?:\d{3})+$)")
_IS_CHARACTER = re.compile(CHARACTER).fullmatch
_LONGEST_WORD, _MOST_KEPT = 40, 1 << 16
_LONGEST_JOINED, _LONGEST_UNKNOWN = 16, 3  # characters of an unspaced script in one word
_COMMON_NUMERALS = "1 2 3 4 5 10 20 30 50 100"


class Spoken(NamedTuple):
    """Texts in a model's words."""

    sentences: Sentences
    # For each written word of each text, the model's words for it. "" is part of the word before.
    forms: list[list[str]]

    def times(self, written: np.ndarray) -> np.ndarray:
        """From the written words' times. The words that are said for one share its time evenly."""
        if not len(written):
            return written
        rows: list[list[float]] = []
        spans = iter(written.tolist())
        for forms in self.forms:
            first = len(rows)
            for form, (start, end) in zip(forms, spans, strict=False):
                if count := len(form.split()):
                    edges = [start + (end - start) * at / count for at in range(1, count)]
                    rows += map(list, pairwise([start, *edges, end]))
                elif len(rows) > first:
                    rows[-1][1] = end
        return np.array(rows, np.float32).reshape(-1, 2)


class Wording:
    """`language` is the model's, if known. While `learning`, `vocabulary` is the base's, if any."""

    def __init__(
        self, vocabulary: "Vocabulary | None", language: str | None, learning: bool = False
    ) -> None:
        self._vocabulary, self.language, self._learning = vocabulary, language, learning
        self._decided: dict[tuple[str, str], str | None] = {}

    def lines(self, texts: Sequence[str], languages: Sequence[str | None] = ()) -> bytes:
        """UTF-8 of each text in the model's words, one to a line. Runs of spaces may remain."""

        def reworded(at: int) -> str:
            return " ".join(self.forms(texts[at], languages[at] if languages else None))

        return rewritten_lines(texts, reworded, numbers_too=True)

    def encode(self, texts: Sequence[str], languages: Sequence[str | None] = ()) -> Sentences:
        if len(texts) == 1 and _is_ordinary(texts):
            return encode(texts)
        return Sentences(*split_keys(self.lines(texts, languages), len(texts)))

    def spoken(
        self, texts: Sequence[str], written: Sentences, languages: Sequence[str | None]
    ) -> Spoken | None:
        """None if the model's words are the `written` ones."""
        if _is_ordinary(texts):
            return None
        forms = list(map(self.forms, texts, languages))
        sentences = Sentences(*split_keys(join_lines(map(" ".join, forms)), len(texts)))
        return None if np.array_equal(sentences.keys, written.keys) else Spoken(sentences, forms)

    def forms(self, text: str, language: str | None = None) -> list[str]:
        """See `Spoken.forms`. `language` is the record's."""
        is_unspaced = has_unspaced(text)
        words = self._joined(text) if is_unspaced and self.joins else normalise(text).split()
        odd = [at for at, word in enumerate(words) if word and not word.isalpha()]
        if not odd:
            return words
        language = claimed(language)
        if not language and is_unspaced and self.language in (None, "en"):
            language = unspaced_language(text)
        language = language or self.language or "en"
        written = {at: self._as_written(words[at], language) for at in odd}
        kept = {at: form for at, form in written.items() if form is not None}
        if len(kept) < len(odd):
            for at in kept:
                words[at] = ""
            words = spoken_forms(words, language)
        for at, form in kept.items():
            words[at] = form
        return words

    def _as_written(self, word: str, language: str) -> str | None:
        """The model's words for one that is not all letters, or None for its spoken form."""
        if (word, language) in self._decided:
            return self._decided[word, language]
        if len(word) > _LONGEST_WORD:
            return word
        form = self._decide(word, language)
        if len(self._decided) < _MOST_KEPT and len(language) <= _LONGEST_WORD:
            self._decided[word, language] = form
        return form

    def _decide(self, word: str, language: str) -> str | None:
        if word == UNKNOWN_WORD or self._share_known(word) == 1:
            return word
        has_digit = any(map(str.isdecimal, word))
        bare = " ".join(_SIGN.sub(" ", re.sub("°[cf]$", lambda unit: f" {unit[0]}", word)).split())
        if has_digit or not self._learning:
            for form in (bare, _THOUSANDS.sub(" ", bare)):
                if self._share_known(form) == 1:
                    return form
        said = spoken_forms([word], language)[0]
        is_code = has_digit and (word[0].isalpha() or word[0] == "'")  # such as `mp3`
        is_sure = self._learning or self.language is not None
        if not is_sure and self._share_known(_COMMON_NUMERALS) >= 0.5:
            # It has seen few numbers in words, and would find a long one very unlikely.
            first = spoken_forms([bare], language)[0].partition(" ")[0]
            return first if bare[:1].isdecimal() and self._share_known(first) else bare
        if said != word and not is_code and (is_sure or self._share_known(said) >= 0.5):
            return None
        return word if is_sure or bare else ""

    def _share_known(self, text: str) -> float:
        if self._vocabulary is None or not text:
            return 0.0
        return float(np.mean(self._vocabulary.ids(keys_of(text.split())) != UNKNOWN))

    @cached_property
    def joins(self) -> frozenset[str]:
        """The vocabulary's words of several Chinese, Japanese or Thai characters."""
        vocabulary = self._vocabulary
        if vocabulary is None or vocabulary.spellings.max() < 0xE0:  # no such script in its UTF-8
            return frozenset()
        words = map(fold, filter(has_unspaced, vocabulary.words))
        return frozenset(word for word in words if not _IS_CHARACTER(word))

    def _joined(self, text: str) -> list[str]:
        """Characters that stand together make the longest of `joins`, from the left.

        In a text that was cut into words, a short run is one word even if it is unknown.
        """
        spans, was_cut = word_spans(text), is_cut(text)
        words, at = [span.word for span in spans], 0
        while at < len(spans):
            run, stop = words[at], at + 1
            for last in range(at + 1, min(at + _LONGEST_JOINED, len(spans))):
                if spans[last].start > spans[last - 1].end:
                    break
                run += spans[last].word
                is_whole = last + 1 == len(spans) or spans[last + 1].start > spans[last].end
                is_whole &= not at or spans[at].start > spans[at - 1].end
                if run in self.joins or (
                    was_cut and is_whole and last - at < _LONGEST_UNKNOWN and run.isalpha()
                ):
                    words[at : last + 1], stop = [run, *[""] * (last - at)], last + 1
            at = stop
        return words


def _is_ordinary(texts: Sequence[str]) -> bool:
    """Whether there are only ASCII letters and punctuation, and no word like `twenty-five`."""
    lines = join_lines(texts)
    return not lines.translate(None, _ORDINARY) and not (b"-" in lines and b"y-" in lines.lower())

"""Many pairs of texts, normalised and aligned by a rule."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Literal

import numpy as np
from msgspec import Struct

from rescorer import limits
from rescorer.evaluation import sclite
from rescorer.evaluation.counts import tally
from rescorer.features.keys import plain_keys, split_keys
from rescorer.kernels.threads import in_parallel
from rescorer.text import alignment
from rescorer.text.normalisation import join_lines, normalise, normalise_lines
from rescorer.text.scripts import join_words
from rescorer.text.styles import whisper_pairs
from rescorer.text.whisper import language_for, whisper_texts
from rescorer.tokens import Sentences

Rule = Literal["edit-distance", "sclite"]
Normalisation = Literal["standard", "whisper", "sclite", "none"]
WordPair = tuple[str | None, str | None]  # of the reference and the hypothesis; None is a gap

_NORMALISERS: dict[str, Callable[[str], str]] = {
    "standard": normalise,
    "sclite": sclite.fold,
    "none": str,
}
_PAIRS_A_PART = 4_000  # Parts run side by side, and each fits the processor's cache.
_ODD_ASCII_SPACES = "\t\r\v\f\x1c\x1d\x1e\x1f"


class Confusion(Struct):
    reference: str | None
    hypothesis: str | None
    count: int


class Alignments:
    """The alignments of many pairs of texts, by words or by letters."""

    def __init__(
        self,
        references: Sequence[str],
        hypotheses: Sequence[str],
        rule: Rule = "edit-distance",
        normalisation: Normalisation = "standard",
        name: Callable[[int], str] = str,
        bounded: bool = False,
        by_letter: bool = False,
        language: str | None = None,
        fragments: bool = False,
    ) -> None:
        self._words: Callable[[], list[list[str]]]
        if rule == "sclite":
            language = language_for(" ".join(references[:100]), language)
            split = partial(_split, normalisation, language, by_letter)
            paths = list(sclite.align(references, hypotheses, split, name, bounded, fragments))
            self.steps = np.concatenate([np.empty(0, np.uint8), *(path.steps for path in paths)])
            self.bounds = np.cumsum([0, *(len(path.steps) for path in paths)])
            self._words = lambda: [
                [word for path in paths for word in path.reference],
                [word for path in paths for word in path.hypothesis],
            ]
        else:
            if normalisation == "whisper":
                references, hypotheses = whisper_pairs(references, hypotheses, language)
                normalisation = "none"
            size = max(len(references), 1) if bounded else _PAIRS_A_PART
            pairs = (
                (references[at : at + size], hypotheses[at : at + size])
                for at in range(0, max(len(references), 1), size)
            )
            parts = list(in_parallel(partial(_part, normalisation, by_letter, bounded), pairs))
            self.steps = np.concatenate([steps for steps, _ in parts])
            self.bounds = np.concatenate([[0], *(np.diff(ends) for _, ends in parts)]).cumsum()
            self._words = lambda: [
                _lines(texts, normalisation).decode().split() for texts in (references, hypotheses)
            ]
        self.tallies = tally(self.steps, self.bounds)

    @cached_property
    def _pairs(self) -> list[WordPair]:
        places = alignment.index_pairs(self.steps).T.tolist()
        said, heard = ([*words, None] for words in self._words())  # a gap's index is -1
        return [(said[i], heard[j]) for i, j in zip(*places, strict=True)]

    def letters(self) -> list[str]:
        """The steps of each alignment, spelled with C, S, D and I."""
        letters = np.frombuffer(b"CSDI", np.uint8)[self.steps].tobytes().decode()
        return [letters[begin:end] for begin, end in pairwise(self.bounds.tolist())]

    def pairs(self) -> list[list[WordPair]]:
        return [self._pairs[begin:end] for begin, end in pairwise(self.bounds.tolist())]

    def confusions(self, most: int) -> list[Confusion]:
        wrong = Counter(self._pairs[step] for step in np.flatnonzero(self.steps).tolist())
        return [Confusion(*pair, times) for pair, times in wrong.most_common(most)]


def _part(
    normalisation: Normalisation,
    by_letter: bool,
    bounded: bool,
    texts: tuple[Sequence[str], Sequence[str]],
) -> tuple[np.ndarray, np.ndarray]:
    """The steps and bounds of some of the pairs."""
    first, second = (_units(side, normalisation, by_letter) for side in texts)
    if bounded:
        limits.ALIGNMENT.check(int(np.diff(first.bounds) @ np.diff(second.bounds)))
    return alignment.edit_steps(first, second, gaps_first=True)


def _units(texts: Sequence[str], normalisation: Normalisation, by_letter: bool) -> Sentences:
    if normalisation == "standard" and not by_letter:
        plain = Sentences(*plain_keys(join_lines(texts), len(texts)))
        if len(plain.bounds):
            return plain
    units = _letter_keys if by_letter else split_keys
    return Sentences(*units(_lines(texts, normalisation), len(texts)))


def normalised(
    texts: Sequence[str], normalisation: Normalisation, language: str | None
) -> list[str]:
    if normalisation == "whisper":
        return whisper_texts(texts, language)
    return list(map(_NORMALISERS[normalisation], texts))


def _split(normalisation: Normalisation, language: str, by_letter: bool, text: str) -> list[str]:
    words = normalised([text], normalisation, language)[0].split()
    return list("".join(words)) if by_letter else words


def _lines(texts: Sequence[str], normalisation: Normalisation) -> bytes:
    """UTF-8 with a text to a line, and only plain spaces between words."""
    if normalisation == "standard":
        return normalise_lines(texts)
    lines = "\n".join(texts)
    odd_spaces = not lines.isascii() or any(space in lines for space in _ODD_ASCII_SPACES)
    if odd_spaces or lines.count("\n") != len(texts) - 1:
        lines = "\n".join(" ".join(text.split()) for text in texts)
    return _NORMALISERS[normalisation](lines).encode(errors="replace")


def _letter_keys(lines: bytes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Code points and bounds. One space between two words counts as a letter, in scripts that
    write one."""
    texts = [join_words(line.split()) for line in lines.decode().split("\n")][:count]
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    return points.astype(np.int64), np.cumsum([0, *map(len, texts)])

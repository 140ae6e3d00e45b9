"""Many pairs of texts, normalised and aligned by a rule."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Literal, NamedTuple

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
_CHARACTERS_A_PART = 100_000  # of the references. A thread costs more than it saves on fewer.
_ODD_ASCII_SPACES = "\t\r\v\f\x1c\x1d\x1e\x1f"


class Confusion(Struct):
    reference: str | None
    hypothesis: str | None
    count: int


class _Part(NamedTuple):
    """The alignments of some pairs."""

    steps: np.ndarray
    tallies: np.ndarray
    is_ordinary: bool  # if so, the texts are known to be ASCII with no alternation


class Alignments:
    """The alignments of many pairs of texts, by words or by letters."""

    def __init__(self, parts: list[_Part], words: Callable[[], list[list[str]]]) -> None:
        """`words` gives all the references' words, and all the hypotheses'."""
        self._parts, self._words = parts, words
        self.tallies = np.concatenate([part.tallies.T for part in parts], axis=1).T
        self.is_ordinary = all(part.is_ordinary for part in parts)

    @cached_property
    def steps(self) -> np.ndarray:
        return np.concatenate([part.steps for part in self._parts])

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.append(0, self.tallies.sum(axis=1).cumsum())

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


def by_edit_distance(
    references: Sequence[str],
    hypotheses: Sequence[str],
    normalisation: Normalisation = "standard",
    language: str | None = None,
    bounded: bool = False,
    by_letter: bool = False,
) -> Alignments:
    """With `bounded`, the limit on an alignment holds for all the pairs together."""
    if normalisation == "whisper":
        references, hypotheses = whisper_pairs(references, hypotheses, language)
        normalisation = "none"

    def part(pairs: slice) -> _Part:
        first, is_ordinary = _units(references[pairs], normalisation, by_letter)
        second, is_too = _units(hypotheses[pairs], normalisation, by_letter)
        if bounded:
            limits.ALIGNMENT.check(int(np.diff(first.bounds) @ np.diff(second.bounds)))
        steps, bounds = alignment.edit_steps(first, second, gaps_first=True)
        return _Part(steps, tally(steps, bounds), is_ordinary and is_too)

    def words() -> list[list[str]]:
        return [_lines(texts, normalisation).decode().split() for texts in (references, hypotheses)]

    return Alignments(
        list(in_parallel(part, [slice(None)] if bounded else _cut(references))), words
    )


def by_sclite(
    references: Sequence[str],
    hypotheses: Sequence[str],
    normalisation: Normalisation,
    language: str | None,
    bounded: bool,
    name: Callable[[int], str],
    by_letter: bool = False,
    fragments: bool = False,
) -> Alignments:
    """`name` gives the name of the pair at each place, for messages."""
    language = language_for(" ".join(references[:100]), language)
    split = partial(_split, normalisation, language, by_letter)
    paths = list(sclite.align(references, hypotheses, split, name, bounded, fragments))
    steps = np.concatenate([np.empty(0, np.uint8), *(path.steps for path in paths)])
    tallies = tally(steps, np.cumsum([0, *(len(path.steps) for path in paths)]))

    def words() -> list[list[str]]:
        said = [word for path in paths for word in path.reference]
        return [said, [word for path in paths for word in path.hypothesis]]

    return Alignments([_Part(steps, tallies, False)], words)


def _cut(texts: Sequence[str]) -> list[slice]:
    """Parts to run side by side, each of which fits the processor's cache."""
    sample = texts[:: 1 + len(texts) // 64]
    characters = sum(map(len, sample)) * len(texts) // max(len(sample), 1)
    size = 1 + len(texts) // max(characters // _CHARACTERS_A_PART, 1)
    return [slice(at, at + size) for at in range(0, max(len(texts), 1), size)]


def _units(
    texts: Sequence[str], normalisation: Normalisation, by_letter: bool
) -> tuple[Sentences, bool]:
    """Also whether the texts are known to be ordinary."""
    if normalisation != "standard" or by_letter:
        units = _letter_keys if by_letter else split_keys
        return Sentences(*units(_lines(texts, normalisation), len(texts))), False
    lines = join_lines(texts)
    keys, bounds = plain_keys(lines, len(texts))
    if len(bounds):
        return Sentences(keys, bounds), True
    is_ordinary = lines.isascii() and b"{" not in lines
    return Sentences(*split_keys(normalise_lines(texts), len(texts))), is_ordinary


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

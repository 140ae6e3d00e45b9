"""Word, character and sentence error rates between references and hypotheses."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from msgspec import Struct, structs

from rescorer import limits
from rescorer.errors import InputError
from rescorer.evaluation import sclite
from rescorer.evaluation.counts import Counts, tally, words_of
from rescorer.features.keys import Sentences, split_keys
from rescorer.text import alignment
from rescorer.text.normalisation import normalise, normalise_lines
from rescorer.text.scripts import join_words

Rule = Literal["edit-distance", "sclite"]
Normalisation = Literal["standard", "sclite", "none"]
WordPair = tuple[str | None, str | None]  # of the reference and the hypothesis; None is a gap

_NORMALISERS: dict[str, Callable[[str], str]] = {
    "standard": normalise,
    "sclite": sclite.fold,
    "none": str,
}
_BATCH = 64  # One unusual text sends its whole batch down the normaliser's slow path.
_ODD_ASCII_SPACES = "\t\r\v\f\x1c\x1d\x1e\x1f"


class Confusion(Struct):
    reference: str | None
    hypothesis: str | None
    count: int


class CharacterCounts(Struct):
    cer: float | None
    errors: int
    characters: int
    substitutions: int
    deletions: int
    insertions: int


class Aligned(Struct):
    id: str
    steps: str  # a letter to a pair: Correct, Substitution, Deletion, Insertion
    pairs: list[WordPair]


class WordErrors(Counts, kw_only=True, omit_defaults=True):
    """The totals, how they were counted, and whatever detail was asked for."""

    rule: Rule
    normalisation: Normalisation
    warnings: list[str]
    characters: CharacterCounts | None = None
    speakers: dict[str, Counts] | None = None
    confusions: list[Confusion] | None = None
    alignments: list[Aligned] | None = None


def word_errors(
    references: Sequence[str],
    hypotheses: Sequence[str],
    *,
    rule: Rule = "edit-distance",
    normalisation: Normalisation | None = None,
    ids: Sequence[str] | None = None,
    speakers: Sequence[str] | None = None,
    cer: bool = False,
    confusions: int = 0,
    alignments: bool = False,
    bounded: bool = False,
) -> WordErrors:
    """Compare each reference with the hypothesis at the same place.

    Normalisation is by default the standard one, or sclite's under its rule. `ids` name the
    utterances in messages and alignments. `confusions` is how many of the commonest to list.
    The limits on an alignment hold for each pair or, if `bounded`, for all of them together.
    """
    normalisation = normalisation or ("sclite" if rule == "sclite" else "standard")
    _check(references, rule, normalisation, hypotheses=hypotheses, ids=ids, speakers=speakers)
    if bounded:
        limits.WER_PAIRS.check(len(references))
        limits.WER_CHARACTERS.check(sum(map(len, references)) + sum(map(len, hypotheses)))
    name = (lambda place: str(place + 1)) if ids is None else ids.__getitem__
    if rule != "sclite":
        _refuse_alternations(references, hypotheses, name)
    align = partial(Alignments, references, hypotheses, rule, normalisation, name, bounded)
    words = align()
    found = WordErrors(
        *structs.astuple(Counts.of(words.tallies)),
        rule=rule,
        normalisation=normalisation,
        warnings=[],
    )
    if empty := np.flatnonzero(words_of(words.tallies) == 0).tolist():
        found.warnings.append(
            "empty references, against which any word is an insertion: "
            + list_some([name(place) for place in empty])
        )
    if cer:
        letters = Counts.of(align(by_letter=True).tallies)
        found.characters = CharacterCounts(*structs.astuple(letters)[:6])
    if speakers is not None:
        found.speakers = {
            speaker: Counts.of(words.tallies[places])
            for speaker, places in sorted(group_places(speakers).items())
        }
    if confusions:
        found.confusions = words.confusions(confusions)
    if alignments:
        names = map(name, range(len(references)))
        found.alignments = list(map(Aligned, names, words.letters(), words.pairs()))
    return found


def _check(
    references: Sequence[str], rule: str, normalisation: str, **others: Sequence[str] | None
) -> None:
    for value, choices in ((rule, get_args(Rule)), (normalisation, get_args(Normalisation))):
        if value not in choices:
            raise InputError(f"{value[:40]!r} is not one of {', '.join(choices)}")
    for what, items in {"references": references, **others}.items():
        if isinstance(items, str):
            raise InputError(f"{what} must be a list of strings, not one string")
        if items is not None and len(items) != len(references):
            raise InputError(f"there are {len(references):,} references but {len(items):,} {what}")


def _refuse_alternations(
    references: Sequence[str], hypotheses: Sequence[str], name: Callable[[int], str]
) -> None:
    """Edit distance would count every alternative as a word that had to be said."""
    for texts in (references, hypotheses):
        for place, text in enumerate(texts):
            if "{" in text and sclite.ALTERNATION.search(text):
                raise InputError(
                    f"utterance {name(place)[:80]}: "
                    "an alternation, { a / b }, needs the rule sclite"
                )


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
    ) -> None:
        self._words: Callable[[], list[list[str]]]
        if rule == "sclite":
            split = partial(_split, normalisation, by_letter)
            paths = list(sclite.align(references, hypotheses, split, name, bounded))
            self.steps = np.concatenate([np.empty(0, np.uint8), *(path.steps for path in paths)])
            self.bounds = np.cumsum([0, *(len(path.steps) for path in paths)])
            self._words = lambda: [
                [word for path in paths for word in path.reference],
                [word for path in paths for word in path.hypothesis],
            ]
        else:
            sides = [_lines(texts, normalisation) for texts in (references, hypotheses)]
            units = _letter_keys if by_letter else split_keys
            first, second = (Sentences(*units(lines, len(references))) for lines in sides)
            if bounded:
                limits.ALIGNMENT.check(int(np.diff(first.bounds) @ np.diff(second.bounds)))
            self.steps, self.bounds = alignment.edit_steps(first, second)
            self._words = lambda: [lines.decode().split() for lines in sides]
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


def _split(normalisation: Normalisation, by_letter: bool, text: str) -> list[str]:
    words = _NORMALISERS[normalisation](text).split()
    return list("".join(words)) if by_letter else words


def _lines(texts: Sequence[str], normalisation: Normalisation) -> bytes:
    """UTF-8 with a text to a line, and only plain spaces between words."""
    if normalisation == "standard":
        starts = range(0, len(texts), _BATCH)
        return b"\n".join(normalise_lines(texts[start : start + _BATCH]) for start in starts)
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


def group_places(labels: Sequence[str | None]) -> dict[str, list[int]]:
    """Where each label stands."""
    groups: dict[str, list[int]] = {}
    for place, label in enumerate(labels):
        if label is not None:
            groups.setdefault(label, []).append(place)
    return groups


def list_some(names: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:80] for name in names[:most]) + rest

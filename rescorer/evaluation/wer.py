"""Word, character and sentence error rates between references and hypotheses."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, filterfalse
from typing import Literal, get_args

import numpy as np
from msgspec import Struct, structs

from rescorer import limits
from rescorer.errors import InputError
from rescorer.evaluation.alignments import (
    Alignments,
    Confusion,
    Normalisation,
    Rule,
    WordPair,
    by_edit_distance,
    by_sclite,
    normalised,
)
from rescorer.evaluation.counts import Counts, words_of
from rescorer.evaluation.markup import ALTERNATION
from rescorer.evaluation.terms import TermCounts, Terms, aligned_term_errors, term_counts
from rescorer.text.normalisation import normalise
from rescorer.text.scripts import has_unspaced
from rescorer.text.styles import style_warnings
from rescorer.text.whisper import language_for

Measure = Literal["word error rate", "mixed error rate"]

_NAMED = 10  # utterances in a warning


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
    measure: Measure
    warnings: list[str]
    terms: TermCounts | None = None
    other: Counts | None = None  # the words that are not terms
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
    language: str | None = None,
    terms: Sequence[str] | None = None,
    fragments: bool = False,
    ids: Sequence[str] | None = None,
    speakers: Sequence[str] | None = None,
    cer: bool = False,
    confusions: int = 0,
    alignments: bool = False,
    bounded: bool = False,
) -> WordErrors:
    """Compare each reference with the hypothesis at the same place.

    Normalisation is by default the standard one, or sclite's under its rule. `language` chooses
    between Whisper's two. Errors on the words of `terms` are also counted apart. With `fragments`,
    under sclite's rule, `th-` matches `the`. `ids` name the utterances in messages and alignments.
    `confusions` is how many of the commonest to list.
    The limits on an alignment hold for each pair or, if `bounded`, for all of them together.
    """
    is_default = normalisation is None and rule != "sclite"
    normalisation = normalisation or ("sclite" if rule == "sclite" else "standard")
    _check(references, rule, normalisation, hypotheses=hypotheses, ids=ids, speakers=speakers)
    if fragments and rule != "sclite":
        raise InputError("fragments are matched only under the rule sclite")
    if isinstance(terms, str):
        raise InputError("terms must be a list of strings, not one string")
    if bounded:
        limits.WER_PAIRS.check(len(references))
        limits.WER_CHARACTERS.check(sum(map(len, chain(references, hypotheses, terms or ()))))
        for term in terms or ():
            limits.PHRASE_WORDS.check(len(normalise(term).split()))
    name = (lambda place: str(place + 1)) if ids is None else ids.__getitem__
    texts = references, hypotheses, normalisation, language, bounded
    align: Callable[..., Alignments]
    if rule == "sclite":
        align = partial(by_sclite, *texts, name)
        words = align(fragments=fragments)
    else:
        align = partial(by_edit_distance, *texts)
        words = align()
        if not words.is_ordinary:
            _refuse_alternations(references, hypotheses, name)
    found = WordErrors(
        *structs.astuple(Counts.of(words.tallies)),
        rule=rule,
        normalisation=normalisation,
        measure=measure_of(() if words.is_ordinary else references, normalisation),
        warnings=style_warnings(references, hypotheses) if is_default else [],
    )
    if terms is not None:
        spoken = language_for(" ".join(references[:100]), language)
        listed = Terms(normalised(terms, normalisation, spoken))
        found.terms, found.other = term_counts(aligned_term_errors(words, listed))
    if len(empty := np.flatnonzero(words_of(words.tallies) == 0)):
        found.warnings.append(
            "empty references, against which any word is an insertion: "
            + list_some(list(map(name, empty[:_NAMED].tolist())), total=len(empty))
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


def measure_of(references: Iterable[str], normalisation: Normalisation) -> Measure:
    """Where characters count as words, the field calls the rate mixed."""
    is_mixed = normalisation in ("standard", "whisper") and any(
        map(has_unspaced, filterfalse(str.isascii, references))
    )
    return "mixed error rate" if is_mixed else "word error rate"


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
        for place, text in enumerate(texts if "{" in "".join(texts) else ()):
            if "{" in text and ALTERNATION.search(text):
                raise InputError(
                    f"utterance {name(place)[:80]}: "
                    "an alternation, { a / b }, needs the rule sclite"
                )


def group_places(labels: Sequence[str | None]) -> dict[str, list[int]]:
    """Where each label stands."""
    groups: dict[str, list[int]] = {}
    for place, label in enumerate(labels):
        if label is not None:
            groups.setdefault(label, []).append(place)
    return groups


def list_some(names: Sequence[str], most: int = _NAMED, total: int = 0) -> str:
    """`total` is their number, if `names` are only the first."""
    left = (total or len(names)) - most
    rest = f" and {left:,} more" if left > 0 else ""
    return ", ".join(name[:80] for name in names[:most]) + rest

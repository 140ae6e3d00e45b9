"""What the decoder thought: its scores as columns, its order, and its duplicates merged."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from rescorer import limits
from rescorer.columns.weights import ACOUSTIC, PARTS, POSTERIOR
from rescorer.engine.given_scores import GivenScores, read_scores
from rescorer.errors import InputError
from rescorer.features.keys import Sentences, combine, encode
from rescorer.kernels.compiled import kernel, total_of
from rescorer.kernels.hashing import new_table, set_default
from rescorer.kernels.sorting import best_first
from rescorer.lattice import Lattice
from rescorer.proposals.candidates import Candidates
from rescorer.records import Hypothesis, Record

_SOURCE = attrgetter("source")


def distinct_candidates(hypotheses: Sequence[Hypothesis], record: Record) -> Candidates:
    """One recognizer's `hypotheses`, of this record."""
    return merged(hypotheses, read_scores(hypotheses, record.scale or 1.0, record.ordered))


def merged(hypotheses: Sequence[Hypothesis], given: GivenScores) -> Candidates:
    """The list in the decoder's order: the highest total first, the earliest among equals.

    Of hypotheses with the same normalised words, the first in that order stands for all, with
    its own spelling, scores and times. Ranks count the distinct ones.
    """
    kind, columns, totals, warnings = given
    sentences = encode([hypothesis.text for hypothesis in hypotheses])
    limits.WORDS.check(len(sentences.keys))
    kept, keys, bounds = _distinct(*sentences, totals)
    if not len(kept):
        raise InputError("scores must be finite numbers")
    return Candidates(
        [hypotheses[index] for index in kept.tolist()],
        Sentences(keys, bounds),
        kind,
        {name: column[kept] for name, column in columns.items()},
        warnings,
    )


def by_source(hypotheses: Iterable[Hypothesis]) -> dict[str | None, list[Hypothesis]]:
    lists: dict[str | None, list[Hypothesis]] = {}
    for hypothesis in hypotheses:
        lists.setdefault(hypothesis.source or None, []).append(hypothesis)
    return lists


def has_several_sources(record: Record) -> bool:
    hypotheses = record.hypotheses or ()
    return any(map(_SOURCE, hypotheses)) and len(by_source(hypotheses)) > 1


def decoder_order(record: Record) -> list[str]:
    """The distinct texts of a record's list, as results show them, in the decoder's order.

    Of several recognizers, each one's list comes in turn.
    """
    return [
        hypothesis.shown
        for hypotheses in by_source(record.hypotheses or ()).values()
        for hypothesis in distinct_candidates(hypotheses, record).hypotheses
    ]


def first_choices(record: Record) -> dict[str, str]:
    """The text that each recognizer chose, if there are several."""
    lists = by_source(record.hypotheses or ())
    return {
        name or "unnamed": distinct_candidates(hypotheses, record).hypotheses[0].shown
        for name, hypotheses in lists.items()
        if len(lists) > 1
    }


def lattice_kind(lattice: Lattice) -> str:
    if lattice.lm is not None:
        return PARTS
    return POSTERIOR if lattice.holds_posteriors else ACOUSTIC


@kernel
def _distinct(
    keys: np.ndarray, bounds: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which sentences to keep, in order, with their keys and bounds. None if a total is NaN."""
    kept, kept_keys = np.empty(len(totals), np.int64), np.empty(len(keys), np.int64)
    kept_bounds = np.zeros(len(bounds), np.int64)
    seen, count = new_table(len(totals)), 0
    if np.isfinite(total_of(totals)):
        for index in best_first(totals):
            text, end = 0, kept_bounds[count]
            for position in range(bounds[index], bounds[index + 1]):
                text, kept_keys[end] = combine(text, keys[position]), keys[position]
                end += 1
            if set_default(seen, text, count) == count:
                kept[count], kept_bounds[count + 1] = index, end
                count += 1
    return kept[:count], kept_keys[: kept_bounds[count]], kept_bounds[: count + 1]

"""What the decoder thought: its scores as columns, its order, and its duplicates merged."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from rescorer import limits
from rescorer.columns.weights import ACOUSTIC, PARTS, POSTERIOR, RANKS, TOTAL
from rescorer.errors import InputError
from rescorer.features.keys import Sentences, combine, encode
from rescorer.kernels.compiled import kernel, total_of
from rescorer.kernels.hashing import new_table, set_default
from rescorer.kernels.sorting import best_first
from rescorer.lattice import Lattice
from rescorer.proposals.candidates import Candidates
from rescorer.records import Hypothesis, Record

_FEWEST_COSTS = 5  # fewer scores may be in rising order by chance
_SOURCE = attrgetter("source")


def distinct_candidates(hypotheses: Sequence[Hypothesis], scale: float) -> Candidates:
    """The list in the decoder's order: best-scored first, the earliest among equals.

    Of hypotheses with the same normalised words, the first in that order stands for all, with
    its own spelling, scores and times. Ranks count the distinct ones.
    """
    kind, columns, totals = _first_pass_columns(hypotheses, scale)
    warnings = []
    if kind == RANKS and any(one.score is not None for one in hypotheses):
        warnings.append("only some hypotheses have a score, so rank served as the prior for all")
    sentences = encode([hypothesis.text for hypothesis in hypotheses])
    limits.WORDS.check(len(sentences.keys))
    kept, keys, bounds = _distinct(*sentences, totals)
    if not len(kept):
        raise InputError("scores must be finite numbers")
    order = kept.tolist()
    if order[0] >= _FEWEST_COSTS - 1 and totals[0] > 0 and (totals[1:] > totals[:-1]).all():
        warnings.append("the scores rise down the list, so its last is best; negate them if costs")
    return Candidates(
        [hypotheses[index] for index in order],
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
        for hypothesis in distinct_candidates(hypotheses, record.scale or 1).hypotheses
    ]


def first_choices(record: Record) -> dict[str, str]:
    """The text that each recognizer chose, if there are several."""
    lists = by_source(record.hypotheses or ())
    return {
        name or "unnamed": distinct_candidates(hypotheses, 1.0).hypotheses[0].shown
        for name, hypotheses in lists.items()
        if len(lists) > 1
    }


def lattice_kind(lattice: Lattice) -> str:
    if lattice.lm is not None:
        return PARTS
    return POSTERIOR if lattice.holds_posteriors else ACOUSTIC


def _first_pass_columns(
    hypotheses: Sequence[Hypothesis], scale: float
) -> tuple[str, dict[str, np.ndarray], np.ndarray]:
    """The kind of first pass, its columns, and the scaled total by which the decoder chose."""
    score = _column([hypothesis.score for hypothesis in hypotheses], scale)
    if score is not None and hypotheses[0].acoustic is None and hypotheses[0].lm is None:
        return TOTAL, {"first_pass": score}, score
    acoustic = _column([hypothesis.acoustic for hypothesis in hypotheses], scale)
    lm = _column([hypothesis.lm for hypothesis in hypotheses], 1.0)
    if acoustic is not None:
        kind, first_pass = ACOUSTIC if lm is None else PARTS, acoustic
        total = acoustic if lm is None else acoustic + lm
    elif score is not None:
        kind, first_pass, total = TOTAL, score, score
    else:
        prior = 0.0 - np.log(np.arange(1, len(hypotheses) + 1))
        kind, first_pass, total = RANKS, prior, prior
    columns = {"first_pass": first_pass} | ({} if lm is None else {"first_pass_lm": lm})
    return kind, columns, total if score is None else score


def _column(values: list[float | None], scale: float) -> np.ndarray | None:
    if None in values:
        return None
    column = np.array(values, float)
    return column if scale == 1 else scale * column


@kernel
def _distinct(
    keys: np.ndarray, bounds: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which sentences to keep, in order, with their keys and bounds. None if a total is NaN."""
    kept, kept_keys, kept_bounds = np.empty_like(bounds), np.empty_like(keys), np.zeros_like(bounds)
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

"""From the outcomes of many utterances to the answer: should this model be deployed?"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np
from msgspec import structs

from rescorer.errors import InputError
from rescorer.evaluation.counts import Counts, errors_of, words_of
from rescorer.evaluation.display import printable
from rescorer.evaluation.findings import (
    Calibration,
    Comparison,
    Contribution,
    Evaluation,
    Points,
    Slice,
    Totals,
)
from rescorer.evaluation.outcomes import DEPTHS, Outcome
from rescorer.evaluation.reweighting import LM_FACTORS
from rescorer.evaluation.significance import Gain, paired_gain, verdict
from rescorer.evaluation.terms import TermErrors, term_counts
from rescorer.evaluation.wer import group_places, list_some, measure_of
from rescorer.results import warning_kind
from rescorer.text.styles import Style, style_warnings

_LENGTHS = {"0 to 2 words": 2, "3 to 5": 5, "6 to 10": 10, "11 to 20": 20, "21 or more": np.inf}
_CONFIDENCE_BINS = 10
_MOST_WARNINGS = 10


def summarise(outcomes: Sequence[Outcome], normalisation: Style | None = None) -> Evaluation:
    """`normalisation` is that of the trial, if one was asked for."""
    if not outcomes:
        raise InputError("there are no records to evaluate")
    tallies = {
        name: np.array([one.tallies[name] for one in outcomes]) for name in outcomes[0].tallies
    }
    words = words_of(tallies["first_pass"])
    if not words.any():
        raise InputError("every reference is empty, so there is no error rate")
    before, after = errors_of(tallies["first_pass"]), errors_of(tallies["rescored"])
    groups, grouped_by = _groups(outcomes)
    gain_over = partial(paired_gain, errors=after, words=words, groups=groups)
    sources = _by_source(outcomes)
    gain, baseline = gain_over(before), "the first pass"
    if whole := {name: errors_of(own) for name, own in sources.items() if len(own) == len(after)}:
        best = min(whole, key=lambda name: whole[name].sum())
        gain, baseline = gain_over(whole[best]), f"the best recognizer alone, {printable(best)}"
    lm_unit = Counter(one.lm_unit for one in outcomes).most_common(1)[0][0]
    by_lm_weight = np.sum([one.by_lm_weight for one in outcomes], axis=0) / words.sum()

    compared = None
    if "rival" in tallies:
        lead = gain_over(errors_of(tallies["rival"]))
        sentence = verdict(lead, "The model", "the compared one", grouped_by)
        compared = Comparison(Counts.of(tallies["rival"]), lead, sentence)
    first_pass, rescored = (_totals(outcomes, tallies, name) for name in ("first_pass", "rescored"))
    said, heard = ([one.texts[name] for one in outcomes] for name in ("reference", "first_pass"))
    return Evaluation(
        first_pass=first_pass,
        rescored=rescored,
        oracle=Counts.of(tallies["oracle"]),
        gain=gain,
        verdict=verdict(gain, "Rescoring", baseline, grouped_by),
        groups=int(groups.max()) + 1,
        grouped_by=grouped_by,
        fixed=int(np.count_nonzero(after < before)),
        broken=int(np.count_nonzero(after > before)),
        contributions=_contributions(outcomes, after, words.sum(), gain_over),
        breakdowns=_breakdowns(outcomes, tallies, words),
        lm_weight=lm_unit,
        wer_by_lm_weight=_points(lm_unit * LM_FACTORS, by_lm_weight),
        oracle_by_depth=_oracle_by_depth(outcomes, words.sum()),
        calibration=_calibration(np.array([one.confidence for one in outcomes]), after == 0),
        rule="edit-distance",
        normalisation=normalisation or "standard",
        measure=measure_of(said, "standard"),
        warnings=_warnings(outcomes, words)
        + ([] if normalisation else style_warnings(said, heard)),
        compared=compared,
        sources={name: Counts.of(own) for name, own in sources.items()},
        terms=rescored.terms,
        other=rescored.other,
    )


def _by_source(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    names = dict.fromkeys(name for one in outcomes for name in one.sources)
    return {
        name: np.array([one.sources[name] for one in outcomes if name in one.sources])
        for name in names
    }


def _totals(outcomes: Sequence[Outcome], tallies: dict[str, np.ndarray], name: str) -> Totals:
    totals = Totals(*structs.astuple(Counts.of(tallies[name])))
    if any(one.terms for one in outcomes):
        totals.terms, totals.other = term_counts(
            [one.terms.get(name) or TermErrors.without_terms(one.tallies[name]) for one in outcomes]
        )
    return totals


def _groups(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, str]:
    """The number of each utterance's group, and what the groups are called."""
    labels = [_group(one, place) for place, one in enumerate(outcomes)]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    units = " and ".join(dict.fromkeys(unit for unit, _ in numbers))
    return np.array([numbers[label] for label in labels]), units


def _group(outcome: Outcome, place: int) -> tuple[str, object]:
    """What to resample: an utterance's conversation, else its speaker, else the utterance."""
    if outcome.conversation is not None:
        return "conversations", outcome.conversation
    speaker = outcome.traits["speaker"]
    return ("utterances", place) if speaker is None else ("speakers", speaker)


def _contributions(
    outcomes: Sequence[Outcome], after: np.ndarray, words: int, gain_over: Callable[..., Gain]
) -> list[Contribution]:
    tables: dict[Literal["context", "column"], list[dict[str, int]]] = {
        "context": [one.context_off for one in outcomes],
        "column": [one.column_off for one in outcomes],
    }
    found = []
    for kind, rows in tables.items():
        for name in dict.fromkeys(name for row in rows for name in row):
            errors = np.array([row.get(name, own) for row, own in zip(rows, after, strict=True)])
            found.append(Contribution(name, kind, float(errors.sum() / words), gain_over(errors)))
    return sorted(found, key=lambda one: -one.gain.absolute)


def _breakdowns(
    outcomes: Sequence[Outcome], tallies: dict[str, np.ndarray], words: np.ndarray
) -> dict[str, list[Slice]]:
    groups = {
        trait: sorted(group_places([one.traits[trait] for one in outcomes]).items())
        for trait in outcomes[0].traits
    }
    bands = np.searchsorted(list(_LENGTHS.values()), words)
    groups["length"] = [
        (name, np.flatnonzero(bands == band).tolist()) for band, name in enumerate(_LENGTHS)
    ]
    return {
        trait: [
            Slice(name, Counts.of(tallies["first_pass"][at]), Counts.of(tallies["rescored"][at]))
            for name, at in members
            if at
        ]
        for trait, members in groups.items()
        if members
    }


def _oracle_by_depth(outcomes: Sequence[Outcome], words: int) -> dict[str, Points]:
    deepest = int(np.searchsorted(DEPTHS, max(one.listed for one in outcomes))) + 1
    errors = {
        order: np.sum([one.by_depth[order] for one in outcomes], axis=0)
        for order in ("first_pass", "rescored")
        if all(order in one.by_depth for one in outcomes)
    }
    return {
        order: _points(np.array(DEPTHS), own / words)[:deepest] for order, own in errors.items()
    }


def _calibration(confidence: np.ndarray, right: np.ndarray) -> Calibration:
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    rows = [
        (float(confidence[inside].mean()), float(right[inside].mean()), int(inside.sum()))
        for inside in (bins == number for number in np.unique(bins))
    ]
    return Calibration(rows, sum(abs(said - was) * size for said, was, size in rows) / len(right))


def _warnings(outcomes: Sequence[Outcome], words: np.ndarray) -> list[str]:
    repeated = [name for name, times in Counter(one.id for one in outcomes).items() if times > 1]
    empty = [outcomes[place].id for place in np.flatnonzero(words == 0).tolist()]
    named = {"repeated ids, each counted every time": repeated, "empty references": empty}
    given = [warning for one in outcomes for warning in one.warnings]
    first = {warning_kind(warning): warning for warning in reversed(given)}
    seen = Counter(first[warning_kind(warning)] for warning in given)
    return [
        *(f"{what}: {list_some(names, 3)}" for what, names in named.items() if names),
        *(
            f"{warning} ({times:,} of {len(outcomes):,} records)"
            for warning, times in seen.most_common(_MOST_WARNINGS)
        ),
    ]


def _points(xs: np.ndarray, ys: np.ndarray) -> Points:
    return list(zip(xs.tolist(), ys.tolist(), strict=True))

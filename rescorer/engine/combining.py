"""Reading a record of several recognizers: their combination, and then their own hypotheses."""

from math import exp, expm1, log
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from rescorer import limits
from rescorer.columns.phrases import Phrases
from rescorer.columns.weights import COMBINED
from rescorer.combination.ballot import Row, ballot_of
from rescorer.combination.chances import chances_of, chances_with_majority
from rescorer.combination.favouring import boosts_of
from rescorer.combination.judge import odds_of
from rescorer.combination.path import Path, best_path
from rescorer.combination.writing import best_written_first, written
from rescorer.engine.first_pass import by_source, distinct_candidates
from rescorer.features.keys import split_keys
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates, Combination, softmax
from rescorer.records import Hypothesis, Record
from rescorer.text.normalisation import join_lines, normalise
from rescorer.tokens import Sentences

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

_MOST_ROWS, _MOST_OF_A_SOURCE = 40, 5


def combined_candidates(model: "Rescorer", moment: Moment, phrases: Phrases | None) -> Candidates:
    """Each candidate's `first_pass` is the log probability that all its words are right."""
    rows, unheard = rows_of(moment.record)
    ballot = ballot_of(rows, moment.record.language)
    odds = odds_of(ballot, moment, model.lm, model.combiner)
    if phrases:
        odds += boosts_of(ballot, phrases.glossary)
    chances = (chances_of if model.combiner else chances_with_majority)(ballot, odds)
    preference = best_written_first(ballot, chances)
    path = best_path(ballot, chances, preference)
    combined, changes = written(ballot, path, preference[0])

    hypotheses = [combined, *(row.hypothesis for row in rows), *unheard]
    text = normalise(combined.text) if changes else ballot.texts[preference[0]]
    texts = [text, *ballot.texts, *(normalise(one.shown) for one in unheard)]
    ranks = {text: rank for rank, text in enumerate(dict.fromkeys(texts[1:]), 1)}
    kept = [texts.index(text) for text in dict.fromkeys(texts[: 1 + len(rows)])]
    logprobs = _logprobs(path, kept)
    if unheard:
        firsts = {text: at for at, text in reversed([*enumerate(texts)])}
        kept = sorted(firsts.values())
        logprobs += [min(logprobs) - 1] * (len(kept) - len(logprobs))
    return Candidates(
        [
            replace(one, text=one.display, display=None) if one.display else one
            for one in map(hypotheses.__getitem__, kept)
        ],
        Sentences(*split_keys(join_lines([texts[at] for at in kept]), len(kept))),
        COMBINED,
        {"first_pass": np.array(logprobs)},
        combination=Combination(changes, [ranks.get(texts[at]) for at in kept]),
    )


def _logprobs(path: Path, kept: list[int]) -> list[float]:
    """Rows that only write the path another way must not take its share."""
    others = [min(path.row_logprobs[at - 1], path.logprob) for at in kept[1:]]
    left, taken = max(-expm1(path.logprob), 1e-9), sum(map(exp, others))
    cut = log(taken / left) if taken > left else 0.0
    return [path.logprob, *(logprob - cut for logprob in others)]


def rows_of(record: Record) -> tuple[list[Row], list[Hypothesis]]:
    """The best few of each source's list, which share its vote; and the rest, which have none."""
    lists = by_source(record.hypotheses or ())
    limits.SOURCES.check(len(lists))
    most = max(min(_MOST_OF_A_SOURCE, _MOST_ROWS // len(lists)), 1)
    rows, unheard = [], []
    for source, hypotheses in enumerate(lists.values()):
        if len(hypotheses) == 1:
            rows.append(Row(hypotheses[0], source, 1.0))
            continue
        own = distinct_candidates(hypotheses, record)
        hypotheses, totals = own.hypotheses, sum(own.scores.values(), np.zeros(1))[:most]
        # Some decoders' scores hardly differ, so rank counts too.
        by_rank = -2 * np.log1p(range(len(totals)))
        shares = softmax(np.minimum.accumulate(totals) + by_rank).tolist()
        rows += [
            Row(one, source, max(share, 1e-3))
            for one, share in zip(hypotheses, shares, strict=False)
        ]
        unheard += hypotheses[most:]
    return rows, unheard

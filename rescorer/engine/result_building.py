"""The result for a decided record, with whatever else the record asked for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rescorer.engine.deciding import Decision
from rescorer.engine.explaining import explained_tokens
from rescorer.engine.reading import LATTICE_TOP
from rescorer.engine.scoring import Scored
from rescorer.proposals.candidates import Candidates, Combination
from rescorer.results import Explanation, Ranked, Result
from rescorer.text.alignment import pairwise_distances
from rescorer.tokens import Sentences

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

_MOST_FOR_MBR = 200


def build_result(scored: Scored, decision: Decision, model: "Rescorer") -> Result:
    record, searched = scored.reading.moment.record, scored.reading.searched
    candidates, predictions = scored.candidates, scored.detail.predictions
    shown = decision.order[: record.top or (LATTICE_TOP if searched else None)]
    ranked = _entries(scored, decision, shown)
    used: list[str] = []
    warnings = [*record.warnings, *model.unused_in(record), *candidates.warnings]
    for prediction in predictions.values():
        used += prediction.used
        warnings += prediction.warnings
    if any(scored.matched or ()):
        used.append("phrases")
    warnings += decision.warnings
    result = Result(
        record.id, ranked[0].text, ranked, _distinct(used), _distinct(warnings), model.fingerprint
    )

    if record.explain:
        cut = [] if 0 in shown else [0]  # the decoder's choice is always explained
        first_pass = _entries(scored, decision, cut)
        explained = explained_tokens(scored, shown + cut, model.lm)
        for entry, tokens in zip(ranked + first_pass, explained, strict=True):
            entry.tokens = tokens[:-1] if record.partial else tokens
        notes = {name: one.note for name, one in predictions.items() if one.note is not None}
        result.explanation = Explanation(decision.weights, notes, *first_pass)
    if record.mbr:
        result.mbr_text = _least_risky(candidates, decision)
    if record.return_lattice and record.lattice and searched:
        from rescorer.formats.lattices import export_lattice

        lattice = searched.rescored_lattice(decision.weights["first_pass"])
        result.lattice = export_lattice(lattice, record.return_lattice, record.id, record.lattice)
    return result


def _least_risky(candidates: Candidates, decision: Decision) -> str:
    """Among the likeliest texts, the one with the fewest expected errors against them."""
    likeliest = decision.order[:_MOST_FOR_MBR]
    texts = [candidates.keys_of(at) for at in likeliest]
    sentences = Sentences(np.concatenate(texts), np.cumsum([0, *map(len, texts)]))
    risk = pairwise_distances(sentences) @ decision.shares[likeliest]
    return candidates.hypotheses[likeliest[int(np.argmin(risk))]].shown


def _entries(scored: Scored, decision: Decision, indexes: Sequence[int]) -> list[Ranked]:
    names, rows, totals = decision.weights, decision.rows, decision.totals
    candidates, words, confidences = scored.candidates, scored.words, decision.confidences
    hypotheses, decoded = candidates.hypotheses, candidates.decoded
    entries = [
        Ranked(
            hypotheses[at].shown,
            totals[at],
            confidences[at],
            at + 1 if at < decoded else None,
            "decoder" if at < decoded else candidates.proposals[at - decoded].origin,
            dict(zip(names, rows[at])),  # noqa: B905  # a keyword doubles the call's cost
            words[at],
            words[at] is not hypotheses[at].words,
            scored.matched[at] if scored.matched else None,
            candidates.changes.get(at),
        )
        for at in indexes
    ]
    if candidates.combination:
        for at, entry in zip(indexes, entries, strict=True):
            _credit_sources(entry, at, candidates, candidates.combination)
    return entries


def _credit_sources(
    entry: Ranked, at: int, candidates: Candidates, combination: Combination
) -> None:
    """A text that is built on the combination lists the combination's edits before its own."""
    is_proposed = at >= candidates.decoded
    built_on = candidates.proposals[at - candidates.decoded].source if is_proposed else at
    entry.source = candidates.hypotheses[built_on].source
    if built_on == 0 and combination.changes:
        entry.edits = combination.changes + (entry.edits or [])
    if not is_proposed:
        entry.first_pass_rank = combination.ranks[at]
        entry.origin = "combination" if at == 0 and combination.changes else "decoder"


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names)) if len(names) > 1 else names

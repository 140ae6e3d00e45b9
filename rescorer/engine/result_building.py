"""The result for a ranked record, with whatever else the record asked for."""

from rescorer.engine.explaining import explained_tokens
from rescorer.engine.ranking import Ranking
from rescorer.engine.scoring import LATTICE_TOP, Scored
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.results import Explanation, Ranked, Result
from rescorer.text.alignment import pairwise_distances


def answer(scored: Scored, ranking: Ranking, lm: LanguageModel, moment: Moment) -> Result:
    record, candidates = moment.record, scored.candidates
    shown = ranking.order[: record.top or (LATTICE_TOP if scored.searched else None)]
    ranked = _entries(scored, ranking, shown)
    used = [name for prediction in scored.detail.predictions.values() for name in prediction.used]
    if scored.matched is not None:
        used.append("phrases")
    result = Result(record.id, ranked[0].text, ranked, _distinct(used), _distinct(moment.warnings))

    if record.explain:
        cut = [] if 0 in shown else [0]  # the decoder's choice is always explained
        first_pass = _entries(scored, ranking, cut)
        explained = explained_tokens(scored, shown + cut, lm)
        for entry, tokens in zip(ranked + first_pass, explained, strict=True):
            entry.tokens = tokens
        result.explanation = Explanation(ranking.weights, moment.notes, *first_pass)
    if record.mbr:
        risk = pairwise_distances(candidates.sentences) @ ranking.shares
        result.mbr_text = candidates.hypotheses[min(ranking.order, key=risk.__getitem__)].shown
    if record.return_lattice and record.lattice and scored.searched:
        from rescorer.formats.lattices import export_lattice

        lattice = scored.searched.rescored_lattice(ranking.weights["first_pass"])
        result.lattice = export_lattice(lattice, record.return_lattice, record.id, record.lattice)
    return result


def _entries(scored: Scored, ranking: Ranking, indexes: list[int]) -> list[Ranked]:
    names, _, rows, totals, _, confidences = ranking
    hypotheses, ranks, words = scored.candidates.hypotheses, scored.candidates.ranks, scored.words
    return [
        Ranked(
            hypotheses[at].shown,
            totals[at],
            confidences[at],
            ranks[at],
            "decoder" if ranks[at] else "correction",
            dict(zip(names, rows[at])),  # noqa: B905  # a keyword doubles the call's cost
            words[at],
            words[at] is not hypotheses[at].words,
            scored.matched[at] if scored.matched else None,
        )
        for at in indexes
    ]


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names)) if len(names) > 1 else names

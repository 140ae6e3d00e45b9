"""From score columns to the result: order, confidences, explanation."""

import math
from collections.abc import Sequence

import numpy as np

from rescorer.compiled import kernel
from rescorer.engine.scoring import LATTICE_TOP, Scored
from rescorer.features.text import normalise
from rescorer.hashing import new_table, set_default
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.prefix_tree import path_to
from rescorer.results import Explanation, Ranked, Result, Token
from rescorer.weights import Tuning, Weights, listed_features, rank

_FOREIGN_SHARE = 0.4  # of unknown words, in every hypothesis


def ranked_result(
    scored: Scored, lm: LanguageModel, tuning: Tuning, moment: Moment
) -> tuple[Result, list[int], np.ndarray]:
    """The result; the candidates in its order; and their shares of the confidence."""
    record, candidates = moment.record, scored.candidates
    weights = _weights_in_force(scored, moment.warnings)
    names, columns = list(candidates.scores), np.array(list(candidates.scores.values()))
    vector = np.array([weights[name] for name in names], float)
    by_score, totals, shares = rank(columns, vector, tuning.confidence_scale)
    order, rows, scores = by_score.tolist(), columns.T.tolist(), totals.tolist()
    confidences = shares.tolist()
    if tuning.listed:
        features = listed_features(
            confidences[order[0]], dict(zip(names, rows[order[0]], strict=True))
        )
        odds = math.exp(min(sum(map(float.__mul__, tuning.listed, features)), 50))
        confidences = (shares * (odds / (1 + odds))).tolist()

    shown = order[: record.top or (LATTICE_TOP if scored.searched else None)]
    if first_is_cut := record.explain and 0 not in shown:
        shown.append(0)
    hypotheses, ranks, words = candidates.hypotheses, candidates.ranks, scored.words
    ranked = [
        Ranked(
            hypotheses[index].shown,
            scores[index],
            confidences[index],
            ranks[index],
            "decoder" if ranks[index] else "correction",
            dict(zip(names, rows[index])),  # noqa: B905  # a keyword doubles the call's cost
            words[index],
            words[index] is not hypotheses[index].words,
        )
        for index in shown
    ]
    used = [name for prediction in scored.detail.predictions.values() for name in prediction.used]
    result = Result(record.id, ranked[0].text, ranked, _distinct(used), _distinct(moment.warnings))
    if scored.matched is not None:
        result.context_used.append("phrases")
        for entry, index in zip(ranked, shown, strict=True):
            entry.phrases = scored.matched[index]
    if record.explain:
        _explain(ranked, shown, scored, lm)
        in_force = {name: weights[name] for name in names}
        first_pass = ranked.pop() if first_is_cut else None
        result.explanation = Explanation(in_force, moment.notes, first_pass)
    if record.mbr:
        from rescorer.features.alignment import pairwise_distances

        risk = pairwise_distances(candidates.sentences) @ shares
        safest = hypotheses[min(order, key=risk.__getitem__)]
        result.mbr_text = safest.shown
    if record.return_lattice and record.lattice and scored.searched:
        from rescorer.formats.lattices import export_lattice

        lattice = scored.searched.rescored_lattice(weights["first_pass"])
        result.lattice = export_lattice(lattice, record.return_lattice, record.id, record.lattice)
    return result, order, shares


def is_foreign(scores: dict[str, np.ndarray]) -> bool:
    """Whether the LM knows so few of the words that its opinion is worthless."""
    unknown = scores["oov"][0]
    if unknown < 2 or unknown < _FOREIGN_SHARE * scores["words"][0] + 0.5:  # could be two names
        return False
    return bool((scores["oov"] >= _FOREIGN_SHARE * scores["words"]).all())


def _weights_in_force(scored: Scored, warnings: list[str]) -> Weights:
    scores = scored.candidates.scores
    if not is_foreign(scores):
        return scored.weights
    rate = scores["oov"].sum() / scores["words"].sum()
    warnings.append(
        f"{rate:.0%} of the words are unknown to the language model, so the decoder's order was "
        "kept; is the model for another language, or for word pieces?"
    )
    weights = dict.fromkeys(scored.weights, 0.0) | {"phrases": scored.weights["phrases"]}
    by_first_pass = scores["first_pass"] + scores.get("first_pass_lm", 0)
    if (np.diff(by_first_pass) <= 0).all():
        weights |= {"first_pass": 1.0, "first_pass_lm": 1.0}
    elif (np.diff(scores["first_pass"]) <= 0).all():
        weights["first_pass"] = 1.0
    return weights  # with no weight at all, every hypothesis ties and the order stands


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names)) if len(names) > 1 else names


def _explain(ranked: list[Ranked], shown: Sequence[int], scored: Scored, lm: LanguageModel) -> None:
    tokens, leaves, logprob, unknown, predictions = scored.detail
    added = lm.contributions(tokens, predictions)
    for entry, index in zip(ranked, shown, strict=True):
        path = path_to(int(leaves[index]), tokens.parent)
        words = normalise(scored.candidates.hypotheses[index].text).split()
        entry.tokens = [
            Token(
                word,
                float(logprob[token]),
                bool(unknown[token]),
                float(tokens.logprob[token]),
                {name: float(gains[token]) for name, gains in added.items()},
            )
            for word, token in zip([*words, "</s>"], path, strict=True)
        ]


@kernel
def word_beliefs(
    keys: np.ndarray, bounds: np.ndarray, winner: int, shares: np.ndarray
) -> np.ndarray:
    """For each word of the winner, the share of the candidates that hold it too."""
    first_seen = new_table(len(keys))
    belief, last_holder = np.zeros(len(keys)), np.full(len(keys), -1)
    slots = np.empty(len(keys), np.int64)
    for sentence in range(len(shares)):
        for position in range(bounds[sentence], bounds[sentence + 1]):
            slot = slots[position] = set_default(first_seen, keys[position], position)
            if last_holder[slot] != sentence:
                belief[slot] = min(belief[slot] + shares[sentence], 1.0)
                last_holder[slot] = sentence
    return belief[slots[bounds[winner] : bounds[winner + 1]]]

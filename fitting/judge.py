"""Fit the judge of respellings: python -m fitting.judge SHARED

The trees are fitted on the train splits and on the dev split of `biasing`. The adjustment is
fitted on the dev splits.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fitting.cases import Case, english_cases, hard_books, mandarin_cases, testing_cases
from rescorer import Rescorer
from rescorer.features.keys import encode
from rescorer.proposals.respelling.judge import CIRCUMSTANCES, DEPTH, FILE, Forest
from rescorer.proposals.respelling.pairs import EVIDENCE, as_rows
from rescorer.proposals.respelling.survey import ENGLISH, PINYIN, SPELLING, survey
from rescorer.records import Record
from rescorer.training.linear import fit_logistic
from rescorer.training.respelling import judged_pairs, right_pairs

# How much a wrong edit counts, beside a right one, in each kind of case. Chosen on dev. It is under
# 1 where most wrong edits replace words that were wrong already.
HARM = {
    "books": 0.36,
    "books, short list": 0.8,
    "books, long list": 0.55,
    "books, short and wrong": 0.5,
    "books, long and wrong": 1.6,
    "names": 0.3,
    "slides": 1.3,
    "terms": 1.0,
    "calls, short and wrong": 1.2,
    "calls, long and wrong": 1.2,
    "terms, long list": 0.3,
    "homophones": 0.6,
    "mandarin": 3.0,
}
TREES = {ENGLISH: 400, SPELLING: 240, PINYIN: 180}
_WORDS, _UNKNOWN = map(list(EVIDENCE).index, ("heard_words", "heard_is_unknown"))
_SPARED = 0.75  # the chance that a word which no dictionary has is wrong


class Examples(NamedTuple):
    evidence: np.ndarray
    right: np.ndarray
    stands_for: np.ndarray  # how many pairs, since far ones are sampled
    kind: np.ndarray

    @property
    def importance(self) -> np.ndarray:
        """A wrong edit breaks each word that it replaces, but a non-word was wrong already."""
        is_wrong_list = np.array([kind.endswith("wrong") for kind in HARM])[self.kind]
        spared = self.evidence[:, _UNKNOWN] * np.where(is_wrong_list, 0, _SPARED)
        broken = self.evidence[:, _WORDS] - spared if self.evidence[:, _UNKNOWN].any() else 1
        harm = np.array([*HARM.values()])[self.kind] * broken
        return self.stands_for * np.where(self.right, 1.0, harm)

    def cautious(self) -> "Examples":
        """With no wrong edit counted for less than a right one."""
        harm = np.array([*HARM.values()])[self.kind]
        more = np.where(self.right, 1, np.maximum(1 / harm, 1))
        return self._replace(stands_for=self.stands_for * more)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    shared = parser.parse_args().shared
    forests = {manner: fit_forest(examples_for(shared, manner), TREES[manner]) for manner in TREES}
    save(forests, np.eye(len(CIRCUMSTANCES))[1])
    save(forests, fit_adjustment(islice(english_cases(shared, "dev"), 0, None, 3)))


def examples_for(shared: Path, manner: str) -> Examples:
    makers = [mandarin_cases] if manner == PINYIN else [english_cases, testing_cases]
    parts = [examples_in(make(shared, "train"), manner) for make in makers]
    if manner == ENGLISH:
        parts += [examples_in(hard_books(shared, half), manner) for half in (0, 1)]
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    return examples.cautious() if manner == SPELLING else examples


def examples_in(cases: Iterable[Case], manner: str) -> Examples:
    draw, parts, words = np.random.default_rng(0), [], Counter()
    for case in cases:
        if manner == SPELLING and draw.random() > 0.3:
            continue
        text = case.hypotheses[0].text
        surveyed = survey(text, encode([text]).keys, case.glossary, manner)
        words[case.kind] += len(surveyed.heard.words)
        for terms, pairs in surveyed.lists:
            right = right_pairs(surveyed.heard, terms, pairs, encode([case.reference]))
            evidence = as_rows(pairs)[:, : len(EVIDENCE)]
            chance = np.where(right, 1, np.exp(-14 * (pairs["cost"] - 0.25)).clip(0.1, 1))
            kept = draw.random(len(right)) < chance
            kind = np.full(len(right), [*HARM].index(case.kind))
            parts.append([column[kept] for column in (evidence, right, 1 / chance, kind)])
    print(f"{manner}: words of each kind, {dict(words)}", flush=True)
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit_forest(examples: Examples, trees: int) -> Forest:
    summing = _summing(examples)
    seen = np.column_stack([examples.evidence, examples.evidence @ summing])
    boosted = HistGradientBoostingClassifier(
        learning_rate=min(25 / trees, 0.1),
        max_iter=trees,
        max_depth=DEPTH,
        min_samples_leaf=40,
        l2_regularization=100,  # with less, the first trees overshoot on the few right pairs
        max_features=0.5,
        max_bins=63,
        monotonic_cst=[*EVIDENCE.values(), 1],
        early_stopping=False,
        random_state=0,
    ).fit(seen, examples.right, examples.importance)
    splits = 2**DEPTH - 1
    forest = Forest(
        np.zeros((trees, splits), np.uint8),
        np.zeros((trees, splits), np.float32),
        np.zeros((trees, splits + 1), np.float32),
        summing,
    )

    def copy(tree: int, nodes: np.ndarray, node: int, place: int) -> None:
        """A leaf that comes early is repeated under splits that change nothing."""
        if place >= splits:
            forest.leaves[tree, place - splits] = nodes["value"][node]
            return
        children = nodes[["left", "right"]][node].item()
        if nodes["is_leaf"][node]:
            children = node, node
        else:
            forest.columns[tree, place] = nodes["feature_idx"][node]
            forest.thresholds[tree, place] = nodes["num_threshold"][node]
        for side, child in enumerate(children):
            copy(tree, nodes, child, 2 * place + 1 + side)

    for tree, predictor in enumerate(chain.from_iterable(boosted._predictors)):
        copy(tree, predictor.nodes, 0, 0)
    forest.leaves[0] += boosted._baseline_prediction.item()
    ours, theirs = (
        forest.odds(examples.evidence[::100].copy()),
        boosted.decision_function(seen[::100]),
    )
    if np.mean(np.abs(ours - theirs) > 1e-3) > 0.01:
        raise RuntimeError("this scikit-learn keeps its trees in another way")
    return forest


def _summing(examples: Examples) -> np.ndarray:
    """Logistic regression's weights. Whitened columns let it converge in a few steps."""
    centred = examples.evidence - examples.evidence.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    whitening = axes / np.sqrt(variances + 1e-4)
    rows = np.column_stack([centred @ whitening, np.ones(len(centred))])
    weights = fit_logistic(rows, examples.right, importance=examples.importance)
    return (whitening @ weights[:-1]).astype(np.float32)


def fit_adjustment(cases: Iterable[Case]) -> np.ndarray:
    """The weights of other hypotheses and of confidences. The trees' own odds stay as they are."""
    model, rows, right, importance = Rescorer.load(), [], [], []
    for case in cases:
        first = case.hypotheses[0]
        if len(case.hypotheses) > 1 or (first.words and first.words[0].confidence is not None):
            record = Record(hypotheses=case.hypotheses, text=case.reference)
            circumstances, is_right = judged_pairs(model.with_phrases(case.glossary), [record])
            rows.append(circumstances)
            right.append(is_right)
            importance.append(np.where(is_right, 1.0, HARM[case.kind]))
    rows, right, importance = map(np.concatenate, (rows, right, importance))
    rows[:, 0] = 0  # each circumstance has its own bias
    weights = fit_logistic(rows, right, 2.0, np.eye(len(CIRCUMSTANCES))[1], importance)
    weights /= weights[1]
    # Having confidences or a list marks a corpus here, and must not itself move the odds.
    for present, details in ((2, [3]), (4, [5, 6])):
        weights[present] = -rows[rows[:, present] > 0][:, details].mean(axis=0) @ weights[details]
    return weights


def save(forests: dict[str, Forest], weights: np.ndarray) -> None:
    arrays = {
        f"{manner}_{name}": array
        for manner, forest in forests.items()
        for name, array in forest._asdict().items()
    }
    np.savez_compressed(FILE, weights=weights, **arrays)
    print(dict(zip(CIRCUMSTANCES, weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()

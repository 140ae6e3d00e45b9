"""Judging a tree on dev, mixed with the n-gram, and fitting each word's share in that mixture."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from rescorer.kernels.compiled import arithmetic
from rescorer.lm.corpus import Fitting
from rescorer.lm.scaling import group_masses
from rescorer.lm.time_place.situation import Places, Situation
from rescorer.lm.time_place.tree import Tree
from rescorer.tokens import END, UNKNOWN

_MOST_RECORDS, _MOST_TOKENS = 6000, 70_000
_BLOCKS = 12  # gains are compared across this many stretches of dev
_STANDARD_ERRORS = 2
_LEAST_GAIN = 8  # nats; choosing the best of many trees gives a few for nothing
_COUNT_BANDS = (3, 10, 40, 200, 1000)
_DEPENDENCE_BANDS = (0.4, 0.8)  # quantiles
_CLASS_PULL, _MEAN_PULL = 1.0, 0.01  # Gaussian priors on the log weights


class Verdict(NamedTuple):
    gain: np.ndarray  # over the n-gram, in nats, for each token
    word_weights: np.ndarray


class HeldOut:
    """The dev utterances that have a time or a place, in conversation order."""

    def __init__(self, job: Fitting, places: Places, scaled_words: np.ndarray) -> None:
        dev = job.dev
        order = [index for conversation in dev.conversations for index in conversation]
        placed = [(index, places.situation(dev.records[index], [])) for index in order]
        placed = [pair for pair in placed if any(map(pair[1].has, Situation._fields))]
        size = sum(dev.bounds[index + 1] - dev.bounds[index] for index, _ in placed)
        placed = placed[:: 1 + max(size // _MOST_TOKENS, len(placed) // _MOST_RECORDS)]
        self.situations = [situation for _, situation in placed]
        self._values = [places.values(situation) for situation in self.situations]
        spans = [np.arange(*dev.bounds[index : index + 2]) for index, _ in placed]
        spans = [span[dev.tokens.word[span] != UNKNOWN] for span in spans]
        self._words = [dev.tokens.word[span] for span in spans]
        tokens = np.concatenate([np.zeros(0, np.int64), *spans])
        self._word, self._ngram = dev.tokens.word[tokens], np.exp(dev.tokens.logprob[tokens])
        self._record = np.repeat(np.arange(len(spans)), [len(span) for span in spans])

        self._scaled_words = scaled_words
        self._group = np.zeros(len(job.ngram.vocabulary), np.int32)  # 0 for the words not scaled
        self._group[scaled_words] = 1 + np.arange(len(scaled_words))
        mass, self._mass_row = group_masses(job.ngram, self._group, dev.tokens.history[tokens])
        self._mass = mass.astype(np.float32)

    def judge(self, tree: Tree, fields: set[str], exponent: float, per_word: bool) -> Verdict:
        """Utterances that have none of these fields of Situation are left to the n-gram."""
        routes = np.zeros((len(self.situations), 2, len(tree.nodes)), np.float32)
        for route, situation, values in zip(routes, self.situations, self._values, strict=True):
            if any(situation.has(field) for field in fields):
                route[:] = tree.route(values, situation.rooms)
        reach, weights = routes[:, 0], routes[:, 1].astype(np.float64)
        scaling = self._scaling(tree, reach, exponent) if exponent else 1.0
        own = np.concatenate(list(map(tree.probabilities, weights, self._words)))

        classes = _word_classes(tree) if per_word else np.zeros(len(tree.word_counts), np.int64)
        by_class = np.zeros((len(tree.nodes), classes.max() + 1))
        np.add.at(by_class, (tree.leaf, classes[tree.word_of_count]), tree.count)
        gain, class_weights = _best_mixture(
            own / (self._ngram * scaling), classes[self._word], self._record, weights @ by_class
        )
        word_weights = class_weights[classes] / (tree.word_counts @ class_weights[classes])
        return Verdict(gain + np.log(scaling), word_weights * tree.word_counts.sum())

    def is_clear(self, gain: np.ndarray) -> bool:
        """Whether a gain holds throughout dev, and not in a conversation or two."""
        by_block = np.bincount(self._record * _BLOCKS // len(self.situations), gain)
        noise = by_block.std() * np.sqrt(len(by_block))
        return gain.sum() > max(_STANDARD_ERRORS * noise, _LEAST_GAIN)

    def _scaling(self, tree: Tree, reach: np.ndarray, exponent: float) -> np.ndarray:
        """By how much each token's n-gram probability changes, once renormalised."""
        factors = np.ones((len(reach), 1 + len(self._scaled_words)), np.float32)
        factors[:, 1:] += reach @ (tree.lifts(self._scaled_words) ** exponent - 1)
        totals = _totals(self._mass, self._mass_row, factors, self._record)
        return factors[self._record, self._group[self._word]] / totals


@arithmetic
def _totals(
    mass: np.ndarray, mass_row: np.ndarray, factors: np.ndarray, record: np.ndarray
) -> np.ndarray:
    totals = np.empty(len(record))
    for token in range(len(record)):
        total = np.float32(0)
        for group in range(mass.shape[1]):
            total += mass[mass_row[token], group] * factors[record[token], group]
        totals[token] = total
    return totals


def _word_classes(tree: Tree) -> np.ndarray:
    """By frequency, and by how unevenly the word is spread over the leaves."""
    counts, word = tree.word_counts, tree.word_of_count
    expected = counts[word] * tree.nodes["words"][tree.leaf] / tree.nodes["words"][0]
    divergence = np.bincount(word, tree.count * np.log(tree.count / expected), len(counts))
    dependence = divergence / np.maximum(counts, 1)
    bands = np.searchsorted(_COUNT_BANDS, counts, "right")
    classes = 1 + bands * (len(_DEPENDENCE_BANDS) + 1)
    for band in np.unique(bands[counts > 0]):
        members = (bands == band) & (counts > 0)
        edges = np.quantile(dependence[members], _DEPENDENCE_BANDS)
        classes[members] += np.searchsorted(edges, dependence[members])
    classes[END] = 0
    return classes


def _best_mixture(
    ratio: np.ndarray, token_class: np.ndarray, record: np.ndarray, mass: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the class weights b of (P_ngram + b[class] P_tree) / (1 + mass . b).

    `ratio` is each token's P_tree / P_ngram, and `mass` each record's P_tree of each class.
    """
    lengths = np.bincount(record)

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weights, spread = np.exp(logs), logs - logs.mean()
        own, total = weights[token_class] * ratio, mass @ weights
        likelihood = np.log1p(own).sum() - lengths @ np.log1p(total)
        slope = np.bincount(token_class, own / (1 + own), len(logs))
        slope -= weights * ((lengths / (1 + total)) @ mass)
        pull = _CLASS_PULL * spread + _MEAN_PULL * logs
        return pull @ logs / 2 - likelihood, pull - slope

    start = np.full(mass.shape[1], -2.0)
    best = minimize(loss, start, jac=True, bounds=[(-15, 15)] * len(start), tol=1e-6).x
    weights = np.exp(best)
    return np.log1p(weights[token_class] * ratio) - np.log1p(mass @ weights)[record], weights

"""Which words share a factor, and which groups learn from one another."""

import warnings
from typing import NamedTuple

import numpy as np

from rescorer.ngram.tables import ROOT, Ngram
from rescorer.tokens import BEGIN, END, UNKNOWN

_OWN_GROUPS = 79
_SHARED_GROUPS = 48
_FEWEST_TOKENS = 5  # for a group of its own
_PREDECESSORS = 48
_CLUSTERED_WORDS = 10_000  # the rest join the nearest cluster
_OTHER_PREDECESSORS = 0.1  # the weight on following none of those
_OWN_SHARE = 0.3  # of a group's prior variance


class Grouping(NamedTuple):
    groups: np.ndarray  # int32, by word
    likeness: np.ndarray  # [groups, groups]: the prior correlation of their log ratios


def group_per_word(counts: np.ndarray) -> np.ndarray:
    """Words too rare to have a ratio are together in group 0."""
    is_own = counts >= _FEWEST_TOKENS
    is_own[[UNKNOWN, END]] = False, True
    return (np.cumsum(is_own) * is_own).astype(np.int32)


def group_similar_words(ngram: Ngram, counts: np.ndarray) -> Grouping:
    """Frequent words stand alone. The others join those that follow the same words.

    The n-gram says which those are, so words that the corpus lacks are placed too.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    traits = _predecessor_shares(ngram, counts)
    frequency = counts / counts.sum() + ngram.unigram + 1e-12
    by_frequency = np.argsort(-frequency, kind="stable")
    by_frequency = by_frequency[~np.isin(by_frequency, (UNKNOWN, BEGIN, END))]
    own = by_frequency[:_OWN_GROUPS][counts[by_frequency[:_OWN_GROUPS]] >= _FEWEST_TOKENS]
    shared = by_frequency[~np.isin(by_frequency, own)][:_CLUSTERED_WORDS]

    labels = np.zeros(len(counts), np.int64)
    if len(shared) > _SHARED_GROUPS:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # few kinds
            clusters = KMeans(_SHARED_GROUPS, n_init=1, max_iter=30, random_state=0)
            labels[:] = clusters.fit(traits[shared], None, frequency[shared]).predict(traits)
    labels[[*own, END]] = _SHARED_GROUPS + np.arange(len(own) + 1)
    groups = np.unique(labels, return_inverse=True)[1].astype(np.int32)

    shares = frequency / np.bincount(groups, frequency)[groups]
    centres = np.column_stack([np.bincount(groups, shares * trait) for trait in traits.T])
    distances = ((centres[:, None] - centres) ** 2).sum(axis=2)
    likeness = (1 - _OWN_SHARE) * np.exp(-distances)
    likeness[groups[END]] = likeness[:, groups[END]] = 0
    np.fill_diagonal(likeness, 1)
    return Grouping(groups, likeness)


def _predecessor_shares(ngram: Ngram, counts: np.ndarray) -> np.ndarray:
    """[words, predecessors + 1]: the root of the share of a word's uses that follow each."""
    first, successor, surplus = ngram.successors
    weights = counts / counts.sum()
    weights[[BEGIN, END]] = weights[END], 0
    shares = np.zeros((len(counts), _PREDECESSORS + 1), np.float32)
    for column, before in enumerate(np.argsort(-weights, kind="stable")[:_PREDECESSORS]):
        if (state := ngram.unigrams["next"][before]) != ROOT:
            stored = slice(first[state], first[state + 1])
            shares[successor[stored], column] = weights[before] * surplus[stored].clip(0)
    shares[:, -1] = _OTHER_PREDECESSORS * ngram.unigram + 1e-30
    return np.sqrt(shares / shares.sum(axis=1, keepdims=True))

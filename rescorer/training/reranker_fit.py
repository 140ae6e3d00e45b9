"""The reranker's weights, for least expected WER on lists whose columns were cross-fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from rescorer.columns.reranker.features import HASH_BITS, Features
from rescorer.columns.weights import Weights
from rescorer.training.judged import Judged, flatten
from rescorer.training.linear import fit_linear
from rescorer.training.lists import WILDEST, typical_sizes

_PATTERN_RIDGE, _MEASURE_RIDGE = 0.1, 1.0
_MOST_STEPS = 120
_DENSE_STEP = 0.2  # measures occur in every list, so they want smaller steps than patterns


class RerankerWeights(NamedTuple):
    column_weights: Weights  # of the usual columns, fitted alongside
    measure_weights: np.ndarray
    pattern_weights: np.ndarray


def fit_reranker(
    judged: Sequence[Judged], features: Sequence[Features], prior: Weights
) -> RerankerWeights:
    """`prior` names the usual columns, and gives the weights from which the search starts."""
    lists, columns = flatten([[one] for one in judged])
    usual = np.column_stack([columns[name] for name in prior])
    dense = lists.relative(np.hstack([usual, np.vstack([one.measures for one in features])]))
    sizes = typical_sizes(dense)
    sizes[sizes == 0] = 1
    dense = (dense / sizes).clip(-WILDEST, WILDEST) * _DENSE_STEP
    sparse, hashes = _pattern_matrix(features)
    cut = dense.shape[1]
    start = np.zeros(cut + len(hashes))
    start[: len(prior)] = np.array(list(prior.values())) * sizes[: len(prior)] / _DENSE_STEP
    ridge = np.append(
        np.full(cut, _MEASURE_RIDGE * _DENSE_STEP**2), np.full(len(hashes), _PATTERN_RIDGE)
    )
    best = fit_linear(
        [dense, sparse], lists.expected_errors, start, ridge, maxiter=_MOST_STEPS, ftol=1e-6
    )
    raw = best[:cut] * _DENSE_STEP / sizes
    by_hash = np.zeros(1 << HASH_BITS, np.float32)
    by_hash[hashes] = best[cut:]
    return RerankerWeights(dict(zip(prior, raw.tolist(), strict=False)), raw[len(prior) :], by_hash)


def _pattern_matrix(features: Sequence[Features]) -> tuple[csr_array, np.ndarray]:
    """Each candidate's patterns less those of its list's first, and the hash of each column.

    Only patterns that tell candidates apart in at least two lists are kept.
    """
    blocks, lists_with = [], np.zeros(1 << HASH_BITS, np.int32)
    for begin in range(0, len(features), 500):
        some = features[begin : begin + 500]
        counts = [len(one.bounds) - 1 for one in some]
        bounds = np.cumsum([0, *np.concatenate([np.diff(one.bounds) for one in some])], dtype="i4")
        amounts = np.concatenate([one.amounts for one in some])
        patterns = np.concatenate([one.patterns for one in some])
        rows = csr_array((amounts, patterns, bounds), shape=(sum(counts), 1 << HASH_BITS))
        owner = np.repeat(np.arange(len(some)), counts)
        block = rows - rows[np.cumsum([0, *counts])[owner]]
        owners = np.repeat(owner, np.diff(block.indptr))
        np.add.at(lists_with, np.unique(owners << HASH_BITS | block.indices) % len(lists_with), 1)
        blocks.append(block)
    hashes = np.flatnonzero(lists_with > 1)
    return vstack([block[:, hashes] for block in blocks], "csr"), hashes

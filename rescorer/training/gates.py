"""Fitting the weights with which distributions are mixed; see `lm/combined.py`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from rescorer.training.linear import fit_linear

Gates = dict[str, list[float]]

_RIDGE, _BIAS_RIDGE = 0.5, 0.01  # on standardised weights; they matter only on little data
_FIRST_BIAS = -2.0
_MOST_STEPS = 100


class Expert(NamedTuple):
    """One mixture's view of all dev tokens."""

    probability: np.ndarray  # NaN where it stands aside
    features: np.ndarray  # [tokens, f]


def mixed_logprobs(base: np.ndarray, experts: Mapping[str, Expert], gates: Gates) -> np.ndarray:
    logits = [gates[name][0] + one.features @ gates[name][1:] for name, one in experts.items()]
    return _mix(base, experts.values(), logits)[0]


def fit_gates(base: np.ndarray, experts: Mapping[str, Expert], start: Gates) -> Gates:
    """The gates that make the tokens likeliest. `base` holds the scaled n-gram's probabilities."""
    if not experts:
        return {}
    blocks, to_raw = [], {}
    for name, (probability, features) in experts.items():
        active = features[~np.isnan(probability)]
        mean, spread = active.mean(axis=0), active.std(axis=0)
        spread[spread < 1e-6] = 1
        blocks.append(np.column_stack((np.ones(len(base)), (features - mean) / spread)))
        to_raw[name] = np.diag(np.append(1, 1 / spread))
        to_raw[name][0, 1:] = -mean / spread
    first = [
        np.linalg.solve(matrix, start[name]) if name in start else _FIRST_BIAS * matrix[:, 0]
        for name, matrix in to_raw.items()
    ]
    ridge = np.concatenate([[_BIAS_RIDGE] + [_RIDGE] * (len(gate) - 1) for gate in first])

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        logprob, slopes = _mix(base, experts.values(), logits)
        return -logprob.mean(), np.array(slopes) / -len(base)

    best = fit_linear(
        blocks, loss, np.concatenate(first), ridge / len(base), maxiter=_MOST_STEPS, ftol=1e-7
    )
    fitted = zip(experts, np.split(best, np.cumsum(list(map(len, first)))[:-1]), strict=True)
    return {name: (to_raw[name] @ gate).tolist() for name, gate in fitted}


def _mix(
    base: np.ndarray, experts: Iterable[Expert], logits: Iterable[np.ndarray]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each token's log probability, and its slope in each expert's logit."""
    total, weight, terms = base + 1e-300, np.ones(len(base)), []
    for (probability, _), logit in zip(experts, logits, strict=True):
        active = ~np.isnan(probability)
        share = active * np.exp(logit.clip(max=50))
        terms.append((share, share * np.where(active, probability, 0)))
        total += terms[-1][1]
        weight += share
    return np.log(total / weight), [term / total - share / weight for share, term in terms]

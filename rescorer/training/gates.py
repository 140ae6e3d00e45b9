"""Fitting the weights with which distributions are mixed; see `lm/combined.py`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

Gates = dict[str, list[float]]

_PRIOR = 0.5  # a ridge on standardised weights, which matters only on little data
_FIRST_BIAS = -2.0
_MOST_STEPS = 100


class Expert(NamedTuple):
    """One mixture's view of all dev tokens."""

    probability: np.ndarray  # NaN where it stands aside
    features: np.ndarray  # [tokens, f]


def mixed_logprobs(base: np.ndarray, experts: Mapping[str, Expert], gates: Gates) -> np.ndarray:
    return _mix(base, experts, {name: np.array(gates[name]) for name in experts})[0]


def fit_gates(base: np.ndarray, experts: Mapping[str, Expert], start: Gates) -> Gates:
    """The gates that make the tokens likeliest. `base` holds the scaled n-gram's probabilities."""
    if not experts:
        return {}
    standard, to_raw = {}, {}
    for name, (probability, features) in experts.items():
        active = features[~np.isnan(probability)]
        mean, spread = active.mean(axis=0), active.std(axis=0)
        spread[spread < 1e-6] = 1
        standard[name] = Expert(probability, (features - mean) / spread)
        to_raw[name] = np.diag(np.append(1, 1 / spread))
        to_raw[name][0, 1:] = -mean / spread
    first = [
        np.linalg.solve(matrix, start[name]) if name in start else _FIRST_BIAS * matrix[:, 0]
        for name, matrix in to_raw.items()
    ]
    cuts = np.cumsum([len(gate) for gate in first])[:-1]
    ridge = np.concatenate([np.append(0.01, np.full(len(gate) - 1, _PRIOR)) for gate in first])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logprob, slopes = _mix(
            base, standard, dict(zip(experts, np.split(flat, cuts), strict=True))
        )
        gradient = np.concatenate(
            [
                np.append(slope.sum(), slope @ standard[name].features)
                for name, slope in slopes.items()
            ]
        )
        return (ridge @ flat**2 / 2 - logprob.sum()) / len(base), (ridge * flat - gradient) / len(
            base
        )

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-7}
    best = minimize(loss, np.concatenate(first), jac=True, method="L-BFGS-B", options=options).x
    fitted = zip(experts, np.split(best, cuts), strict=True)
    return {name: (to_raw[name] @ gate).tolist() for name, gate in fitted}


def _mix(
    base: np.ndarray, experts: Mapping[str, Expert], gates: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each token's log probability, and its slope in each expert's logit."""
    total, weight, terms = base + 1e-300, np.ones(len(base)), {}
    for name, (probability, features) in experts.items():
        active = ~np.isnan(probability)
        share = active * np.exp((gates[name][0] + features @ gates[name][1:]).clip(max=50))
        terms[name] = share, share * np.where(active, probability, 0)
        total += terms[name][1]
        weight += share
    slopes = {name: term / total - share / weight for name, (share, term) in terms.items()}
    return np.log(total / weight), slopes

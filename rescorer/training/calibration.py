"""Fitting confidences to how often the top hypothesis is right; see `weights.Tuning`."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from rescorer.columns.weights import listed_features
from rescorer.training.linear import fit_linear
from rescorer.training.lists import Lists

_LEAST_LISTS = 30  # with fewer, confidences stay a plain softmax
_RIDGE = 0.1


def fit_confidence_scale(lists: Lists, scores: np.ndarray) -> float:
    """The scale that gives most weight to right texts or, where few are, to the least wrong."""
    if len(lists) < _LEAST_LISTS:
        return 1.0
    wanted = lists.errors == 0
    if wanted.sum() < _LEAST_LISTS:
        wanted = lists.errors == np.minimum.reduceat(lists.errors, lists.bounds[:-1])[lists.owner]
    counted = lists.sums(wanted.astype(int)) > 0

    def loss(log_scale: float) -> float:
        mass = lists.sums(lists.softmax(np.exp(log_scale) * scores) * wanted)[counted]
        return log_scale**2 / 10 - np.log(mass + 1e-12).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 8), method="bounded").x))


def fit_listed(
    lists: Lists, scaled_scores: np.ndarray, columns: dict[str, np.ndarray]
) -> list[float]:
    """Weights for the log odds that a list holds the right text at all."""
    if len(lists) < _LEAST_LISTS:
        return []
    winners = lists.winners(scaled_scores)
    share, right = lists.softmax(scaled_scores)[winners], lists.errors[winners] == 0
    features = np.array(
        [
            listed_features(own, {name: column[row] for name, column in columns.items()})
            for own, row in zip(share, winners, strict=True)
        ]
    )

    def loss(odds: np.ndarray) -> tuple[float, np.ndarray]:
        listed = expit(odds)
        confidence = (share * listed).clip(1e-9, 1 - 1e-9)
        likelihood = np.log(np.where(right, confidence, 1 - confidence)).sum()
        return -likelihood, (1 - listed) * (confidence - right) / (1 - confidence)

    return fit_linear([features], loss, np.zeros(features.shape[1]), _RIDGE).tolist()

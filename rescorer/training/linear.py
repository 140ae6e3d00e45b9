"""Fitting the weights of a linear model, under any smooth loss on its scores."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# From the scores, [blocks, rows], to the loss and its slope in each. A loss on the blocks' sum has
# the same slopes for all, and may give them once.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def fit_linear(
    blocks: Sequence[Any],
    loss: Loss,
    start: np.ndarray,
    ridge: float | np.ndarray,
    towards: float | np.ndarray = 0.0,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
    **options: float,
) -> np.ndarray:
    """The weights with the least `loss + ridge * (weights - towards) ** 2 / 2`.

    Each block is a dense or sparse matrix of features, with its own stretch of the weights.
    `options` are those of SciPy's L-BFGS-B.
    """
    cuts = np.cumsum([block.shape[1] for block in blocks])[:-1]

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        pairs = zip(blocks, np.split(weights, cuts), strict=True)
        scores = np.array([block @ own.astype(block.dtype) for block, own in pairs], float)
        value, slopes = loss(scores)
        pairs = zip(blocks, np.broadcast_to(slopes, scores.shape), strict=True)
        gradient = np.concatenate([block.T @ own.astype(block.dtype) for block, own in pairs])
        pull = ridge * (weights - towards)
        return value + pull @ (weights - towards) / 2, gradient + pull

    return minimize(objective, start, (), "L-BFGS-B", True, bounds=bounds, options=options).x


def logistic_loss(right: np.ndarray, importance: np.ndarray | float = 1.0) -> Loss:
    """For scores that add up to the log odds that each row is `right`."""

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        odds = scores.sum(axis=0)
        value = np.sum(importance * (np.logaddexp(0, odds) - right * odds))
        return value, importance * (expit(odds) - right)

    return loss


def fit_logistic(
    features: np.ndarray,
    right: np.ndarray,
    ridge: float = 1.0,
    start: np.ndarray | None = None,
    importance: np.ndarray | float = 1.0,
) -> np.ndarray:
    """The weights under which `features @ weights` are the log odds that each row is `right`.

    `ridge` pulls them towards `start`, or 0, so that a few rows adapt a model without
    replacing it. A bias needs a column of ones. `importance` weighs the rows.
    """
    start = np.zeros(features.shape[1]) if start is None else start
    loss = logistic_loss(right, importance)
    return fit_linear([features.astype(float)], loss, start, ridge, start)

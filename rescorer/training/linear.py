"""Fitting a linear model of log odds."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fit_logistic(
    features: np.ndarray,
    right: np.ndarray,
    ridge: float = 1.0,
    start: np.ndarray | None = None,
    importance: np.ndarray | None = None,
) -> np.ndarray:
    """The weights under which `features @ weights` are the log odds that each row is `right`.

    `ridge` pulls them towards `start`, or 0, so that a few rows adapt a model without
    replacing it. A bias needs a column of ones. `importance` weighs the rows.
    """
    start = np.zeros(features.shape[1]) if start is None else start
    importance = np.ones(len(right)) if importance is None else importance

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = features @ weights, weights - start
        total = importance @ (np.logaddexp(0, odds) - right * odds) + ridge * away @ away / 2
        return total, features.T @ (importance * (expit(odds) - right)) + ridge * away

    return minimize(loss, start, jac=True, method="L-BFGS-B").x

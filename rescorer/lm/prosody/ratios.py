"""Estimating how much likelier each group of words is in each prosodic class."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize

from rescorer.kernels.compiled import arithmetic
from rescorer.lm.prosody.measures import SILENCED_RATE, Layout, cue_of
from rescorer.lm.scaling import group_masses
from rescorer.ngram.tables import Ngram
from rescorer.tokens import END, UNKNOWN, Tokens

_ADDED_COUNT = 10.0  # to both sides of one of the paper's ratios
_MIDDLING = 1
_SPREAD = 0.3  # the prior deviation of a log ratio
_CLASS_REACH = 0.25  # how far classes learn from their neighbours, as a share of the range
_CLASS_OWN_SHARE = 0.05
_STEPS = 25
_MOST_TOKENS = 1_000_000


class Sample(NamedTuple):
    """Tokens as the likelihood needs them."""

    mass: np.ndarray  # float32 [histories, groups], under the n-gram
    mass_row: np.ndarray
    group: np.ndarray
    rows: np.ndarray
    onset_rows: np.ndarray
    end_group: int

    @classmethod
    def of(
        cls, ngram: Ngram, groups: np.ndarray, tokens: Tokens, rows: tuple[np.ndarray, np.ndarray]
    ) -> "Sample":
        is_measured = (np.hstack(rows) >= 0).any(axis=1)
        (kept,) = np.nonzero(is_measured & (tokens.word != UNKNOWN))
        kept = kept[:: 1 + len(kept) // _MOST_TOKENS]
        mass, mass_row = group_masses(ngram, groups, tokens.history[kept])
        mass = np.maximum(mass, 1e-12, dtype=np.float32)
        group = groups[tokens.word[kept]]
        return cls(mass, mass_row, group, rows[0][kept], rows[1][kept], int(groups[END]))

    def likelihood(self, log_ratios: np.ndarray) -> tuple[float, np.ndarray]:
        """The gain in log likelihood over the n-gram, and its gradient."""
        return _likelihood(*self, np.exp(log_ratios.clip(-8, 8), dtype=np.float32))

    def observed(self, row_count: int) -> np.ndarray:
        return _tally(
            np.hstack([self.rows, self.onset_rows]), self.group, row_count, self.mass.shape[1]
        )


def frequency_ratios(
    layout: Layout, groups: np.ndarray, words: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Ward and Vega's log R: a word's frequency in a class over that in all tweaked classes."""
    observed = _tally(rows, groups[words], layout.first[-1], groups.max() + 1)
    if "rate" in layout.names:
        observed[layout.span("rate")] -= observed[layout.span(SILENCED_RATE)]
        observed[layout.span("rate")][_MIDDLING] = 0
    log_ratios = np.zeros_like(observed)
    for name in layout.names:
        seen = observed[layout.span(name)]
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
        log_ratios[layout.span(name)] = np.log((seen + _ADDED_COUNT) / (expected + _ADDED_COUNT))
    log_ratios[:, groups[UNKNOWN]] = 0
    if "rate" in layout.names:
        # Only a real word can follow a long silence, so the tweak is undone among real words.
        log_ratios[layout.span(SILENCED_RATE)] = -log_ratios[layout.span("rate")]
    return log_ratios


def likeliest_ratios(layout: Layout, sample: Sample, likeness: np.ndarray) -> np.ndarray:
    """Log ratios against what the n-gram and the other measures expect, all fitted together.

    A Gaussian prior draws each toward those of neighbouring classes and of similar groups.
    """
    by_class = block_diag(*map(_class_precision, np.diff(layout.first))) / _SPREAD**2
    by_group = np.linalg.inv(likeness)
    observed = sample.observed(layout.first[-1])
    unit = (observed + np.outer(by_class.diagonal(), by_group.diagonal())) ** -0.5

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        log_ratios = scaled.reshape(unit.shape) * unit
        gain, gradient = sample.likelihood(log_ratios)
        pull = by_class @ log_ratios @ by_group
        return (pull * log_ratios).sum() / 2 - gain, ((pull - gradient) * unit).ravel()

    best = minimize(
        loss, np.zeros(unit.size), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
    )
    log_ratios = best.x.reshape(unit.shape) * unit
    for name in layout.names:
        if cue_of(name) != "timing":  # merely having audio must favour no word
            span = layout.span(name)
            shares = observed[span].sum(axis=1) + 1
            log_ratios[span] -= np.log(shares @ np.exp(log_ratios[span]) / shares.sum())
    return log_ratios


def best_exponents(layout: Layout, sample: Sample, log_ratios: np.ndarray) -> np.ndarray:
    """The power of each measure's ratios that suits held-out speech."""

    def loss(exponents: np.ndarray) -> tuple[float, np.ndarray]:
        gain, gradient = sample.likelihood(layout.by_row(exponents) * log_ratios)
        slopes = np.add.reduceat((gradient * log_ratios).sum(axis=1), layout.first[:-1])
        return -gain, -slopes

    start = np.ones(len(layout.names))
    bounds = [(0, 3)] * len(start)
    return minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 12}).x


def _class_precision(count: int) -> np.ndarray:
    position = np.linspace(0, 1, count)
    nearness = np.exp(-(((position[:, None] - position) / _CLASS_REACH) ** 2) / 2)
    return np.linalg.inv((1 - _CLASS_OWN_SHARE) * nearness + _CLASS_OWN_SHARE * np.eye(count))


def _tally(rows: np.ndarray, group: np.ndarray, row_count: int, group_count: int) -> np.ndarray:
    cells = (rows.astype(np.int64) * group_count + group[:, None])[rows >= 0]
    return (
        np.bincount(cells, minlength=row_count * group_count).reshape(row_count, -1).astype(float)
    )


@arithmetic
def _likelihood(
    mass: np.ndarray,
    mass_row: np.ndarray,
    group: np.ndarray,
    rows: np.ndarray,
    onset_rows: np.ndarray,
    end: int,
    factors: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Follows `GroupScaling`: first whether the sentence ends, then which word comes."""
    count = mass.shape[1]
    gain, gradient = 0.0, np.zeros(factors.shape)
    before, at_onset = np.empty(count, np.float32), np.empty(count, np.float32)
    for token, own in enumerate(group):
        plain = mass[mass_row[token]]
        _scale(before, plain, factors, rows[token])
        ending = before[end]
        before[end] = 0
        words = _total(before)
        total = words + ending
        if own == end:
            probability = ending / total
            for other in range(count):
                before[other] *= -1 / total
        else:
            onset_words = _scale(at_onset, before, factors, onset_rows[token])
            probability = words / total * at_onset[own] / onset_words
            for other in range(count):
                at_onset[other] *= -1 / onset_words
                before[other] = before[other] * (1 / words - 1 / total) + at_onset[other]
            at_onset[own] += 1
            _add(gradient, onset_rows[token], at_onset)
        before[end] = -ending / total
        before[own] += 1
        _add(gradient, rows[token], before)
        gain += np.log(np.float64(probability) / plain[own] + 1e-30)
    return gain, gradient


@arithmetic
def _scale(scaled: np.ndarray, mass: np.ndarray, factors: np.ndarray, rows: np.ndarray) -> float:
    for group in range(len(scaled)):
        scaled[group] = mass[group]
    for row in rows:
        if row >= 0:
            for group in range(len(scaled)):
                scaled[group] *= factors[row, group]
    return _total(scaled)


@arithmetic
def _total(values: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index]
    return total  # type: ignore[return-value]


@arithmetic
def _add(table: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for row in rows:
        if row >= 0:
            for group in range(len(values)):
                table[row, group] += values[group]

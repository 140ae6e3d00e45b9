"""Whether one system really makes fewer errors than another: a paired bootstrap (Bisani and Ney,
2004) over whole conversations, since the errors within one are not independent."""

import numpy as np
from msgspec import Struct

LEVEL = 0.05
FEWEST_GROUPS = 6  # With fewer, even a win in every one happens by chance more often than LEVEL.

_RESAMPLES = 10_000
_BATCH = 500


class Gain(Struct):
    """How much lower the WER is than the baseline's. All are fractions; a loss is negative."""

    absolute: float
    relative: float | None
    interval: tuple[float, float] | None  # 95%, of `absolute`; None with too few groups
    p_value: float | None  # two-sided
    significant: bool


def paired_gain(
    baseline: np.ndarray, errors: np.ndarray, words: np.ndarray, groups: np.ndarray
) -> Gain:
    """Each array has an entry per utterance. `groups` numbers their conversations from 0."""
    removed = baseline - errors
    absolute = float(removed.sum() / words.sum())
    relative = float(removed.sum() / baseline.sum()) if baseline.any() else None
    totals = np.stack([np.bincount(groups, removed), np.bincount(groups, words)], axis=1)
    if len(totals) < FEWEST_GROUPS:
        return Gain(absolute, relative, None, None, False)

    gains = _resampled_gains(totals)
    other_side = min(np.count_nonzero(gains <= 0), np.count_nonzero(gains >= 0))
    # The bootstrap is too sure of a few groups that all agree. Coins agree this often.
    by_chance = 2.0 ** (1 - np.count_nonzero(totals[:, 0]))
    p_value = float(min(1.0, max(2 * (other_side + 1) / (_RESAMPLES + 1), by_chance)))
    low, high = np.quantile(gains, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
    return Gain(absolute, relative, (low, high), p_value, p_value < LEVEL)


def _resampled_gains(totals: np.ndarray) -> np.ndarray:
    """Groups with equal totals are interchangeable, so only how many of each kind is drawn."""
    kinds, sizes = np.unique(totals, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    sums = np.concatenate(
        [
            random.multinomial(len(totals), sizes / len(totals), _BATCH) @ kinds
            for _ in range(_RESAMPLES // _BATCH)
        ]
    )
    return sums[:, 0] / np.maximum(sums[:, 1], 1)


def verdict(gain: Gain, system: str, baseline: str, grouped_by: str) -> str:
    if gain.absolute == 0:
        return f"No gain. {system} makes as many errors as {baseline}."
    helps = gain.absolute > 0
    change = (
        f"{system} makes {'fewer' if helps else 'more'} errors than {baseline}, "
        f"by {100 * abs(gain.absolute):.2f} points of WER"
    )
    if gain.significant:
        return f"A significant {'gain' if helps else 'loss'}. {change}."
    doubt = "that could be chance" if gain.interval else f"there are too few {grouped_by} to tell"
    return f"{'The gain is' if helps else 'A loss, though'} not significant. {change}, but {doubt}."

"""The voice's pitch, by normalised autocorrelation."""

import numpy as np

from rescorer.acoustics.audio import Sound
from rescorer.kernels.compiled import arithmetic, dot

STEP = 0.025  # seconds between estimates

_RATE = 8000
_HOP, _SPAN = round(STEP * _RATE), 200  # samples
_SHORTEST_PERIOD, _LONGEST_PERIOD = _RATE // 400, _RATE // 60
_VOICED = 0.7  # the least correlation between one period and the next
_OCTAVE_COST = 0.03  # twice the period correlates as well as the period, so it must pay
_LOOK_BACK = 6  # estimates


def pitch_track(sound: Sound) -> np.ndarray:
    """Semitones above 1 Hz, NaN where unvoiced. Entry i hears nothing after `i * STEP` seconds."""
    samples = sound.resampled(_RATE).astype(np.float64)
    periods = _periods(np.nan_to_num(samples - samples.mean(), posinf=0, neginf=0))
    return 12 * np.log2(_RATE / np.where(periods > 0, periods, np.nan))


def pitch_before(track: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The last voiced pitch in the 150 ms before each time, else NaN."""
    now = np.nan_to_num(times / STEP, nan=0).clip(0, len(track) + _LOOK_BACK).astype(np.int64)
    voiced_at = np.maximum.accumulate(np.where(np.isnan(track), 0, np.arange(len(track))))
    latest = voiced_at[np.minimum(now, len(track) - 1)]
    return np.where(now - latest < _LOOK_BACK, track[latest], np.nan)


@arithmetic
def _periods(samples: np.ndarray) -> np.ndarray:
    periods = np.zeros(len(samples) // _HOP + 1)
    for index in range(len(periods)):
        end = index * _HOP
        if end < _SPAN + _LONGEST_PERIOD:
            continue
        recent, best = samples[end - _SPAN : end], _VOICED
        own, has_dipped = dot(recent, recent), False
        for period in range(_SHORTEST_PERIOD // 2, _LONGEST_PERIOD + 1):
            past = samples[end - _SPAN - period : end - period]
            likeness = dot(recent, past) / np.sqrt(own * dot(past, past) + 1e-200)
            has_dipped |= likeness < 0  # rumble is like itself at every short lag
            likeness -= _OCTAVE_COST * np.log2(period / _SHORTEST_PERIOD)
            if has_dipped and period >= _SHORTEST_PERIOD and likeness > best:
                best, periods[index] = likeness, period
    return periods

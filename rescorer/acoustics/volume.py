"""How loud the speech was just before a moment, relative to the speaker's own track.

As in Ward and Vega (2009), two Gaussians are fitted to the levels of 50 ms regions: one for
silence and one for speech. Only differences in decibels are used, so gain changes nothing.
"""

from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.acoustics.audio import Sound
from rescorer.kernels.compiled import arithmetic, inner, kernel
from rescorer.records import Volume

WINDOW = 0.05  # seconds
LABELS = ("silent", "quiet", "moderate", "loud")
LABEL_EDGES = (-0.5, 0.5, 1.5)  # between the values that `Loudness.label` gives: -1 to 2
NEW_TRACK = np.zeros((2, 3))

_FRAME = 0.01
_DIGITAL_SILENCE = 1e-9  # of the loudest frame's power
_FEWEST_REGIONS = 6
_LEAST_CONTRAST_DB = 3.0
_LEAST_DEVIATION_DB = 2.0
_REMEMBERED_REGIONS = 1200  # a minute
_OTHER_TRACK_DB = 10.0
_EM_ROUNDS = 20


class Levels(NamedTuple):
    """Power over time. `energy[i]` is the sum over the first i frames, in units of `peak_db`."""

    step: float
    energy: np.ndarray
    peak_db: float

    @property
    def seconds(self) -> float:
        return self.step * (len(self.energy) - 1)

    def before(self, times: np.ndarray, window: float = WINDOW) -> np.ndarray:
        """Decibels over the window that ends at each time. NaN outside the track."""
        ends = times.astype(np.float64) / self.step
        db = np.empty(len(ends))
        _window_db(self.energy, ends, window / self.step, db)
        return self.peak_db + db

    def regions(self) -> np.ndarray:
        """Decibels of one window after another."""
        return self.before(WINDOW * np.arange(1, int(self.seconds / WINDOW + 1e-6) + 1))


class Loudness(NamedTuple):
    """The two Gaussians of a track, in decibels."""

    silence: float
    speech: float
    deviation: float  # of speech
    # For silence and for speech: the number of regions, the sum of their levels, and the sum of
    # the squares. This is all that the speaker's next utterance needs.
    moments: np.ndarray

    def score(self, db: np.ndarray) -> np.ndarray:
        """Standard deviations above the mean of speech."""
        return (db - self.speech) / self.deviation

    def label(self, db: np.ndarray) -> np.ndarray:
        """-1 for silent, 0 quiet, 1 moderate and 2 loud; NaN where the level is."""
        away, is_silent = self.score(db), db < (self.silence + self.speech) / 2
        return np.where(is_silent, -1, np.sign(away) * (np.abs(away) > 1) + 1)


def levels_of_sound(sound: Sound) -> Levels | None:
    """None if there is no sound at all."""
    size = round(sound.rate * _FRAME)
    return _levels(_frame_power(sound.samples, size), size / sound.rate, 0.0)


def levels_of_track(volume: Volume) -> Levels | None:
    limits.AUDIO_SECONDS.check(volume.step * len(volume.db))
    db = np.array(volume.db, np.float64)
    loudest = db.max(initial=-np.inf)
    return _levels(10 ** ((db - loudest) / 10), volume.step, loudest)


def fit_loudness(levels: Levels, earlier: np.ndarray = NEW_TRACK) -> Loudness | None:
    """Fit by EM, going on from the `moments` of the speaker's earlier utterances.

    None if the track is too short or too even to tell speech from silence.
    """
    db = levels.regions()
    if not len(db):
        return None
    heard = earlier[:, 0].sum()
    if heard:
        silence, speech, deviation = _gaussians(earlier)
        # If floor and peak both jump, this is another microphone or gain, and the past misleads.
        jumps = (db.min() - silence, db.max() - speech - deviation)
        is_same_track = min(jumps) < _OTHER_TRACK_DB and max(jumps) > -_OTHER_TRACK_DB
        earlier = earlier * min(1, _REMEMBERED_REGIONS / heard) * is_same_track
    if len(db) + earlier[:, 0].sum() < _FEWEST_REGIONS:
        return None
    moments = earlier.copy()
    _expectation_maximisation(db, (db.min() + db.max()) / 2, earlier, moments)
    silence, speech, deviation = _gaussians(moments)
    if not speech - silence >= _LEAST_CONTRAST_DB:
        return None
    return Loudness(silence, speech, deviation, moments)


def _levels(power: np.ndarray, step: float, reference_db: float) -> Levels | None:
    peak = power.max(initial=0)
    if peak <= 0:
        return None
    power /= peak
    # Padding and gated pauses would take the silence Gaussian for themselves, far below the room.
    is_blank = power < _DIGITAL_SILENCE
    if is_blank.any():
        power[is_blank] = min(np.quantile(power[~is_blank], 0.02), 1e-3)
    energy = np.zeros(len(power) + 1)
    np.cumsum(power, out=energy[1:])
    return Levels(step, energy, float(reference_db + 10 * np.log10(peak)))


@arithmetic
def _frame_power(samples: np.ndarray, size: int) -> np.ndarray:
    """The variance of each frame, so that a constant offset counts for nothing."""
    power = np.empty(len(samples) // size)
    for index in range(len(power)):
        frame = samples[index * size : (index + 1) * size]
        total = squares = 0.0
        for position in range(size):
            value = np.float64(frame[position]) - np.float64(frame[0])
            total += value
            squares += value * value
        power[index] = squares / size - (total / size) ** 2
    return power


@kernel
def _window_db(energy: np.ndarray, ends: np.ndarray, width: float, db: np.ndarray) -> None:
    """`ends` and `width` are in frames. A window may hang partly over either end of the track."""
    frames = len(energy) - 1
    for index, wanted in enumerate(ends):
        db[index] = np.nan
        if not 0.1 * width < wanted < frames + 0.9 * width:
            continue
        begin, end, total = max(wanted - width, 0.0), min(wanted, frames), 0.0
        for edge, sign in ((end, 1.0), (begin, -1.0)):
            whole = min(int(edge), frames - 1)
            total += sign * (energy[whole] + (edge - whole) * (energy[whole + 1] - energy[whole]))
        db[index] = 10 * np.log10(max(total / (end - begin), _DIGITAL_SILENCE))


def _gaussians(moments: np.ndarray) -> tuple[float, float, float]:
    """The mean of silence, then the mean and deviation of speech."""
    silence, speech = sorted((_gaussian(moments, 0), _gaussian(moments, 1)))
    return silence[0], *speech


@inner
def _gaussian(moments: np.ndarray, row: int) -> tuple[float, float]:
    """Its mean and deviation."""
    mean = moments[row, 1] / moments[row, 0]
    variance = moments[row, 2] / moments[row, 0] - mean * mean
    return mean, np.sqrt(max(variance, _LEAST_DEVIATION_DB**2))


@kernel
def _expectation_maximisation(
    db: np.ndarray, middle: float, earlier: np.ndarray, moments: np.ndarray
) -> None:
    """`moments` starts as `earlier`. With no past, the first guess parts the levels at `middle`."""
    for step in range(_EM_ROUNDS):
        low, low_deviation = _gaussian(moments, 0)
        high, high_deviation = _gaussian(moments, 1)
        prior = np.log(moments[1, 0] * low_deviation / (moments[0, 0] * high_deviation))
        for row in range(2):
            for power in range(3):
                moments[row, power] = earlier[row, power]
        for level in db:
            speaking = 1.0 if level > middle else 0.0
            if step or earlier[0, 0]:
                quiet, loud = (level - low) / low_deviation, (level - high) / high_deviation
                speaking = 1 / (1 + np.exp((loud * loud - quiet * quiet) / 2 - prior))
            for row in range(2):
                share = speaking if row else 1 - speaking
                moments[row, 0] += share
                moments[row, 1] += share * level
                moments[row, 2] += share * level * level

"""What is measured around each token, and how the measures are cut into classes."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.acoustics.rate import TIMING
from rescorer.acoustics.volume import LABEL_EDGES, LABELS
from rescorer.kernels.compiled import inner

# The columns of a table of measures, in order.
MEASURES = (*TIMING, "volume label", "volume", "volume change", "pitch")
CUES = ("timing", "volume", "pitch")
SILENCED_RATE = "rate before a long silence"

_KNOWN_BEFORE = TIMING.index("pause")  # later measures exist only for a word that has an onset

Classes = Mapping[str, Sequence[float]]  # by measure, the edges between its classes


def _edges(values: np.ndarray) -> list[float]:
    return (values.round(3) + 0.0).tolist()


_PAPER_CLASSES: Classes = {
    "rate": (0.89, 1.11),
    SILENCED_RATE: (0.89, 1.11),
    "volume label": LABEL_EDGES,
    "pitch": (-2, 2),
}
_FINE_CLASSES: Classes = {
    "rate": _edges(np.geomspace(0.3, 4, 15)),
    "duration": _edges(np.geomspace(0.065, 1.5, 11)),
    "earlier rate": _edges(np.geomspace(0.4, 3, 7)),
    "earlier pause": (0.025, 0.2, 0.6),
    "time into utterance": _edges(np.geomspace(0.25, 16, 7)),
    "pause": (0.025, 0.1, 0.2, 0.4, 0.7, 1.2),
    "volume": _edges(np.arange(-3, 1.6, 0.6)),  # standard deviations from the mean of speech
    "volume change": (-9, -6, -3, -1, 1, 3),  # decibels, from the window's start to its end
    "pitch": (-4, -2, -0.7, 0.7, 2, 4),  # semitones from the speaker's mean
}
RECIPES = {"default": _FINE_CLASSES, "paper": _PAPER_CLASSES}


def cue_of(measure: str) -> str:
    return "timing" if measure in TIMING else measure.split()[0]


def cues_of(classes: Classes) -> list[str]:
    return [cue for cue in CUES if cue in map(cue_of, classes)]


def named_classes(measure: str, edges: Sequence[float]) -> dict[str, slice]:
    """The paper's classes by their names; of finer ones, the lowest third and the highest."""
    if measure == "volume label":
        return {label: slice(index, index + 1) for index, label in enumerate(LABELS)}
    if measure == "rate" and len(edges) == 2:
        return {"fast": slice(0, 1), "slow": slice(2, 3)}
    third = (len(edges) + 1) // 3
    return {
        f"under {edges[third - 1]:.2g}": slice(third),
        f"over {edges[-third]:.2g}": slice(-third, None),
    }


class Layout(NamedTuple):
    """Classes as arrays. Class c of measure m is row `first[m] + c` of the table of ratios."""

    names: list[str]
    columns: np.ndarray
    edges: np.ndarray
    first: np.ndarray
    known_before: int  # how many of the measures are

    @classmethod
    def of(cls, classes: Classes) -> "Layout":
        names = sorted(classes, key=MEASURES.index)
        columns = np.array([MEASURES.index(name) for name in names], np.int64)
        edges = np.array([edge for name in names for edge in classes[name]], np.float32)
        first = np.cumsum([0, *(len(classes[name]) + 1 for name in names)])
        return cls(names, columns, edges, first, int((columns < _KNOWN_BEFORE).sum()))

    def rows(self, measures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each token's rows, then its onset rows. `measures` may lack the last columns."""
        (tokens, width), before = measures.shape, self.known_before
        later = bisect_left(self.columns.tolist(), width) - before
        rows, onset_rows = np.empty((tokens, before), np.int32), np.empty((tokens, later), np.int32)
        _classify(measures, self.columns, self.edges, self.first, 0, rows)
        _classify(measures, self.columns, self.edges, self.first, before, onset_rows)
        return rows, onset_rows

    def span(self, name: str) -> slice:
        index = self.names.index(name)
        return slice(self.first[index], self.first[index + 1])

    def by_row(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        """A value for each measure, repeated as a column over that measure's rows."""
        return np.repeat(values, np.diff(self.first))[:, None]


def has_class(rows: np.ndarray, onset_rows: np.ndarray) -> bool:
    return bool(np.count_nonzero(rows + 1) or np.count_nonzero(onset_rows + 1))


@inner
def _classify(
    measures: np.ndarray,
    columns: np.ndarray,
    edges: np.ndarray,
    first: np.ndarray,
    skipped: int,
    rows: np.ndarray,
) -> None:
    """Fill in `rows` for the measures after the `skipped` ones, with -1 for one that is NaN."""
    for token in range(len(measures)):
        for index in range(skipped, skipped + rows.shape[1]):
            value, row = measures[token, columns[index]], first[index]
            for edge in range(first[index] - index, first[index + 1] - index - 1):
                row += value >= edges[edge]
            rows[token, index - skipped] = -1 if np.isnan(value) else row

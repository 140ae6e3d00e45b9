"""What an evaluation found. These fields are the keys of `rescorer eval --json`."""

from typing import Literal

from msgspec import Struct

from rescorer.evaluation.counts import Counts
from rescorer.evaluation.significance import Gain
from rescorer.evaluation.terms import TermCounts
from rescorer.evaluation.wer import Measure
from rescorer.text.styles import Style

Points = list[tuple[float, float]]


class Contribution(Struct):
    """What is lost when one context or column is switched off and nothing is refitted."""

    name: str
    kind: Literal["context", "column"]
    wer_without: float
    gain: Gain


class Slice(Struct):
    name: str
    first_pass: Counts
    rescored: Counts


class Comparison(Struct):
    """A second model on the same records. `gain` is the first model's over this one."""

    counts: Counts
    gain: Gain
    verdict: str


class Calibration(Struct):
    """Rows of (mean confidence, share exactly right, utterances), and their mean gap."""

    bins: list[tuple[float, float, int]]
    expected_error: float


class Totals(Counts, omit_defaults=True):
    terms: TermCounts | None = None
    other: Counts | None = None  # the words that are not terms


class Evaluation(Struct, omit_defaults=True):
    first_pass: Totals
    rescored: Totals
    oracle: Counts
    gain: Gain
    verdict: str
    groups: int  # how many independent units were resampled
    grouped_by: str
    fixed: int  # utterances with fewer errors than before
    broken: int
    contributions: list[Contribution]
    breakdowns: dict[str, list[Slice]]
    lm_weight: float  # `wer_by_lm_weight` is centred on it
    wer_by_lm_weight: Points
    oracle_by_depth: dict[str, Points]  # in the first pass's order, and in the rescored one
    calibration: Calibration
    rule: str
    normalisation: Style
    measure: Measure
    warnings: list[str]
    compared: Comparison | None = None
    sources: dict[str, Counts] = {}  # each recognizer alone, on the records that have it
    terms: TermCounts | None = None  # these two are `rescored`'s
    other: Counts | None = None

"""The prosody model in use: each token's classes pick rows of factors for the n-gram."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rescorer.acoustics.audio import example_audio
from rescorer.acoustics.rate import timing
from rescorer.acoustics.volume import WINDOW
from rescorer.acoustics.word_times import has_times
from rescorer.lm.extremes import extreme_words
from rescorer.lm.part import GroupScaling, Moment, Part, Prediction
from rescorer.lm.prosody.measures import (
    SILENCED_RATE,
    Layout,
    cue_of,
    cues_of,
    has_class,
    named_classes,
)
from rescorer.lm.prosody.voice import Hearing, listen
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting

_LARGEST_LOG_FACTOR = 8.0  # so that the product over all measures stays within float32


@dataclass(frozen=True, kw_only=True)
class Prosody(Part):
    """`strengths` are the exponents k, one for each of `cues`."""

    name: ClassVar[str] = "prosody"
    settings: ClassVar[tuple[str, ...]] = ("prosody_recipe", "prosody_cues")
    timed: ClassVar[bool] = True

    classes: dict[str, list[float]]  # by measure, the edges between its classes
    groups: np.ndarray
    log_ratios: np.ndarray  # [classes of all measures, groups]
    mean_durations: np.ndarray
    counts: np.ndarray  # of each word in training, to name the groups

    @classmethod
    def fit(cls, job: "Fitting") -> "Prosody | None":
        if "prosody" not in job.contexts:
            return None
        from rescorer.lm.prosody.fitting import fit_prosody

        fields = fit_prosody(job)
        return None if fields is None else cls(**fields)

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        record, hearing, warnings = moment.record, None, list[str]()
        measures = timing(tokens, self.mean_durations)
        if record.audio or record.volume:
            hearing, warnings = moment.once(self.name, lambda: self._listen(tokens, moment))
            if hearing:
                measures = np.hstack([measures, hearing.measures(tokens.times[:, 0])])
        rows, onset_rows = self._layout.rows(measures)
        if not has_class(rows, onset_rows):
            return Prediction((), (), warnings=warnings) if warnings else None
        return Prediction(
            [GroupScaling(self.groups, self._factors, rows, onset_rows)],
            ("prosody",),
            (lambda _: hearing.carried) if hearing else None,
            hearing.track() if hearing and record.explain else None,
            warnings,
        )

    @cached_property
    def cues(self) -> list[str]:
        return cues_of(self.classes)

    @property
    def reads(self) -> Sequence[str]:
        return ("audio", "volume") if "volume" in self.cues else ("audio",)

    @property
    def example_context(self) -> dict[str, Any]:
        return {"audio": example_audio()}

    @property
    def span(self) -> int:
        return 1

    def describe(self, words: Sequence[str]) -> dict[str, Any]:
        by_count = np.argsort(-self.counts, kind="stable")
        _, first, sizes = np.unique(self.groups[by_count], return_index=True, return_counts=True)
        leaders = by_count[first]  # each group goes by its commonest word
        names = [
            words[word] + (f" (+{size - 1})" if size > 1 else "")
            for word, size in zip(leaders, sizes, strict=True)
        ]
        counts = np.bincount(self.groups, self.counts)[self.groups[leaders]]
        log_factors = np.log(self._factors[:, self.groups[leaders]])
        contexts = {
            f"{measure} {label}": extreme_words(
                names, log_factors[self._layout.span(measure)][classes].mean(axis=0), counts
            )
            for measure, edges in self.classes.items()
            for label, classes in named_classes(measure, edges).items()
            if measure != SILENCED_RATE
        }
        exponents = {cue: round(k, 3) for cue, k in zip(self.cues, self.strengths, strict=True)}
        return {"exponents": exponents, "word groups": len(names), "words by context": contexts}

    def _listen(self, tokens: Tokens, moment: Moment) -> tuple[Hearing | None, list[str]]:
        """The utterance's sound if it can be used; if not, a warning that says why."""
        record, onsets = moment.record, tokens.times[:, 0]
        field, onsets = "audio" if record.audio else "volume", onsets[~np.isnan(onsets)]
        hearing, problem = None, None
        if not len(onsets):
            problem = "the words have no times"
            if record.audio and record.hypotheses:
                problem += ", and could not be aligned to it"
        elif "volume" not in self.cues and ("pitch" not in self.cues or not record.audio):
            served_to_align = record.hypotheses and not any(
                has_times(hypothesis.words) for hypothesis in record.hypotheses
            )
            if record.audio and not served_to_align:
                problem = "the model was trained on word times alone"
        elif not (hearing := listen(record, moment.carried.get(self.name), self.cues)):
            problem = "it is too short, or too even, to tell speech from silence"
        elif np.median(onsets) > hearing.levels.seconds + WINDOW:
            hearing, problem = None, "most words start after it ends; times count from its start"
        if problem and field in self.reads:
            return hearing, [f"`{field}` was not used: {problem}"]
        return hearing, []

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.classes)

    @cached_property
    def _factors(self) -> np.ndarray:
        exponents = [self.strengths[self.cues.index(cue_of(name))] for name in self._layout.names]
        logs = self._layout.by_row(exponents) * self.log_ratios
        return np.exp(logs.clip(-_LARGEST_LOG_FACTOR, _LARGEST_LOG_FACTOR)).astype(np.float32)

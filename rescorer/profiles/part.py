"""A profile's words and word sequences, as a context part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from rescorer.engine import Rescorer
from rescorer.features.keys import NO_KEYS
from rescorer.lm.part import Mixture, Moment, Part, Prediction
from rescorer.profiles.counts import NOT_KNOWN, Counts, Setting, room_and_hour
from rescorer.profiles.summaries import FeedbackSummary
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting

_MOST_FADED, _TOKENS_TO_HALF_FADE = 0.75, 400


@dataclass(frozen=True, kw_only=True)
class Habits(Part):
    """What is said here, and in which room and at which hour."""

    name: ClassVar[str] = "profile"

    counts: Counts = field(default_factory=Counts)
    # The keys of the words that the model's vocabulary lacks.
    new_words: np.ndarray = field(default_factory=NO_KEYS.copy)
    words: int = 0  # in all the feedback
    has_rooms: bool = False
    has_hours: bool = False

    @classmethod
    def fit(cls, job: "Fitting") -> None:
        """It learns from feedback, never in `train`."""

    def plus(self, signed: Sequence[tuple[FeedbackSummary, int]], model: Rescorer) -> "Habits":
        """A sign of -1 takes out a summary that was counted before."""
        vocabulary, signs = model.lm.ngram.vocabulary, [sign for _, sign in signed]
        said = vocabulary.wording.encode([summary.text for summary, _ in signed])
        settings = [Setting.of(summary.room, summary.hour) for summary, _ in signed]
        counts = self.counts.plus(said, settings, signs)
        new = vocabulary.lacking(np.append(self.new_words, said.keys))
        if min(signs, default=0) < 0:
            new = new[[counts.times_said([key]) > 0 for key in new.tolist()]]
        return Habits(
            counts=counts,
            new_words=new.copy(),
            words=self.words + int(np.diff(said.bounds) @ signs),
            has_rooms=self.has_rooms or any(one.room != NOT_KNOWN for one in settings),
            has_hours=self.has_hours or any(one.period != NOT_KNOWN for one in settings),
        )

    def over(self, model: Rescorer) -> Rescorer:
        """The counts say themselves how far to trust them, against the model's own LM."""
        lm = model.lm
        own_lm = [lm.gates[part.name][0] for part in lm.parts if part.essential]
        gates = {**lm.gates, self.name: [max([0.0, *own_lm]) + math.log(self.counts.trust), 1.0]}
        # `unigram` offsets the general model's word frequencies, so it fades as ours replace them.
        tokens = self.counts.tokens
        kept = 1 - _MOST_FADED * self.counts.trust * tokens / (tokens + _TOKENS_TO_HALF_FADE)
        tunings = dict(model.tunings)
        for kind, tuning in model.tunings.items():
            if (offset := tuning.weights.get("unigram", 0)) < 0:
                tunings[kind] = replace(tuning, weights=tuning.weights | {"unigram": kept * offset})
        return replace(model, lm=replace(lm, parts=(*lm.parts, self), gates=gates), tunings=tunings)

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction:
        used, room, hour = ["profile"], None, None
        if self.has_rooms or self.has_hours:
            room, hour = room_and_hour(moment.record)
            used += ["time"] * (self.has_hours and hour is not None)
            used += ["room"] * (self.has_rooms and room is not None)
        probability, odds = self.counts.predict(tokens, Setting.of(room, hour))
        return Prediction([Mixture(self.name, probability, odds, self.new_words)], used)

    @property
    def reads(self) -> Sequence[str]:
        return ["profile"] + ["timestamp"] * self.has_hours + ["room"] * self.has_rooms

    @property
    def span(self) -> int:
        return 2

"""From records and tokens to the network's inputs, alike in training and in serving."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rescorer.acoustics.rate import mean_durations
from rescorer.features.place import checked_region_rooms
from rescorer.lm.neural.cues import SOURCES, Cue, Earlier, cues_of
from rescorer.lm.neural.prosody import PROSODY_FEATURES, prosody_rows
from rescorer.lm.neural.symbols import Symbols
from rescorer.records import Record
from rescorer.tokens import NO_PARENT, Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Corpus, Fitting

_LEAST_TURNS = 5  # in which a cue must occur
_MOST_CUES = 5000

Conversations = Sequence[Sequence[int]]  # indexes of records


@dataclass(frozen=True, kw_only=True)
class Inputs:
    symbols: Symbols
    cues: list[Cue]
    region_rooms: dict[str, str]
    mean_durations: np.ndarray  # by word; empty if the network knows no prosody
    remembers: bool  # whether its state crosses turns

    @classmethod
    def fit(cls, job: "Fitting", conversations: Conversations) -> "Inputs":
        """The words and contexts that these training conversations can teach."""
        tokens = job.train.tokens
        symbols = Symbols.fit(tokens.word, job.ngram.unigram)
        means = np.zeros(0, np.float32)
        if "prosody" in job.contexts and not np.isnan(tokens.times).all():
            means = mean_durations(tokens, job.ngram.vocabulary.words)
        region_rooms = checked_region_rooms(job.settings.get("region_rooms", {}))
        counts = Counter(
            Cue(*cue)
            for index, earlier in turns_of(job.train, conversations)
            for cue in cues_of(job.train.records[index], earlier, region_rooms)
        )
        # A speaker's name helps only where speakers come again, as dev then shows.
        returning = {str(record.speaker) for record in job.dev.records}
        cues = [
            cue
            for cue, count in counts.most_common()
            if count >= _LEAST_TURNS
            and SOURCES[cue.source].context in job.contexts
            and (cue.source != "speaker" or cue.value in returning)
        ]
        remembers = any(len(turns) > 1 for turns in conversations)
        return cls(
            symbols=symbols,
            cues=cues[:_MOST_CUES],
            region_rooms=region_rooms,
            mean_durations=means,
            remembers=remembers,
        )

    @property
    def timed(self) -> bool:
        return len(self.mean_durations) > 0

    def cue_weights(self, record: Record, earlier: Earlier) -> dict[int, float]:
        """The weights of the known cues, by their place in `cues`."""
        rows, cues = self._cue_rows, cues_of(record, earlier, self.region_rooms, self._sources)
        return {rows[cue]: weight for cue, weight in cues.items() if cue in rows}

    def prosody(self, tokens: Tokens) -> np.ndarray:
        if not self.timed:
            return np.zeros((len(tokens.word), PROSODY_FEATURES), np.uint8)
        return prosody_rows(tokens, self.mean_durations)

    @cached_property
    def cue_uses(self) -> list[str]:
        """For each cue, its source's name in `context_used`."""
        return [SOURCES[cue.source].used for cue in self.cues]

    @cached_property
    def _sources(self) -> set[str]:
        return {cue.source for cue in self.cues}

    @cached_property
    def _cue_rows(self) -> dict[tuple[str, str], int]:
        return {cue: row for row, cue in enumerate(self.cues)}


def turns_of(corpus: "Corpus", conversations: Conversations) -> Iterator[tuple[int, Earlier]]:
    """The index of each record, and what came before it."""
    for conversation in conversations:
        earlier = Earlier()
        for index in conversation:
            yield index, earlier
            seconds = seconds_spoken(corpus.tokens, corpus.bounds[index + 1] - 1)
            earlier = earlier.followed_by(corpus.records[index], seconds)


def seconds_spoken(tokens: Tokens, leaf: int) -> float:
    """When the sentence that ends in `leaf` was over; NaN if unknown."""
    last_word = tokens.parent[leaf]
    return np.nan if last_word == NO_PARENT else float(tokens.times[last_word, 1])

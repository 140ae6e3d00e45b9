"""A corpus laid out for training: turns end to end in parallel rows, with contexts dropped."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rescorer.lm.corpus import Corpus
from rescorer.lm.neural.cues import SOURCES
from rescorer.lm.neural.inputs import Conversations, Inputs, turns_of
from rescorer.tokens import NO_PARENT

STEPS = 32  # how far back gradients flow
_STRETCH = 20  # turns, on average
_CONTEXT_DROPOUT = 0.12


class Batch(NamedTuple):
    """Arrays of [steps, rows]. Each row goes on in the next batch."""

    reset: np.ndarray  # a step that clears the state and predicts nothing
    previous: np.ndarray  # the symbol read
    prosody: np.ndarray  # [steps, rows, features]: that symbol's rows of the prosody table
    target: np.ndarray  # the symbol to predict
    turn: np.ndarray  # the step's row of `cues`
    cues: csr_array  # [turns, cues] weights


@dataclass(frozen=True)
class Examples:
    """Turn i owns tokens `bounds[i]:bounds[i + 1]`. A conversation's turns are adjacent."""

    previous: np.ndarray
    prosody: np.ndarray
    target: np.ndarray
    bounds: np.ndarray
    conversation: np.ndarray  # of each turn, counting up from 0
    cues: csr_array
    cue_source: np.ndarray  # of each cue, as its place in SOURCES

    @classmethod
    def of(cls, corpus: Corpus, conversations: Conversations, inputs: Inputs) -> "Examples":
        weights, columns, ends = array("f"), array("q"), [0]
        for index, earlier in turns_of(corpus, conversations):
            cues = inputs.cue_weights(corpus.records[index], earlier)
            weights.extend(cues.values())
            columns.extend(cues)
            ends.append(len(columns))
        turns = np.concatenate(conversations)
        lengths = np.diff(corpus.bounds)[turns]
        token = _ranges(corpus.bounds[turns + 1], lengths)
        symbol = inputs.symbols.of_word[corpus.tokens.word]
        parent = corpus.tokens.parent[token]
        return cls(
            previous=np.where(parent != NO_PARENT, symbol[parent], inputs.symbols.end),
            prosody=inputs.prosody(corpus.tokens)[token],
            target=symbol[token],
            bounds=np.append(0, np.cumsum(lengths)),
            conversation=np.repeat(np.arange(len(conversations)), list(map(len, conversations))),
            cues=csr_array((weights, columns, ends), shape=(len(turns), len(inputs.cues))),
            cue_source=np.array([list(SOURCES).index(cue.source) for cue in inputs.cues], int),
        )

    def __len__(self) -> int:
        return len(self.target)

    def batches(self, rows: int, random: np.random.Generator | None = None) -> Iterator[Batch]:
        """One pass. With `random`, conversations are shuffled and some context is withheld."""
        count = len(self.conversation)
        turns, opens = np.arange(count), np.diff(self.conversation, prepend=-1) > 0
        cues, timed = self.cues, np.ones(count, bool)
        if random is not None:
            turns = np.argsort(random.permutation(count)[self.conversation], kind="stable")
            cues, timed, remembered = self._withhold(opens, random)
            opens |= ~remembered
        turn, token = self._steps(turns, opens[turns], rows)
        for first in range(0, len(token), STEPS):
            tokens, owners = token[first : first + STEPS], turn[first : first + STEPS]
            distinct, index = np.unique(owners, return_inverse=True)
            prosody = self.prosody[tokens] * timed[owners, None]
            yield Batch(
                tokens < 0,
                self.previous[tokens],
                prosody,
                self.target[tokens],
                index,
                cues[distinct],
            )

    def _steps(self, turns: np.ndarray, opens: np.ndarray, rows: int) -> tuple[np.ndarray, ...]:
        """The turn and the token at each of [steps, rows]; the token is -1 at a reset."""
        lengths = np.diff(self.bounds)[turns] + opens
        token = _ranges(self.bounds[turns + 1], lengths)
        token[(np.cumsum(lengths) - lengths)[opens]] = -1
        padding = (0, -len(token) % rows)
        turn = np.pad(np.repeat(turns, lengths), padding)
        token = np.pad(token, padding, constant_values=-1)
        return turn.reshape(rows, -1).T.copy(), token.reshape(rows, -1).T.copy()

    def _withhold(
        self, opens: np.ndarray, random: np.random.Generator
    ) -> tuple[csr_array, np.ndarray, np.ndarray]:
        """The cues that each turn keeps, whether it keeps its times, and whether its past.

        A context goes for a whole stretch of turns, as it does when a client lacks it.
        """
        stretch = np.cumsum(opens | (random.random(len(opens)) < 1 / _STRETCH)) - 1
        kept = (random.random((stretch[-1] + 1, len(SOURCES) + 2)) >= _CONTEXT_DROPOUT)[stretch]
        timed, remembered = kept[:, -1], kept[:, -2]
        for column, source in enumerate(SOURCES.values()):
            if source.needs_past:
                kept[:, column] &= remembered
        cues = self.cues.tocoo(copy=True)
        cues.data *= kept[cues.row, self.cue_source[cues.col]]
        return cues.tocsr(), timed, remembered


def _ranges(stops: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges with these stops and lengths, end to end."""
    return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)

"""The last stage: what a conversation keeps of a turn."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from rescorer.engine.deciding import Decision
from rescorer.engine.scoring import Scored
from rescorer.features.keys import Sentences
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import get
from rescorer.lm.combined import Predictions
from rescorer.lm.state import State, turn_rows
from rescorer.records import Name, Record
from rescorer.text.agreement import word_beliefs


class _Turn(Struct, frozen=True):
    """All that the next state is made from. Most results are never asked for theirs."""

    before: State
    id: Name | None
    speaker: Name | None
    model: str
    sentences: Sentences
    winner: int
    shares: np.ndarray
    carried: dict[str, bytes]

    def next_state(self) -> State:
        """The winner's words, as sure as the candidates that hold them."""
        keys, belief = _believed_words(*self.sentences, self.winner, self.shares)
        rows = turn_rows(self.id, self.speaker, keys, belief)
        return self.before.with_turn(self.id, rows, self.model, self.carried)


def after_rescoring(scored: Scored, decision: Decision, model: str) -> State | Callable[[], State]:
    """The next state, or a call that makes it. A partial result leaves no trace."""
    moment, winner = scored.reading.moment, decision.order[0]
    record, sentences = moment.record, scored.candidates.model_words
    if record.partial:
        return moment.state
    carried = _carried(scored.detail.predictions, scored.detail.leaves.item(winner))
    return _Turn(
        moment.state, record.id, record.speaker, model, sentences, winner, decision.shares, carried
    ).next_state


def after_reading(
    state: State, record: Record, model: str, keys: np.ndarray, predictions: Predictions
) -> State:
    """Words that are known to be right. They replace any turn with the same id."""
    rows = turn_rows(record.id, record.speaker, keys)
    return state.with_turn(record.id, rows, model, _carried(predictions, len(keys)))


def _carried(predictions: Predictions, leaf: int) -> dict[str, bytes]:
    return {name: one.carry(leaf) for name, one in predictions.items() if one.carry}


@kernel
def _believed_words(
    keys: np.ndarray, bounds: np.ndarray, winner: int, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The winner's words, and for each the share of the candidates that hold it."""
    own = keys[bounds[winner] : bounds[winner + 1]]
    (place_of, beliefs), belief = word_beliefs(keys, bounds, shares), np.empty(len(own))
    for at in range(len(own)):
        belief[at] = min(beliefs[get(place_of, own[at])], 1.0)
    return own, belief

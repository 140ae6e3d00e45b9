"""What a conversation keeps of a turn."""

import numpy as np

from rescorer.engine.scoring import Scored
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import get
from rescorer.lm.combined import Predictions
from rescorer.lm.state import State, turn_rows
from rescorer.records import Record
from rescorer.text.agreement import word_beliefs


def after_rescoring(
    state: State, record: Record, model: str, scored: Scored, winner: int, shares: np.ndarray
) -> State:
    """The winner's words, as sure as the candidates that hold them. A resent turn adds nothing."""
    if state.has(record.id):
        return state
    keys, belief = _believed_words(*scored.candidates.sentences, winner, shares)
    rows = turn_rows(record.id, record.speaker, keys, belief)
    carried = _carried(scored.detail.predictions, scored.detail.leaves.item(winner))
    return state.with_new_turn(record.id, rows, model, carried)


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
    place_of, beliefs = word_beliefs(keys, bounds, shares)
    return own, np.array([min(beliefs[get(place_of, key)], 1.0) for key in own])

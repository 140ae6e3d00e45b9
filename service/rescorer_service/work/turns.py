"""Adding a turn that is known to be right, and saying whether the model can use it."""

import numpy as np

from rescorer.engine import Rescorer
from rescorer.lm.state import State
from rescorer.tokens import UNKNOWN
from rescorer_service.api.schemas import Turn

_INSTEAD = "to teach it, send the correction to /v1/profiles/{id}/feedback"


def remember(model: Rescorer, turn: Turn, state: State | None) -> tuple[list[str], State]:
    """Reasons why some of its words can change no result, and the state with it all the same."""
    return _unusable(model, turn.text), model.remember(state, turn.id, turn.speaker, turn.text)


def _unusable(model: Rescorer, text: str) -> list[str]:
    if any("conversation" in column.reads for column in model.columns):
        return []
    readers = [p.name for p in model.lm.parts if "conversation" in p.reads or p.name == "topic"]
    if not readers:
        return [
            f"the model has no memory of a conversation, and can use only rare names; {_INSTEAD}"
        ]
    tuned = [model.weights[kind]["lm"] for kind in model.tunings if kind in model.weights]
    if tuned and not any(tuned):
        return [f"the model's `lm` was tuned to no weight, so it uses only rare names; {_INSTEAD}"]
    vocabulary = model.lm.ngram.vocabulary
    unknown = np.count_nonzero(vocabulary.ids(vocabulary.wording.encode([text]).keys) == UNKNOWN)
    if unknown and "memory" not in readers:
        return [f"the model learns no new words, and lacks {unknown:,} of the turn's; {_INSTEAD}"]
    return []

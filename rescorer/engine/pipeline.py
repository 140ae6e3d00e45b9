"""The way of every record: read, propose, score, decide, remember."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rescorer.engine.deciding import decide
from rescorer.engine.proposing import propose
from rescorer.engine.reading import read
from rescorer.engine.remembering import after_rescoring
from rescorer.engine.result_building import build_result
from rescorer.engine.scoring import score
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates
from rescorer.results import Result

if TYPE_CHECKING:
    from rescorer.engine import Rescorer


class Outcome(NamedTuple):
    result: Result
    candidates: Candidates  # with every column's scores


def run(model: "Rescorer", moments: Sequence[Moment], tuning: bool = False) -> list[Outcome]:
    """Records that do not depend on each other. Each column scores them all in one call.

    With `tuning`, no work is skipped because the present weights make it pointless.
    """
    readings = [read(model, moment, tuning) for moment in moments]
    readings = [propose(model, reading, tuning) for reading in readings]
    records = score(model, readings, tuning)
    decisions = [
        decide(one, model.tuning(one.candidates.kind), model.lm, tuning) for one in records
    ]
    outcomes = []
    for scored, decision in zip(records, decisions, strict=True):
        result = build_result(scored, decision, model)
        state = after_rescoring(scored, decision, model.checksum)
        candidates = scored.candidates
        if tuning:
            candidates = candidates._replace(differences=decision.differences)
        outcomes.append(Outcome(result.followed_by(state, decision.weights), candidates))
    return outcomes

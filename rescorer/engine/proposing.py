"""The second stage: adding texts that the decoder did not offer."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from rescorer.engine.reading import Reading
from rescorer.engine.scoring import score
from rescorer.features.keys import encode
from rescorer.lm.part import Moment
from rescorer.lm.state import TERMS
from rescorer.proposals.candidates import Candidates, Proposal
from rescorer.proposals.differences import shifted
from rescorer.proposals.joining import with_proposals
from rescorer.proposals.proposer import Proposer
from rescorer.records import Hypothesis
from rescorer.text.normalisation import normalise

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

# In words. A longer text is judged in stretches, each seen with a margin on both sides.
_LONGEST_WHOLE, _STRETCH, _MARGIN = 120, 12, 5
_STRETCHES_AT_ONCE = 256


def propose(model: "Rescorer", reading: Reading, tuning: bool) -> Reading:
    """While `tuning`, proposers that judge for themselves rest: no weight bears on them."""
    proposers = [one for one in model.proposers if not (tuning and one.judges)]
    for column in model.columns:
        if column.proposers and (tuning or reading.weights[column.name]):
            proposers += column.proposers
    if not tuning and _may_respell(reading.moment):
        shipped = _shipped_respeller()
        if not any(one.name == shipped.name for one in proposers):  # else the model adapted its own
            proposers.append(shipped)
    if not proposers:
        return reading
    candidates, proposals = reading.candidates, list[Proposal]()
    if len(candidates.keys_of(0)) > _LONGEST_WHOLE:
        if not tuning and (unjudging := [one for one in proposers if not one.judges]):
            proposals += _judged_in_stretches(model, reading, unjudging)
        proposers = [one for one in proposers if one.judges]
    proposals += _offers(model, reading, proposers)
    if reading.moment.record.partial:  # what comes after the last word is yet to be said
        proposals = [one for one in proposals if not _appends(one, candidates)]
    return reading.with_candidates(with_proposals(candidates, proposals)) if proposals else reading


def _may_respell(moment: Moment) -> bool:
    record = moment.record
    return bool(record.phrases or moment.standing or record.prompt or TERMS in moment.carried)


@cache
def _shipped_respeller() -> Proposer:
    from rescorer.proposals.respelling.proposer import SHIPPED

    return SHIPPED


def _offers(model: "Rescorer", reading: Reading, proposers: Sequence[Proposer]) -> list[Proposal]:
    return [
        proposal
        for proposer in proposers
        for proposal in proposer.propose(reading.candidates, reading.moment, model.lm)
        if proposal.edits
    ]


def _appends(proposal: Proposal, candidates: Candidates) -> bool:
    return proposal.edits[-1].start == len(candidates.keys_of(proposal.source))


def _judged_in_stretches(
    model: "Rescorer", reading: Reading, proposers: Sequence[Proposer]
) -> Iterator[Proposal]:
    """For each stretch of the decoder's choice, the proposal that the columns prefer to it."""
    words = normalise(reading.candidates.hypotheses[0].text).split()
    confidence_scale = model.tuning(reading.candidates.kind).confidence_scale
    starts = range(0, len(words), _STRETCH)
    for first in range(0, len(starts), _STRETCHES_AT_ONCE):
        stretches = {
            start: stretch
            for start in starts[first : first + _STRETCHES_AT_ONCE]
            if (stretch := _stretch(model, reading, words, start, proposers)).candidates.proposals
        }
        for start, scored in zip(stretches, score(model, [*stretches.values()]), strict=True):
            totals = scored.totals
            if winner := int(np.argmax(totals)):
                proposal, shift = scored.candidates.proposals[winner - 1], max(start - _MARGIN, 0)
                odds = confidence_scale * (totals[winner] - totals[0])
                yield proposal._replace(edits=shifted(proposal.edits, shift), odds=odds)


def _stretch(
    model: "Rescorer", reading: Reading, words: list[str], start: int, proposers: Sequence[Proposer]
) -> Reading:
    """A stretch and its margins as a list of one, with the proposals that begin inside it."""
    shift, stop = max(start - _MARGIN, 0), start + _STRETCH
    text = " ".join(words[shift : stop + _MARGIN])
    first_pass = {name: column[:1] for name, column in reading.candidates.scores.items()}
    alone = Candidates([Hypothesis(text)], encode([text]), reading.candidates.kind, first_pass)
    inside = range(start - shift, stop - shift + (stop == len(words)))
    offers = _offers(model, reading.with_candidates(alone), proposers)
    offers = [one for one in offers if all(edit.start in inside for edit in one.edits)]
    return reading.with_candidates(with_proposals(alone, offers))

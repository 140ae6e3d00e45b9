"""Keeping a name that feedback taught from replacing words that feedback shows to be right."""

from dataclasses import dataclass

from rescorer.engine import Rescorer
from rescorer.features.keys import encode
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.profiles.counts import Counts
from rescorer.proposals.candidates import Candidates, Proposal
from rescorer.proposals.respelling.proposer import Respeller
from rescorer.text.normalisation import normalise


@dataclass(frozen=True, kw_only=True)
class CheckedRespeller(Respeller):
    """A slip in one correction, such as "turkiesh", would otherwise respell every "turkish"."""

    counts: Counts
    learned: frozenset[str]  # normalised; listed phrases are trusted as they are

    @classmethod
    def over(cls, model: Rescorer, counts: Counts, terms: list[str]) -> Rescorer:
        """In place of the model's own respeller, with whatever that has learned."""
        shifts = next((one.shifts for one in model.proposers if isinstance(one, Respeller)), ())
        learned = frozenset(map(normalise, terms))
        return model.with_proposer(cls(shifts=shifts, counts=counts, learned=learned))

    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        proposals = super().propose(candidates, moment, lm)
        refuted = {
            place
            for one in proposals
            if self._is_refuted(one, candidates)
            for place in _places(one)
        }
        return [one for one in proposals if refuted.isdisjoint(_places(one))]

    def _is_refuted(self, proposal: Proposal, candidates: Candidates) -> bool:
        start, stop, text, _ = proposal.edits[0]
        term = normalise(text)
        if self.learned.isdisjoint((term, term.removesuffix("s"), term.removesuffix("'s"))):
            return False
        heard = candidates.keys_of(proposal.source)[start:stop].tolist()
        meant = encode([term]).keys.tolist()
        return heard != meant and self.counts.times_said(heard) > 0


def _places(proposal: Proposal) -> list[tuple[int, int]]:
    """The words that it replaces. A longer stretch must not take over from a refuted one."""
    edit = proposal.edits[0]
    return [(proposal.source, at) for at in range(edit.start, edit.stop)]

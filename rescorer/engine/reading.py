"""The first stage: what the decoder offers, as candidates."""

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from rescorer.columns.phrases import Phrases
from rescorer.columns.weights import Weights, overridden
from rescorer.engine.first_pass import distinct_candidates, has_several_sources
from rescorer.errors import InputError
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates

if TYPE_CHECKING:
    from rescorer.engine import Rescorer
    from rescorer.search.searched import Searched

LATTICE_TOP = 10
NOTHING_TO_RESCORE = "nothing to rescore: a record needs `hypotheses` (not empty) or `lattice`"


class Reading(Struct, frozen=True):
    moment: Moment
    candidates: Candidates
    weights: Weights  # the model's for this kind of first pass, with the record's own
    phrases: Phrases | None
    searched: "Searched | None"  # the lattice that the candidates came from

    def with_candidates(self, candidates: Candidates) -> "Reading":
        return replace(self, candidates=candidates)


def read(model: "Rescorer", moment: Moment, tuning: bool) -> Reading:
    """The record's list, its recognizers' combination, or else the best texts of its lattice."""
    record, searched = moment.record, None
    phrases = Phrases(glossary) if (glossary := moment.glossary) else None
    if record.hypotheses:
        if has_several_sources(record):
            from rescorer.engine.combining import combined_candidates

            candidates = combined_candidates(model, moment, phrases)
        else:
            candidates = distinct_candidates(record.hypotheses, record)
        if (kind := model.weighed_as(candidates.kind)) != candidates.kind:
            candidates = candidates._replace(kind=kind)
        if record.lattice:
            ignored = "`lattice` was ignored, since there are `hypotheses`"
            candidates = candidates._replace(warnings=[ignored, *candidates.warnings])
    elif record.lattice:
        from rescorer.engine.lattices import best_texts

        least = max(record.top or 0, LATTICE_TOP)
        candidates, searched = best_texts(model, record.lattice, moment, phrases, least, tuning)
    else:
        raise InputError(NOTHING_TO_RESCORE)
    advantage = model.lm.ngram.unknown_advantage
    weights = overridden(model.weights[candidates.kind], record.weights, advantage)
    return Reading(moment, candidates, weights, phrases, searched)

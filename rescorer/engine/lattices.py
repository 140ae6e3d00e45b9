"""A record's lattice, searched for the texts that are then ranked as a list would be."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rescorer import limits
from rescorer.columns.phrases import Phrases
from rescorer.columns.weights import REPLACED, overridden
from rescorer.engine.first_pass import lattice_kind, merged
from rescorer.engine.foreign import OF_ONE_LANGUAGE
from rescorer.engine.given_scores import as_logs
from rescorer.formats.lattices import read_lattice
from rescorer.lm.part import Moment
from rescorer.ngram.language import is_another
from rescorer.proposals.candidates import Candidates
from rescorer.records import LatticeSource
from rescorer.search.lattice_search import search
from rescorer.search.searched import Searched

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

_PATHS_TO_RERANK = 40  # when something that the search could not see may change their order


def best_texts(
    model: "Rescorer",
    source: LatticeSource,
    moment: Moment,
    phrases: Phrases | None,
    least: int,
    tuning: bool,
) -> tuple[Candidates, Searched]:
    """The first pass's choice, and at least the `least` best texts."""
    record, lattice = moment.record, read_lattice(source)
    lattice = replace(lattice, scale=record.scale or lattice.scale)
    kind = model.weighed_as(lattice_kind(lattice))
    fitted = model.tuning(kind).search or model.tuning(kind)
    advantage = model.lm.ngram.unknown_advantage
    unnamed = {"unigram": 0.0} if model.tuning(kind).search else {}  # it suits another `lm`
    weights = overridden(model.weights[kind] | unnamed | fitted.weights, record.weights, advantage)
    if record.language and is_another(model.lm.language, record.language):
        decoders_own = {"first_pass": 1.0, "first_pass_lm": 1.0, "old_lm": 0.0}
        weights = weights | dict.fromkeys(OF_ONE_LANGUAGE, 0.0) | decoders_own
    limits.PATHS.check(least)
    reranked = any(model.weights[kind][column.name] for column in model.columns)
    reranked = reranked or tuning or bool(phrases) or record.mbr or record.partial
    count = max(least, _PATHS_TO_RERANK) if reranked else least
    old_lm = model.first_pass_lm if kind == REPLACED else None
    bonus = phrases.word_bonus if phrases else None
    searched = search(lattice, model.lm, old_lm, weights, bonus, moment, count)
    hypotheses = searched.hypotheses(count, fitted.confidence_scale)
    return merged(hypotheses, as_logs(hypotheses, lattice.scale))._replace(kind=kind), searched

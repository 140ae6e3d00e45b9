"""The heavier learning: weights, a reranker and corrections, kept only if they win.

Every list is judged by counts, rules and weights that were fitted to other conversations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace as changed
from itertools import islice

import numpy as np
from msgspec.structs import replace

from rescorer.columns.weights import Tuning
from rescorer.engine import Rescorer
from rescorer.evaluation.wer import word_errors
from rescorer.features.keys import encode
from rescorer.profiles.fit import LEAST_LISTS, MOST_RECORDS, Fit, Packed, ProfileReranker, basis_of
from rescorer.profiles.profile import Profile
from rescorer.profiles.summaries import for_learning, summarise
from rescorer.records import Record
from rescorer.text.alignment import distances
from rescorer.text.normalisation import normalise
from rescorer.training.cross_fitting import CrossFit
from rescorer.training.lists import is_clear_gain
from rescorer.training.tune import tuned_on

_ENOUGH_HELD_OUT = 1_500  # lists; judging more would cost another fit for each fold
# Fewer lists come from a few speakers, so they are mined for no corrections, and a fit to them must
# win by more standard errors.
_MANY_LISTS, _MARGIN_OF_FEW, _MARGIN_OF_MANY = 400, 2.0, 1.0
_HIGHEST_WER = 0.2  # that is believed of a recognizer, in telling whether feedback is only mistakes
_RIGHT_FOR_EACH_WRONG = 3  # the turns that a mirror image stands for


def fit_feedback(shared: Rescorer, feedback: Sequence[Record]) -> Fit:
    records = [_numbered(one, at) for at, one in enumerate(feedback[-MOST_RECORDS:])]
    balanced = _balanced(records, shared)
    count = len({record.id for record in balanced if record.decoded})
    if count < LEAST_LISTS:
        return Fit(basis_of(shared))
    is_many = count >= _MANY_LISTS
    summaries = {id(record): summarise(record, shared) for record in records}  # not the mirrored
    unfitted: list[Profile] = []

    def counted(some: Sequence[Record]) -> Rescorer:
        taught = {str(one.id): summaries[id(one)] for one in some if id(one) in summaries}
        unfitted.append(Profile(shared).with_summaries(taught))
        return unfitted[-1].habits.over(shared)

    model = counted(records)
    cross = CrossFit(model, balanced, counted, is_many, ProfileReranker)
    reranked, kind = cross.held_out(_ENOUGH_HELD_OUT), cross.kind
    judged = list(islice(_errors(unfitted[1:], cross.held, kind), len(reranked)))
    importance = np.where([id(one) in summaries for one, _ in judged], 1, _RIGHT_FOR_EACH_WRONG)
    without = importance * [errors for _, errors in judged]
    trials = []
    gathering = cross.reranking.tuning(kind).search or model.tuning(kind)
    for start, lists, searched in (
        (model, cross.plain, model.tuning(kind)),
        (cross.reranking, reranked, gathering),
    ):
        tuned, fits = tuned_on(start, [lists])
        errors = importance * fits[kind].errors_by_list(tuned.weights[kind])[: len(without)]
        search = searched.search or changed(
            searched, weights=model.weights[kind] | searched.weights
        )
        trials.append((errors, tuned, search))
    errors, best, search = min(trials, key=lambda trial: trial[0].sum())
    found = Fit(basis_of(shared), len(without), int(without.sum()), int(errors.sum()))
    if not is_clear_gain(without - errors, _MARGIN_OF_MANY if is_many else _MARGIN_OF_FEW):
        return found
    column = next((one for one in best.columns if isinstance(one, ProfileReranker)), None)
    tunings = {kind: _as_judged(best.tunings[kind], search)}
    return replace(found, tunings=tunings, reranker=Packed.of(column) if column else None)


def _errors(
    profiles: list[Profile], held: list[list[Record]], kind: str
) -> Iterator[tuple[Record, int]]:
    """Each list of this kind, with its errors under all that a profile learns without fitting."""
    for profile, records in zip(profiles, held, strict=True):
        for record, (result, candidates) in zip(records, profile.model.walk(records), strict=True):
            if candidates.kind == kind:
                said = encode([record.reference or ""]).keys
                yield record, distances(said, encode([result.text])).item()


def _numbered(record: Record, place: int) -> Record:
    """In a conversation, if only of its own, so that a mirror image stays in its fold."""
    conversation = f"\0{place}" if record.conversation is None else record.conversation
    return replace(for_learning(record), id=place, conversation=conversation)


def _balanced(records: list[Record], shared: Rescorer) -> list[Record]:
    """Feedback of mistakes alone would teach that the recognizer's choice is always wrong. Each
    list is then followed by its mirror image, in which the recognizer chose rightly."""
    decoded = [record for record in records if record.decoded]
    chosen = [candidates.hypotheses[0].text for _, candidates in shared.walk(decoded)]
    if not _lacks_right_turns([record.reference or "" for record in decoded], chosen):
        return records
    balanced = [record for record in records if not record.decoded]
    for record, text in zip(decoded, chosen, strict=True):
        if record.hypotheses:  # a lattice has no mirror image, so it is left out
            balanced += record, _mirrored(record, normalise(text))
    return balanced


def _lacks_right_turns(said: list[str], heard: list[str]) -> bool:
    """Whether far fewer are right than their lengths and error rate would lead one to expect."""
    right = sum(normalise(one) == normalise(other) for one, other in zip(said, heard, strict=True))
    rate = min(word_errors(said, heard).wer or 0, _HIGHEST_WER) if said else 0
    return bool(2 * (right + 1) < np.sum((1 - rate) ** np.diff(encode(said).bounds)))


def _mirrored(record: Record, chosen: str) -> Record:
    right = record.reference or ""
    swapped = {chosen: right, normalise(right): chosen}
    hypotheses = [
        replace(one, text=swapped[said], display=None, words=None)
        if (said := normalise(one.text)) in swapped
        else one
        for one in record.hypotheses or ()
    ]
    return replace(record, hypotheses=hypotheses)


def _as_judged(tuning: Tuning, search: Tuning) -> Tuning:
    """A lattice is searched as it was for the texts on which the fit won. And the profile's
    phrases had no part in the fit, so a boost keeps its meaning as log odds."""
    weights = tuning.weights | {"phrases": 1 / tuning.confidence_scale}
    return changed(tuning, weights=weights, search=search)

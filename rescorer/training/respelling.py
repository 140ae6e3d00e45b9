"""Adapting the judge of respellings to the user's recognizer and glossaries."""

import logging
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from rescorer.engine import Rescorer
from rescorer.engine.reading import read
from rescorer.errors import located
from rescorer.features.keys import encode
from rescorer.glossary.exact import FORM, START
from rescorer.glossary.terms import Terms
from rescorer.proposals.respelling.circumstances import hopefuls
from rescorer.proposals.respelling.heard import Heard
from rescorer.proposals.respelling.judge import CIRCUMSTANCES, shipped_weights
from rescorer.proposals.respelling.proposer import Respeller, survey_of
from rescorer.proposals.respelling.writing import edit_for, written_for
from rescorer.records import Record
from rescorer.text.alignment import GAP, align, distances
from rescorer.tokens import Sentences
from rescorer.training.linear import fit_logistic

log = logging.getLogger(__name__)

_FEWEST_PAIRS = 20
_RIDGE = 5.0
_MARGIN = 3  # words on each side of a pair, within which its errors are counted


def right_pairs(heard: Heard, terms: Terms, pairs: np.ndarray, reference: Sentences) -> np.ndarray:
    """Which pairs mend errors with a term that was said there, as well as it can mend them."""
    right, forms = np.zeros(len(pairs), np.bool_), pairs["form"]
    said = defaultdict(list)
    for place, form in terms.exact.find(reference)[:, [START, FORM]].tolist():
        said[form].append(place)
    hopeful = [at for at, form in enumerate(forms.tolist()) if form in said]
    if not hopeful:
        return right
    keys, aligned = heard.keys, align(heard.keys, reference.keys)
    passed = np.cumsum(aligned[:, 1] != GAP)[aligned[:, 0] != GAP]
    edges = [0, *passed[:-1].tolist(), len(reference.keys)]  # in the reference, of each heard word
    mending: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for at in hopeful:
        start, stop = pairs[at]["start"], pairs[at]["stop"]
        first, last = max(start - _MARGIN, 0), min(stop + _MARGIN, len(keys))
        if places := [place for place in said[forms[at]] if edges[first] <= place < edges[last]]:
            term = encode([written_for(heard, terms, pairs[at])]).keys
            both = np.concatenate((keys[first:last], keys[first:start], term, keys[stop:last]))
            texts = Sentences(both, np.array([0, last - first, len(both)]))
            before, after = distances(reference.keys[edges[first] : edges[last]], texts)
            nearest = min(places, key=lambda place: abs(place - edges[start]))
            mending[forms[at], nearest][at] = before - after
    for rivals in mending.values():
        most = max(*rivals.values(), 1)
        right[[at for at, mended in rivals.items() if mended == most]] = True
    return right


def judged_pairs(model: Rescorer, records: Iterable[Record]) -> tuple[np.ndarray, np.ndarray]:
    """The circumstances of every pair that has a chance, and whether it is right."""
    rows, right = [np.zeros((0, len(CIRCUMSTANCES)))], [np.zeros(0, np.bool_)]
    for record in records:
        moment = model.moment(record)
        if not (record.decoded and moment.glossary):
            continue
        with located(record.read_from):
            candidates = read(model, moment, False).candidates
        if (survey := survey_of(candidates, moment)) is None:
            continue
        reference = encode([record.reference or ""])
        for terms, pairs, circumstances in hopefuls(survey, candidates, model.lm.ngram):
            allowed = [edit_for(survey, terms, pair) is not None for pair in pairs]
            rows.append(circumstances[allowed])
            right.append(right_pairs(survey.heard, terms, pairs[allowed], reference))
    return np.concatenate(rows), np.concatenate(right)


def with_adapted_judge(model: Rescorer, records: Iterable[Record]) -> Rescorer:
    """The model as it was, if the records have too few near matches to learn from."""
    rows, right = judged_pairs(model, records)
    if len(right) < _FEWEST_PAIRS:
        return model
    shipped = shipped_weights()
    weights = fit_logistic(rows, right, _RIDGE, shipped)
    before, after = (rows @ each > 0 for each in (shipped, weights))
    log.info(
        "Respelling: %d right and %d wrong edits of %d considered; as shipped, %d and %d",
        *(np.count_nonzero(after & right), np.count_nonzero(after & ~right), len(right)),
        *(np.count_nonzero(before & right), np.count_nonzero(before & ~right)),
    )
    return model.with_proposer(Respeller(shifts=tuple((weights - shipped).round(4).tolist())))

"""Learning from transcribed records which of several recognizers to believe, and when."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix

from rescorer.combination.ballot import ballot_of, right_choices
from rescorer.combination.evidence import evidence_of
from rescorer.combination.judge import CUE_BITS, NO_CUE, learned_features
from rescorer.combination.learned import Learned
from rescorer.engine import Rescorer, States
from rescorer.engine.combining import rows_of
from rescorer.engine.first_pass import by_source, has_several_sources
from rescorer.errors import located
from rescorer.io.progress import progress
from rescorer.lm.combined import LanguageModel
from rescorer.lm.corpus import reference_of
from rescorer.ngram.files.converted import general_english
from rescorer.records import Record
from rescorer.training.linear import fit_linear, logistic_loss
from rescorer.training.split import folds

log = logging.getLogger(__name__)

_FOLDS = 5
_MOST_CHOICES = 500_000  # to fit on
_SUBSET_SHARE = 0.2  # of the records are seen again with sources missing
_AGREED_SHARE = 0.15  # of the slots where all agree are used: they only set confidences
# A feature that is scaled down is held nearer to its starting weight.
_NUMBER_SCALE, _CUE_SCALE = 0.025, 0.28


class Examples(NamedTuple):
    """The choices of one record."""

    dense: np.ndarray
    cues: np.ndarray
    right: np.ndarray
    slot: np.ndarray
    importance: np.ndarray


def with_combiner(
    model: Rescorer,
    records: Sequence[Record],
    dev: Sequence[Record] = (),
    refit: Callable[[Sequence[Record]], LanguageModel] | None = None,
) -> Rescorer:
    """Learn from those of `records` that have several sources.

    If `model` was trained on them, `refit` gives its LM as if trained on some of them alone.
    """
    own_lm = model.lm.ngram.counts != general_english().ngram.counts
    fold_of = folds(records, _FOLDS).tolist()
    parts = []
    for fold in progress(sorted(set(fold_of)), "Combining", "folds"):
        inside = [one for one, at in zip(records, fold_of, strict=True) if at == fold]
        outside = [one for one, at in zip(records, fold_of, strict=True) if at != fold]
        if any(map(has_several_sources, inside)):
            scorer = Rescorer(refit(outside)) if refit and outside else model
            parts.append(list(_examples(scorer, inside, own_lm)))
    if held_out := list(_examples(model, dev, own_lm)):
        parts.insert(0, held_out)
    if not parts:
        return model
    names = {name for one in (*records, *dev) for name in by_source(one.hypotheses or ()) if name}

    def fit(some: Sequence[list[Examples]]) -> Learned:
        return Learned(tuple(sorted(names)), *_fit([one for part in some for one in part]), own_lm)

    if len(parts) == 1:
        return model.with_combiner(fit(parts))
    learned = fit(parts[1:])
    before = sum(_errors(one, one.dense[:, 0]) for one in parts[0])
    after = sum(_errors(one, learned.odds(one.dense, one.cues)) for one in parts[0])
    log.info("Combination: %s wrong choices untuned and %s trained, held out", before, after)
    if after > before:  # the general judge stays as it is
        start = _start(len(learned.weights))
        return model.with_combiner(Learned(learned.sources, start, 0 * learned.cues, own_lm))
    return model.with_combiner(learned if held_out else fit(parts))


def _errors(examples: Examples, odds: np.ndarray) -> int:
    order = np.lexsort((-odds, examples.slot))
    winners = order[np.diff(examples.slot, prepend=-1) > 0]
    return int(np.count_nonzero(~examples.right[winners]))


def _examples(model: Rescorer, records: Iterable[Record], own_lm: bool) -> Iterator[Examples]:
    room = _MOST_CHOICES // _FOLDS
    states: States = {}
    random, numbers = Random(0), np.random.default_rng(0)
    for whole in filter(has_several_sources, records):
        state = states.get(whole.conversation) if whole.conversation is not None else None
        for record in _with_subset(whole, random):
            with located(record.read_from):
                ballot = ballot_of(rows_of(record)[0], record.language)
                right = right_choices(ballot, reference_of(record), record.language)
                moment = model.moment(record, state)
                evidence = evidence_of(ballot, moment, model.lm)
            agreed = evidence.rivals == np.arange(len(right))
            kept = np.flatnonzero(~agreed | (numbers.random(len(right)) < _AGREED_SHARE))
            importance = np.where(agreed, 1 / _AGREED_SHARE, 1.0)
            dense, cues = learned_features(ballot, evidence, moment, own_lm)
            columns = dense, cues.astype(np.int32), right, ballot.choices["slot"], importance
            yield Examples(*(column[kept] for column in columns))
            room -= len(kept)
        if room < 0:
            return
        if whole.conversation is not None and model.lm.parts:  # as heard, and not as transcribed
            heard = ballot.rows[int(ballot.voters["doubt"].argmin())].hypothesis.text
            states[whole.conversation] = model.remember(state, whole.id, whole.speaker, heard)


def _with_subset(record: Record, random: Random) -> Iterator[Record]:
    lists = list(by_source(record.hypotheses or ()).values())
    if len(lists) > 2 and random.random() < _SUBSET_SHARE:
        some = random.sample(lists, random.randrange(2, len(lists)))
        yield replace(record, hypotheses=[one for hypotheses in some for one in hypotheses])
    yield record


def _fit(examples: Sequence[Examples]) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the numbers, and of the cues."""
    dense = np.concatenate([one.dense for one in examples])
    cues = np.concatenate([one.cues.ravel() for one in examples])
    widths = np.concatenate([np.full(len(one.cues), one.cues.shape[1]) for one in examples])
    rows = np.repeat(np.arange(len(dense)), widths)
    counts = np.bincount(cues, minlength=1 << CUE_BITS)
    counts[NO_CUE] = 0
    seen, kept = np.flatnonzero(counts), counts[cues] > 0
    places = rows[kept], np.searchsorted(seen, cues[kept])
    cued = csr_matrix((np.full(len(places[0]), _CUE_SCALE), places), (len(dense), len(seen)))
    count = dense.shape[1]
    right = np.concatenate([one.right for one in examples])
    loss = logistic_loss(right, np.concatenate([one.importance for one in examples]))
    start = np.append(_start(count) / _NUMBER_SCALE, np.zeros(len(seen)))
    weights = fit_linear([_NUMBER_SCALE * dense.astype(float), cued], loss, start, 1.0, start)
    by_cue = np.zeros(1 << CUE_BITS, np.float32)
    by_cue[seen] = _CUE_SCALE * weights[count:]
    return _NUMBER_SCALE * weights[:count], by_cue


def _start(count: int) -> np.ndarray:
    """The weights that leave the general odds as they are."""
    return np.eye(1, count)[0]

"""Filling in the score columns of one record's hypotheses."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer import limits
from rescorer.columns.column import Candidates
from rescorer.columns.phrases import Phrases
from rescorer.compiled import kernel
from rescorer.engine.first_pass import distinct_candidates, with_proposals
from rescorer.errors import InputError
from rescorer.features.text import normalise
from rescorer.features.word_times import has_times, lend_times, word_times
from rescorer.hashing import ABSENT, get, index_keys
from rescorer.lm.combined import Predictions
from rescorer.lm.part import Moment
from rescorer.ngram.prefix_tree import path_sums, prefix_tree
from rescorer.ngram.sentences import sentence_logprobs
from rescorer.records import Hypothesis, LatticeSource, Word
from rescorer.tokens import END, NO_TIMES, UNKNOWN, Tokens
from rescorer.weights import ACOUSTIC, PARTS, POSTERIOR, REPLACED, Weights, overridden

if TYPE_CHECKING:
    from rescorer.engine import Rescorer
    from rescorer.search.searched import Searched

LATTICE_TOP = 10

_PATHS_TO_RERANK = 40  # when something that the search could not see may change their order


class Detail(NamedTuple):
    """The language model's work on the candidates, token by token."""

    tokens: Tokens
    leaves: np.ndarray  # the `</s>` token of each candidate
    logprob: np.ndarray
    unknown: np.ndarray
    predictions: Predictions


class Scored(NamedTuple):
    candidates: Candidates
    weights: Weights
    words: list[list[Word] | None]  # by candidate, with borrowed times where it had none
    matched: list[list[str]] | None  # phrases, by candidate
    detail: Detail
    searched: "Searched | None"


def score_record(model: "Rescorer", moment: Moment, tuning: bool = False) -> Scored:
    """With `tuning`, no column may skip work that the present weights make pointless."""
    record, lm = moment.record, model.lm
    phrases = Phrases.of(record.phrases) if record.phrases else None
    searched = kind = None
    if record.hypotheses:
        hypotheses, scale = record.hypotheses, record.scale or 1.0
        if record.lattice:
            moment.warnings.append("`lattice` was ignored, since there are `hypotheses`")
    elif record.lattice:
        searched, hypotheses, kind = _search_lattice(model, record.lattice, moment, phrases, tuning)
        scale = searched.lattice.scale
    else:
        raise InputError("nothing to rescore: a record needs `hypotheses` (not empty) or `lattice`")

    candidates = distinct_candidates(hypotheses, scale, moment.warnings)
    if kind or (model.first_pass_lm and candidates.kind == PARTS):
        candidates.kind = kind or REPLACED
    weights = overridden(model.weights[candidates.kind], record.weights)
    for column in model.columns:
        if proposals := column.propose(candidates, None if tuning else weights):
            candidates = with_proposals(candidates, proposals)
    sentences, scores = candidates.sentences, candidates.scores
    words = _timed_words(candidates.hypotheses, moment, lm.timed)
    times = word_times(words, sentences) if lm.timed else NO_TIMES
    tokens, leaves = prefix_tree(lm.ngram.tables, *sentences, times)
    predictions = lm.predict(tokens, moment)
    learned = lm.learned_words(tokens, predictions)
    logprob = lm.logprobs(tokens, predictions, learned)
    taught = np.append(learned, phrases.sentences.keys) if phrases else learned
    unknown, sums = _lm_columns(tokens.key, tokens.word, tokens.parent, logprob, leaves, taught)
    scores["lm"], scores["words"], scores["oov"] = sums[0], sums[1], sums[2]
    if model.first_pass_lm and candidates.kind == REPLACED:
        scores["old_lm"] = sentence_logprobs(model.first_pass_lm.tables, *sentences)
    matched = None
    if phrases:
        found = phrases.matches(sentences)
        scores["phrases"] = np.array([phrases.boosts[held].sum() for held in found])
        matched = [[phrases.texts[phrase] for phrase in held] for held in found]
    for column in model.columns:
        scores[column.name] = column.score(candidates, moment, None if tuning else weights)
    detail = Detail(tokens, leaves, logprob, unknown, predictions)
    return Scored(candidates, weights, words, matched, detail, searched)


def _search_lattice(
    model: "Rescorer", source: LatticeSource, moment: Moment, phrases: Phrases | None, tuning: bool
) -> tuple["Searched", list[Hypothesis], str]:
    from rescorer.formats.lattices import read_lattice
    from rescorer.search.lattice_search import search

    record, lattice = moment.record, read_lattice(source)
    lattice = replace(lattice, scale=record.scale or lattice.scale)
    if lattice.lm is None:
        kind = POSTERIOR if lattice.holds_posteriors else ACOUSTIC
    else:
        kind = REPLACED if model.first_pass_lm else PARTS
    fitted = model.tuning(kind).search or model.tuning(kind)
    weights = overridden(model.weights[kind] | fitted.weights, record.weights)
    count = max(record.top or 0, LATTICE_TOP)
    limits.PATHS.check(count)
    if tuning or phrases or record.mbr or any(model.weights[kind][c.name] for c in model.columns):
        count = max(count, _PATHS_TO_RERANK)
    old_lm = model.first_pass_lm if kind == REPLACED else None
    bonus = phrases.word_bonus if phrases else None
    searched = search(lattice, model.lm, old_lm, weights, bonus, moment, count)
    return searched, searched.hypotheses(count, fitted.confidence_scale), kind


def _timed_words(
    hypotheses: list[Hypothesis], moment: Moment, may_align: bool
) -> list[list[Word] | None]:
    """Each hypothesis's words. Those without times borrow them from the best that has some, or
    from aligning the decoder's choice to the audio, so that none gains by having them."""
    words = [hypothesis.words for hypothesis in hypotheses]
    donor = next(filter(has_times, words), None) if any(words) else None
    if donor is None and may_align and moment.record.audio:
        from rescorer.features.forced_alignment import align_words

        spoken = next(filter(None, (normalise(one.text) for one in hypotheses)), "")
        donor = align_words(moment.record.audio, spoken.split())
    if donor is None:
        return words
    if lacking := [
        at for at, one in enumerate(hypotheses) if one.text and not has_times(one.words)
    ]:
        lent = lend_times(donor, [hypotheses[at].text for at in lacking])
        for at, borrowed in zip(lacking, lent, strict=True):
            words[at] = borrowed
    return words


@kernel
def _lm_columns(
    key: np.ndarray,
    word: np.ndarray,
    parent: np.ndarray,
    logprob: np.ndarray,
    leaves: np.ndarray,
    taught: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Which tokens are unknown words, then the `lm`, `words` and `oov` of each leaf.

    A word that the conversation, the prompt or a phrase has `taught` is not unknown.
    """
    unknown, is_word = np.empty(len(word)), np.empty(len(word))
    for token in range(len(word)):
        unknown[token], is_word[token] = word[token] == UNKNOWN, word[token] != END
    if len(taught) and unknown.any():
        known = index_keys(taught, np.zeros(len(taught), np.int64))
        for token in range(len(word)):
            unknown[token] *= get(known, key[token]) == ABSENT
    sums = np.empty((3, len(leaves)))
    for row, values in enumerate((logprob, is_word, unknown)):
        for leaf, total in enumerate(path_sums(values, parent, leaves)):
            sums[row, leaf] = total
    return unknown, sums

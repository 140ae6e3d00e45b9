"""Filling in the score columns of one record's hypotheses."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer.acoustics.word_times import has_times, lend_times, word_times
from rescorer.columns.column import Candidates
from rescorer.columns.phrases import Phrases
from rescorer.columns.weights import REPLACED, Weights, overridden
from rescorer.engine.first_pass import distinct_candidates, with_proposals
from rescorer.errors import InputError
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import ABSENT, get, index_keys
from rescorer.lm.combined import Predictions
from rescorer.lm.part import Moment
from rescorer.ngram.numerals import spoken_keys
from rescorer.ngram.prefix_tree import path_sums, prefix_tree
from rescorer.ngram.sentences import sentence_logprobs
from rescorer.ngram.tables import Ngram
from rescorer.records import Hypothesis, Word
from rescorer.text.normalisation import normalise
from rescorer.tokens import END, NO_TIMES, UNKNOWN, Tokens

if TYPE_CHECKING:
    from rescorer.engine import Rescorer
    from rescorer.search.searched import Searched

LATTICE_TOP = 10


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
    candidates, searched = _decoded(model, moment, phrases, tuning)
    weights = overridden(model.weights[candidates.kind], record.weights)
    for column in model.columns:
        if proposals := column.propose(candidates, None if tuning else weights):
            candidates = with_proposals(candidates, proposals)

    sentences, scores = candidates.sentences, candidates.scores
    words = _timed_words(candidates.hypotheses, moment, lm.timed)
    times = word_times(words, sentences) if lm.timed else NO_TIMES
    tokens, leaves = _tokens(candidates, times, lm.ngram)
    predictions = lm.predict(tokens, moment)
    learned = lm.learned_words(tokens, predictions)
    logprob = lm.logprobs(tokens, predictions, learned)
    taught = np.concatenate((learned, phrases.sentences.keys)) if phrases else learned
    unknown, scores["lm"], scores["words"], scores["oov"] = _lm_columns(
        tokens.key, tokens.word, tokens.parent, logprob, leaves, taught
    )
    if model.first_pass_lm and candidates.kind == REPLACED:
        scores["old_lm"] = sentence_logprobs(model.first_pass_lm.tables, *sentences)
    matched = None
    if phrases:
        scores["phrases"], matched = phrases.matches(sentences)
    for column in model.columns:
        scores[column.name] = column.score(candidates, moment, None if tuning else weights)
    detail = Detail(tokens, leaves, logprob, unknown, predictions)
    return Scored(candidates, weights, words, matched, detail, searched)


def _decoded(
    model: "Rescorer", moment: Moment, phrases: Phrases | None, tuning: bool
) -> tuple[Candidates, "Searched | None"]:
    """What the decoder offers: its list, or else the best texts of its lattice."""
    record = moment.record
    if record.hypotheses:
        if record.lattice:
            moment.warnings.append("`lattice` was ignored, since there are `hypotheses`")
        candidates = distinct_candidates(record.hypotheses, record.scale or 1.0, moment.warnings)
        candidates.kind = model.weighed_as(candidates.kind)
        return candidates, None
    if record.lattice:
        from rescorer.engine.lattices import best_texts

        least = max(record.top or 0, LATTICE_TOP)
        return best_texts(model, record.lattice, moment, phrases, least, tuning)
    raise InputError("nothing to rescore: a record needs `hypotheses` (not empty) or `lattice`")


def _tokens(candidates: Candidates, times: np.ndarray, ngram: Ngram) -> tuple[Tokens, np.ndarray]:
    """The candidates' prefix tree. Only if it has unknown words are numerals looked for."""
    keys, bounds = candidates.sentences
    tokens, leaves = prefix_tree(ngram.tables, keys, bounds, times)
    if tokens.has_unknown:
        spoken = spoken_keys([one.text for one in candidates.hypotheses], keys, ngram.vocabulary)
        if spoken is not keys:
            candidates.spoken = spoken
            return prefix_tree(ngram.tables, keys, bounds, times, spoken)
    return tokens, leaves


def _timed_words(
    hypotheses: list[Hypothesis], moment: Moment, may_align: bool
) -> list[list[Word] | None]:
    """Each hypothesis's words. Those without times borrow them from the best that has some, or
    from aligning the decoder's choice to the audio, so that none gains by having them."""
    words = [hypothesis.words for hypothesis in hypotheses]
    donor = next(filter(has_times, words), None) if any(words) else None
    if donor is None and may_align and moment.record.audio:
        from rescorer.acoustics.forced_alignment import align_words

        spoken = next(filter(None, (normalise(one.text) for one in hypotheses)), "")
        donor = align_words(moment.record.audio, spoken.split())
    if donor is None:
        return words
    lacking = [at for at, one in enumerate(hypotheses) if not has_times(one.words) and one.text]
    if lacking:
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
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Which tokens are unknown words, then the `lm`, `words` and `oov` of each leaf.

    A word that the conversation, the prompt or a phrase has `taught` is not unknown.
    """
    unknown = word == UNKNOWN
    if len(taught):
        known = index_keys(taught, np.zeros(len(taught), np.int64))
        for token in range(len(word)):
            unknown[token] &= get(known, key[token]) == ABSENT
    lengths = path_sums(word != END, parent, leaves)
    return unknown, path_sums(logprob, parent, leaves), lengths, path_sums(unknown, parent, leaves)

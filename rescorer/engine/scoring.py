"""The third stage: every score column of every candidate."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from rescorer.acoustics.word_times import has_times, lend_times, word_times
from rescorer.columns.column import Question
from rescorer.columns.weights import REPLACED, weighted_sum
from rescorer.engine.reading import Reading
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import ABSENT, get, index_keys
from rescorer.lm.combined import Predictions
from rescorer.lm.part import Moment
from rescorer.ngram.prefix_tree import path_sums, prefix_tree
from rescorer.ngram.tables import Ngram
from rescorer.ngram.texts import text_logprobs
from rescorer.ngram.wording import Spoken
from rescorer.proposals.candidates import Candidates
from rescorer.records import Hypothesis, Record, Word
from rescorer.text.normalisation import normalise
from rescorer.tokens import END, NO_TIMES, UNKNOWN, Tokens

if TYPE_CHECKING:
    from rescorer.engine import Rescorer


class Detail(NamedTuple):
    """The language model's work on the candidates, token by token."""

    tokens: Tokens
    leaves: np.ndarray  # the `</s>` token of each candidate
    logprob: np.ndarray
    unknown: np.ndarray
    predictions: Predictions


class Scored(Struct, frozen=True):
    reading: Reading
    candidates: Candidates  # the reading's, with all their scores
    words: list[list[Word] | None]  # by candidate, with borrowed times where it had none
    matched: list[list[str]] | None  # phrases, by candidate
    detail: Detail

    @property
    def totals(self) -> np.ndarray:
        return weighted_sum(self.candidates.scores, self.reading.weights)


class _Tree(NamedTuple):
    """The candidates as a prefix tree, scored by the n-gram."""

    tokens: Tokens
    leaves: np.ndarray
    spoken: Spoken | None  # see `Candidates.spoken`, which known words seldom call for
    words: list[list[Word] | None]


def score(model: "Rescorer", readings: Sequence[Reading], tuning: bool = False) -> list[Scored]:
    """The language model's columns, and then the model's other columns in their order."""
    lm = model.lm
    trees = [_tree_of(reading, lm.timed) for reading in readings]
    predictions = [
        lm.predict(tree.tokens, one.moment) for tree, one in zip(trees, readings, strict=True)
    ]
    records = list(map(partial(_with_lm_columns, model), readings, trees, predictions))
    for column in model.columns:
        questions = [
            Question(one.candidates, one.reading.moment, None if tuning else one.reading.weights)
            for one in records
        ]
        records = [
            replace(one, candidates=one.candidates.with_scores({column.name: values}))
            for one, values in zip(records, column.score_many(questions), strict=True)
        ]
    return records


def _with_lm_columns(
    model: "Rescorer", reading: Reading, tree: _Tree, predictions: Predictions
) -> Scored:
    moment, candidates, phrases = reading.moment, reading.candidates, reading.phrases
    lm, sentences, scores = model.lm, candidates.sentences, {}
    tokens, leaves, spoken, words = tree
    learned = lm.learned_words(tokens, predictions)
    logprob = lm.logprobs(tokens, predictions, learned)
    if moment.record.partial:
        logprob = np.where(tokens.word == END, 0.0, logprob)
    matches = phrases.matches(sentences) if phrases else None
    taught = np.concatenate((learned, matches.keys)) if matches else learned
    unknown, scores["lm"], scores["words"], scores["oov"] = _lm_columns(
        tokens.key, tokens.word, tokens.parent, logprob, leaves, taught
    )
    if model.first_pass_lm and candidates.kind == REPLACED:
        ended = not moment.record.partial
        old = _spoken(candidates, model.first_pass_lm, moment.record)
        old_words = old.sentences if old else sentences
        scores["old_lm"] = text_logprobs(model.first_pass_lm.tables, old_words, ended)
    matched = None
    if matches:
        scores["phrases"], matched, _ = matches
    if spoken is not None:
        candidates = candidates._replace(spoken=spoken)
    detail = Detail(tokens, leaves, logprob, unknown, predictions)
    return Scored(reading, candidates.with_scores(scores), words, matched, detail)


def _tree_of(reading: Reading, timed: bool) -> _Tree:
    moment, candidates = reading.moment, reading.candidates
    if candidates.combination:  # it has taken its times, and the sources need none
        words = [hypothesis.words for hypothesis in candidates.hypotheses]
    else:
        words = _timed_words(candidates.hypotheses, moment, timed)
    ngram, times = moment.ngram, word_times(words, candidates.sentences) if timed else NO_TIMES
    tokens, leaves = prefix_tree(ngram.tables, *candidates.sentences, times)
    may_differ = tokens.has_unknown or ngram.vocabulary.wording.joins
    spoken = _spoken(candidates, ngram, moment.record) if may_differ else None
    if spoken:
        tokens, leaves = prefix_tree(ngram.tables, *spoken.sentences, spoken.times(times))
    return _Tree(tokens, leaves, spoken, words)


def _spoken(candidates: Candidates, ngram: Ngram, record: Record) -> Spoken | None:
    texts = [hypothesis.text for hypothesis in candidates.hypotheses]
    languages = [record.language] * len(texts)
    return ngram.vocabulary.wording.spoken(texts, candidates.sentences, languages)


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
    known = index_keys(taught, np.zeros(len(taught), np.int64))
    unknown, is_word, is_oov = (
        np.empty(len(word), np.bool_),
        np.empty(len(word)),
        np.empty(len(word)),
    )
    for token in range(len(word)):
        unknown[token] = word[token] == UNKNOWN and get(known, key[token]) == ABSENT
        is_word[token], is_oov[token] = word[token] != END, unknown[token]
    lengths, oov = path_sums(is_word, parent, leaves), path_sums(is_oov, parent, leaves)
    return unknown, path_sums(logprob, parent, leaves), lengths, oov

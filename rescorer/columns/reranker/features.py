"""What the reranker sees of each candidate: a few measures, and hashed word patterns."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rescorer.columns.unigram import unigram_logprobs
from rescorer.features.keys import END_KEY, combine
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import get
from rescorer.lm.part import Moment
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.texts import text_logprobs
from rescorer.proposals.candidates import Candidates, softmax
from rescorer.proposals.corrections import ORIGIN
from rescorer.text.agreement import word_beliefs
from rescorer.text.alignment import distances

HASH_BITS = 20


class Measure(IntEnum):
    """The columns of `Features.measures`. Stored weights are in this order."""

    GENERAL_LM = 0
    GENERAL_UNIGRAM = 1
    DISTANCE_BY_FIRST_PASS = 2
    DISTANCE_BY_PRIOR = 3
    LOG_RANK = 4
    FIRST_PASS_SHARE = 5
    EMPTY = 6
    CORRECTED = 7
    LOG_RATE = 8  # this and the next two are a correction's evidence
    LOG_SUPPORT = 9
    LOG_RULE_COUNT = 10


_RIVALS = 10  # the decoder's best, to which distances are taken
_PROMPT_WORDS = 24
_WORD, _PAIR, _TRIPLE, _SENTENCE, _PROMPTED, _UNPROMPTED, _DOUBTED, _INSTEAD = range(1, 9)


class Features(NamedTuple):
    """Candidate i has the patterns `patterns[bounds[i]:bounds[i + 1]]`, with those `amounts`."""

    measures: np.ndarray  # [candidates, Measure]
    patterns: np.ndarray  # int32
    amounts: np.ndarray  # float32
    bounds: np.ndarray


def features_of(
    candidates: Candidates, moment: Moment, sharpness: float, prior: Mapping[str, float]
) -> Features:
    """`sharpness` turns first-pass scores into log odds, and `prior` the usual columns."""
    if candidates.spoken:
        candidates = candidates._replace(sentences=candidates.model_words)
    sentences, scores, proposals = candidates.sentences, candidates.scores, candidates.proposals
    decoded, ended = candidates.decoded, not moment.record.partial
    rivals = min(decoded, _RIVALS)
    apart = np.array([distances(candidates.keys_of(rival), sentences) for rival in range(rivals)])
    by_first_pass = softmax(sharpness * scores["first_pass"][:rivals])
    by_prior = softmax(sum(prior.get(name, 0) * scores[name][:rivals] for name in scores))  # type: ignore[arg-type]
    general = general_english().ngram.tables

    measures = np.zeros((len(Measure), len(candidates.hypotheses)))
    measures[Measure.GENERAL_LM] = text_logprobs(general, sentences, ended)
    measures[Measure.GENERAL_UNIGRAM] = unigram_logprobs(general, sentences)
    measures[Measure.DISTANCE_BY_FIRST_PASS] = by_first_pass @ apart
    measures[Measure.DISTANCE_BY_PRIOR] = by_prior @ apart
    measures[Measure.LOG_RANK] = np.log1p([*range(decoded), *(one.source for one in proposals)])
    measures[Measure.FIRST_PASS_SHARE, :rivals] = by_first_pass
    measures[Measure.EMPTY] = scores["words"] == 0
    evidence = {
        at: one.evidence
        for at, one in enumerate(proposals, decoded)
        if one.origin == ORIGIN and one.evidence
    }
    if corrected := list(evidence):
        measures[Measure.CORRECTED, corrected] = 1
        measures[Measure.LOG_RATE :, corrected] = np.log(np.array([*evidence.values()]).T + 1e-6)
    prompt = moment.prompt_keys[-_PROMPT_WORDS:]
    return Features(measures.T, *_patterns(*sentences, by_first_pass, prompt, ended))


@inner
def _holds(keys: np.ndarray, key: int) -> bool:
    for held in keys:  # noqa: SIM110
        if held == key:
            return True
    return False


@kernel
def _patterns(
    keys: np.ndarray, bounds: np.ndarray, shares: np.ndarray, prompt: np.ndarray, ended: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    found, amounts = [0][:0], [0.0][:0]

    def add(kind: int, pattern: int, amount: float) -> None:
        found.append(combine(kind, pattern) & (1 << HASH_BITS) - 1)
        amounts.append(amount)

    starts = np.zeros(len(bounds), np.int64)
    top = keys[bounds[0] : bounds[1]]
    place_of, beliefs = word_beliefs(keys, bounds, shares)
    for sentence in range(len(bounds) - 1):
        words = keys[bounds[sentence] : bounds[sentence + 1]]
        dropped = [word for word in top[:_PROMPT_WORDS] if not _holds(words, word)]
        last, pair, whole = END_KEY, 0, 0
        for position in range(len(words) + ended):
            word = words[position] if position < len(words) else END_KEY
            add(_TRIPLE, combine(pair, word), 0.5)
            last, pair, whole = word, combine(last, word), combine(whole, word)
            add(_PAIR, pair, 1.0)
            if word == END_KEY:
                break
            add(_WORD, word, 1.0)
            place = get(place_of, word)
            belief = beliefs[place]
            if belief > 0.999:  # all agree, so nothing more about it can tell them apart
                continue
            level = (belief > 0) + (belief > 0.02) + (belief > 0.2) + (belief > 0.6)
            add(_DOUBTED, combine(level, word), 1.0)
            add(_DOUBTED, level, 1.0)
            add(_UNPROMPTED, combine(level, _holds(prompt, word)), 1.0)
            for asked in prompt:
                add(_PROMPTED, combine(asked, word), 1 / np.sqrt(len(prompt)))
            if not 0 <= place < len(top):
                for replaced in dropped:
                    add(_INSTEAD, combine(replaced, word), 0.5)
        add(_SENTENCE, whole, 1.0 * ended)
        starts[sentence + 1] = len(found)
    return np.array(found, np.int32), np.array(amounts, np.float32), starts

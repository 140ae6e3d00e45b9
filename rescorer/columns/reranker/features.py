"""What the reranker sees of each candidate: a few measures, and hashed word patterns."""

from collections.abc import Mapping
from enum import IntEnum
from math import log, log1p
from typing import NamedTuple

import numpy as np

from rescorer.columns.unigram import unigram_logprobs
from rescorer.features.keys import END_KEY, combine
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.growing import with_room
from rescorer.kernels.hashing import get
from rescorer.lm.part import Moment
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.texts import text_logprobs
from rescorer.proposals.candidates import Candidates, Proposal, softmax
from rescorer.proposals.corrections import ORIGIN
from rescorer.text.agreement import word_beliefs
from rescorer.text.alignment import distances_from_first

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
_PROMPT_WORDS = _MOST_DROPPED = 24  # the second counts words of the decoder's choice
_MOST_A_WORD = 6 + _PROMPT_WORDS + _MOST_DROPPED  # patterns
_AGREED = 0.999  # a word that all believe in cannot tell them apart
_TINY = 1e-6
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
    sentences, scores, proposals = candidates.model_words, candidates.scores, candidates.proposals
    decoded, ended = candidates.decoded, not moment.record.partial
    rivals, general = min(decoded, _RIVALS), general_english().ngram.tables
    apart = distances_from_first(rivals, sentences)
    by_first_pass = softmax(sharpness * scores["first_pass"][:rivals])
    by_prior = softmax(np.dot([prior.get(name, 0) for name in scores], [*scores.values()])[:rivals])

    measures = np.zeros((len(Measure), len(candidates.hypotheses)))
    measures[Measure.GENERAL_LM] = text_logprobs(general, sentences, ended)
    measures[Measure.GENERAL_UNIGRAM] = unigram_logprobs(general, sentences)
    measures[Measure.DISTANCE_BY_FIRST_PASS] = by_first_pass.dot(apart)
    measures[Measure.DISTANCE_BY_PRIOR] = by_prior.dot(apart)
    measures[Measure.LOG_RANK] = [*map(log1p, [*range(decoded), *[x.source for x in proposals]])]
    measures[Measure.FIRST_PASS_SHARE, :rivals] = by_first_pass
    measures[Measure.EMPTY] = scores["words"] == 0
    if proposals:
        measures.T[decoded:, Measure.CORRECTED :] = list(map(_as_correction, proposals))
    prompt = moment.prompt_keys[-_PROMPT_WORDS:]
    return Features(measures.T, *_patterns(*sentences, by_first_pass, prompt, ended))


def _as_correction(proposal: Proposal) -> tuple[float, ...]:
    """The measures from CORRECTED on."""
    if proposal.origin != ORIGIN or not proposal.evidence:
        return 0, 0, 0, 0
    rate, support, times = proposal.evidence
    return 1, log(rate + _TINY), log(support + _TINY), log(times + _TINY)


@kernel
def _patterns(
    keys: np.ndarray, bounds: np.ndarray, shares: np.ndarray, prompt: np.ndarray, ended: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    found, amounts = np.empty(0, np.int32), np.empty(0, np.float32)
    starts, count = np.zeros(len(bounds), np.int64), 0
    place_of, beliefs = word_beliefs(keys, bounds, shares)
    choice, dropped = keys[bounds[0] : bounds[1]], np.empty(_MOST_DROPPED, np.int64)
    for sentence in range(len(bounds) - 1):
        words, lost = keys[bounds[sentence] : bounds[sentence + 1]], 0
        for at in range(min(len(choice), _MOST_DROPPED)):
            dropped[lost] = choice[at]
            lost += not _holds(words, choice[at])
        last, pair, whole = END_KEY, 0, 0
        for position in range(len(words) + ended):
            if count + _MOST_A_WORD > len(found):
                found = with_room(found, count, count + 1024)
                amounts = with_room(amounts, count, count + 1024)
            word = words[position] if position < len(words) else END_KEY
            count = _add(found, amounts, count, _TRIPLE, combine(pair, word), 0.5)
            last, pair, whole = word, combine(last, word), combine(whole, word)
            count = _add(found, amounts, count, _PAIR, pair, 1.0)
            if word == END_KEY:
                break
            count = _add(found, amounts, count, _WORD, word, 1.0)
            place = get(place_of, word)
            if beliefs[place] <= _AGREED:
                instead = dropped[: 0 if 0 <= place < len(choice) else lost]
                count = _add_doubted(found, amounts, count, word, beliefs[place], prompt, instead)
        found, amounts = with_room(found, count, count + 1), with_room(amounts, count, count + 1)
        count = starts[sentence + 1] = _add(found, amounts, count, _SENTENCE, whole, 1.0 * ended)
    return found[:count], amounts[:count], starts


@inner
def _add_doubted(
    found: np.ndarray,
    amounts: np.ndarray,
    count: int,
    word: int,
    belief: float,
    prompt: np.ndarray,
    instead_of: np.ndarray,
) -> int:
    level = (belief > 0) + (belief > 0.02) + (belief > 0.2) + (belief > 0.6)
    count = _add(found, amounts, count, _DOUBTED, combine(level, word), 1.0)
    count = _add(found, amounts, count, _DOUBTED, level, 1.0)
    count = _add(found, amounts, count, _UNPROMPTED, combine(level, _holds(prompt, word)), 1.0)
    share = 1 / np.sqrt(len(prompt))
    for at in range(len(prompt)):
        count = _add(found, amounts, count, _PROMPTED, combine(prompt[at], word), share)
    for at in range(len(instead_of)):
        count = _add(found, amounts, count, _INSTEAD, combine(instead_of[at], word), 0.5)
    return count


@inner
def _add(
    found: np.ndarray, amounts: np.ndarray, count: int, kind: int, pattern: int, amount: float
) -> int:
    found[count], amounts[count] = combine(kind, pattern) & (1 << HASH_BITS) - 1, amount
    return count + 1


@inner
def _holds(keys: np.ndarray, key: int) -> bool:
    for at in range(len(keys)):  # noqa: SIM110
        if keys[at] == key:
            return True
    return False

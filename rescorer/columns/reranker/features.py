"""What the reranker sees of each candidate: a few measures, and hashed word patterns."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.columns.column import Candidates
from rescorer.columns.unigram import unigram_logprobs
from rescorer.features.keys import END_KEY, combine
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import get
from rescorer.ngram.sentences import sentence_logprobs
from rescorer.ngram.tables import Ngram
from rescorer.storage.loading import open_model
from rescorer.text.agreement import word_beliefs
from rescorer.text.alignment import distances

HASH_BITS = 20
MEASURES = (
    "general_lm",
    "general_unigram",
    "distance_by_first_pass",
    "distance_by_prior",
    "log_rank",
    "first_pass_share",
    "empty",
    "corrected",
    "log_rate",
    "log_support",
    "log_rule_count",
)

_RIVALS = 10  # the decoder's best, to which distances are taken
_PROMPT_WORDS = 24
_WORD, _PAIR, _TRIPLE, _SENTENCE, _PROMPTED, _UNPROMPTED, _DOUBTED, _INSTEAD = range(1, 9)


class Features(NamedTuple):
    """Candidate i has the patterns `patterns[bounds[i]:bounds[i + 1]]`, with those `amounts`."""

    measures: np.ndarray  # [candidates, MEASURES]
    patterns: np.ndarray  # int32
    amounts: np.ndarray  # float32
    bounds: np.ndarray


def softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max())
    return shares / shares.sum()


def features_of(
    candidates: Candidates,
    prompt: np.ndarray,
    sharpness: float,
    prior: Mapping[str, float],
) -> Features:
    """`sharpness` turns first-pass scores into log odds, and `prior` the usual columns."""
    sentences, scores, proposals = candidates.sentences, candidates.scores, candidates.proposals
    keys, bounds = sentences
    decoded = len(candidates.ranks) - len(proposals)
    rivals = min(decoded, _RIVALS)
    apart = np.array([distances(keys[bounds[i] : bounds[i + 1]], sentences) for i in range(rivals)])
    by_first_pass = softmax(sharpness * scores["first_pass"][:rivals])
    by_prior = softmax(sum(prior.get(name, 0) * scores[name][:rivals] for name in scores))  # type: ignore[arg-type]
    general = _general_english()

    measures = np.zeros((len(MEASURES), len(candidates.ranks)))
    measures[0] = sentence_logprobs(general.tables, *sentences)
    measures[1] = unigram_logprobs(general.tables, sentences)
    measures[2], measures[3] = by_first_pass @ apart, by_prior @ apart
    measures[4] = np.log1p([*range(decoded), *(proposal.source for proposal in proposals)])
    measures[5, :rivals] = by_first_pass
    measures[6] = scores["words"] == 0
    if proposals:
        measures[7, decoded:] = 1
        measures[8:, decoded:] = np.log(
            np.array([proposal.evidence for proposal in proposals]).T + 1e-6
        )
    return Features(measures.T, *_patterns(keys, bounds, by_first_pass, prompt[-_PROMPT_WORDS:]))


@cache
def _general_english() -> Ngram:
    return open_model(None).lm.ngram


@inner
def _holds(keys: np.ndarray, key: int) -> bool:
    for held in keys:  # noqa: SIM110
        if held == key:
            return True
    return False


@kernel
def _patterns(
    keys: np.ndarray, bounds: np.ndarray, shares: np.ndarray, prompt: np.ndarray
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
        for position in range(len(words) + 1):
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
        add(_SENTENCE, whole, 1.0)
        starts[sentence + 1] = len(found)
    return np.array(found, np.int32), np.array(amounts, np.float32), starts

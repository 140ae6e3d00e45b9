"""What is known of each unit apart from the votes: its probability, confidence and times."""

from collections.abc import Sequence

import numpy as np

from rescorer.combination.units import Units
from rescorer.features.keys import encode, keys_of
from rescorer.kernels.compiled import kernel
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.prefix_tree import chains
from rescorer.records import Word
from rescorer.text.alignment import GAP, index_pairs
from rescorer.text.long_alignment import steps_between
from rescorer.text.normalisation import normalise
from rescorer.text.remembered import remembered
from rescorer.tokens import NO_TIMES, UNKNOWN, Sentences

START, END, CONFIDENCE, LOGPROB, UNIGRAM = range(5)  # the first three may be NaN
UNKNOWN_LOGPROB = -16.0

_FOREIGN_SHARE, _FEWEST_UNKNOWN = 0.35, 4  # with more unknown units, the LM is not asked
_FOREIGN_LOGPROB = -7.0

_NO_WORD = (np.nan,) * 3

_normal_word = remembered(normalise)


def facts_of(units: Units, texts: Sequence[str], listed: Sequence[list[Word] | None]) -> np.ndarray:
    """[units, 5], as they are with no LM. Each row has a normalised text, and perhaps `words`."""
    known: list[float | None] = []
    for text, words in zip(texts, listed, strict=True):
        count = text.count(" ") + 1 if text else 0
        if not words:
            known += _NO_WORD * count
        elif len(words) == count and _ends_alike(words, text):
            for word in words:
                known += word.start, word.end, word.confidence
        else:
            known += _aligned(words, text).ravel().tolist()
    return _by_unit(units.table, np.fromiter(known, float, len(known)).reshape(-1, 3))


def _ends_alike(words: list[Word], text: str) -> bool:
    return text.endswith(_normal_word(words[-1].word) or "?")


def _aligned(words: list[Word], text: str) -> np.ndarray:
    """For `words` that list noises or punctuation too, or are spelled otherwise than the text."""
    keys, bounds = encode([word.word for word in words])
    own = np.array([(word.start, word.end, word.confidence) for word in words], float)
    own = np.vstack((own.repeat(np.diff(bounds), axis=0), _NO_WORD))
    wanted = keys_of(text.split())
    sides = (Sentences(side, np.array([0, len(side)])) for side in (keys, wanted))
    pairs = index_pairs(steps_between(*sides)[0])
    return own[pairs[pairs[:, 1] != GAP, 0]]


@kernel
def _by_unit(units: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`known` is by normalised word. A piece's units share its time evenly."""
    facts, begin, first = np.full((len(units), 5), _FOREIGN_LOGPROB), 0, 0
    while begin < len(units):
        end, last = begin + 1, min(first + units[begin].words, len(known)) - 1
        while end < len(units) and not units[end].words:
            end += 1
        start, confidence = known[min(first, last), START], known[last, CONFIDENCE]
        length = (known[last, END] - start) / (end - begin)
        for unit in range(begin, end):
            facts[unit, START] = start + max(length, 0.0) * (unit - begin)
            facts[unit, END] = facts[unit, START] + (0.0 if length < 0 else length)
            facts[unit, CONFIDENCE] = confidence if 0 <= confidence <= 1 else np.nan
        begin, first = end, last + 1
    return facts


def with_lm(
    facts: np.ndarray, sentences: Sentences, moment: Moment, lm: LanguageModel
) -> np.ndarray:
    """Each unit is scored after the others of its own row."""
    times = facts[:, :CONFIDENCE].astype(np.float32) if lm.timed else NO_TIMES
    tokens = chains(lm.ngram.tables, *sentences, times)
    logprob = lm.logprobs(tokens, lm.predict(tokens, moment))
    return _with_logprobs(facts, sentences.bounds, tokens.word, logprob, lm.ngram.unigram)


@kernel
def _with_logprobs(
    facts: np.ndarray,
    bounds: np.ndarray,
    word: np.ndarray,
    logprob: np.ndarray,
    unigram: np.ndarray,
) -> np.ndarray:
    """Each row's tokens are followed by one for the sentence end."""
    scored, unknown = facts.copy(), 0
    for row in range(len(bounds) - 1):
        for unit in range(bounds[row], bounds[row + 1]):
            own, alone = logprob[unit + row], np.log(unigram[word[unit + row]] + 1e-30)
            if word[unit + row] == UNKNOWN:
                own, alone, unknown = UNKNOWN_LOGPROB, UNKNOWN_LOGPROB, unknown + 1
            scored[unit, LOGPROB] = max(own, UNKNOWN_LOGPROB)
            scored[unit, UNIGRAM] = max(alone, UNKNOWN_LOGPROB)
    return facts if unknown > max(_FOREIGN_SHARE * len(facts), _FEWEST_UNKNOWN) else scored

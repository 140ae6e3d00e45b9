"""What is known of each unit apart from the votes: its times, confidence and probability."""

from collections.abc import Sequence
from math import nan

import numpy as np

from rescorer.combination.units import NOTHING, UNIT
from rescorer.features.keys import encode, keys_of
from rescorer.kernels.compiled import inner
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.language import is_another
from rescorer.ngram.prefix_tree import chains
from rescorer.records import Word
from rescorer.text.alignment import GAP, index_pairs
from rescorer.text.long_alignment import steps_between
from rescorer.text.normalisation import normalise
from rescorer.text.remembered import remembered
from rescorer.tokens import END, NO_TIMES, UNKNOWN, Sentences

UNKNOWN_LOGPROB = -16.0

_FOREIGN_SHARE, _FEWEST_UNKNOWN = 0.35, 4  # with more unknown units, the LM is not asked
_UNLISTED = nan, nan, nan

_normal_word = remembered(normalise)


def add_listed_facts(
    units: np.ndarray, texts: Sequence[str], listed: Sequence[list[Word] | None]
) -> None:
    """Fill in times and confidences. Each row has a normalised text, and perhaps `words`."""
    if not any(listed):
        return
    known: list[float | None] = []
    for text, words in zip(texts, listed, strict=True):
        count = text.count(" ") + 1 if text else 0
        if not words:
            known += _UNLISTED * count
        elif len(words) == count and text.endswith(_normal_word(words[-1].word) or "?"):
            for word in words:
                known += word.start, word.end, word.confidence
        else:
            known += _aligned(words, text).ravel().tolist()
    _share_out(np.fromiter(known, float, len(known)), units)


def _aligned(words: list[Word], text: str) -> np.ndarray:
    """For `words` that list noises or punctuation too, or are spelled otherwise than the text."""
    keys, bounds = encode([word.word for word in words])
    own = np.array([(word.start, word.end, word.confidence) for word in words], float)
    own = np.vstack((own.repeat(np.diff(bounds), axis=0), _UNLISTED))
    wanted = keys_of(text.split())
    sides = (Sentences(side, np.array([0, len(side)])) for side in (keys, wanted))
    pairs = index_pairs(steps_between(*sides)[0])
    return own[pairs[pairs[:, 1] != GAP, 0]]


@inner
def _share_out(known: np.ndarray, units: np.ndarray) -> None:
    """`known` has three numbers for each normalised word. A piece's units share its time evenly."""
    begin = first = 0
    for end in range(1, len(units)):
        if units[end].words or units[end].kind == NOTHING:
            last = first + 3 * units[begin].words
            start, confidence = known[first], known[last - 1]
            length = (known[last - 2] - start) / (end - begin)
            length *= length > 0
            for at in range(begin, end):
                unit = units[at]
                unit.start = start + length * (at - begin)
                unit.end = unit.start + length
                unit.confidence = confidence if 0 <= confidence <= 1 else nan
            begin, first = end, last


def with_logprobs(
    units: np.ndarray, sentences: Sentences, moment: Moment, lm: LanguageModel
) -> np.ndarray:
    """Each unit is scored after the others of its own row, unless they are in another language."""
    if is_another(lm.language, moment.record.language):
        return units
    times = NO_TIMES
    if lm.timed:
        times = np.column_stack((units["start"], units["end"]))[:-1].astype(np.float32)
    tokens = chains(lm.ngram.tables, *sentences, times)
    unknown = (tokens.word == UNKNOWN).nonzero()[0]
    if len(unknown) > max(_FOREIGN_SHARE * len(sentences.keys), _FEWEST_UNKNOWN):
        return units
    in_context = lm.logprobs(tokens, lm.predict(tokens, moment))
    both = np.array((in_context, np.log(lm.ngram.unigram.take(tokens.word) + 1e-30)))
    if len(unknown):
        both[:, unknown] = UNKNOWN_LOGPROB
    both = np.maximum(both.compress(tokens.word != END, axis=1), UNKNOWN_LOGPROB)
    scored = units.view(np.uint8).copy().view(UNIT)  # NumPy would copy a field at a time
    scored["logprob"][:-1], scored["unigram"][:-1] = both[0], both[1]
    return scored

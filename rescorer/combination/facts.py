"""What is known of each unit apart from the votes: its probability, confidence and times."""

from collections.abc import Sequence

import numpy as np

from rescorer.combination.units import Units, units_of
from rescorer.kernels.compiled import kernel
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.prefix_tree import chains
from rescorer.records import Word
from rescorer.text.alignment import DELETION, INSERTION
from rescorer.text.long_alignment import steps_between
from rescorer.text.normalisation import normalise
from rescorer.text.remembered import remembered
from rescorer.tokens import END as SENTENCE_END
from rescorer.tokens import NO_TIMES, UNKNOWN, Sentences

START, END, CONFIDENCE, LOGPROB, UNIGRAM = range(5)  # the first three may be NaN
UNKNOWN_LOGPROB = -16.0

_FOREIGN_SHARE, _FEWEST_UNKNOWN = 0.35, 4  # with more unknown units, the LM is not asked
_FOREIGN_LOGPROB = -7.0

_normal_word = remembered(normalise)


def facts_of(
    units: Units, listed: Sequence[list[Word] | None], moment: Moment, lm: LanguageModel | None
) -> np.ndarray:
    """[units, 5]. `listed` holds each row's `words`."""
    sentences = units.sentences
    facts = np.full((len(units.table), 5), np.nan)
    if any(listed):
        _add_listed(facts, sentences, listed, moment.record.language)
    facts[:, LOGPROB:] = _FOREIGN_LOGPROB
    if lm:
        _add_lm(facts, sentences, moment, lm)
    return facts


def _add_lm(facts: np.ndarray, sentences: Sentences, moment: Moment, lm: LanguageModel) -> None:
    times = facts[:, :CONFIDENCE].astype(np.float32) if lm.timed else NO_TIMES
    tokens = chains(lm.ngram.tables, *sentences, times)
    is_word = tokens.word != SENTENCE_END
    words = tokens.word[is_word]
    unknown = words == UNKNOWN
    if len(words) != len(facts) or unknown.sum() > max(
        _FOREIGN_SHARE * len(words), _FEWEST_UNKNOWN
    ):
        return
    facts[:, LOGPROB] = lm.logprobs(tokens, lm.predict(tokens, moment))[is_word]
    facts[:, UNIGRAM] = np.log(lm.ngram.unigram[words] + 1e-30)
    facts[unknown, LOGPROB:] = UNKNOWN_LOGPROB
    np.maximum(facts[:, LOGPROB:], UNKNOWN_LOGPROB, out=facts[:, LOGPROB:])


def _add_listed(
    facts: np.ndarray,
    sentences: Sentences,
    listed: Sequence[list[Word] | None],
    language: str | None,
) -> None:
    """A row's `words` may be spelled or split otherwise than its text, so they are aligned."""
    words = [word for row in listed for word in row or ()]
    normal = [[_normal_word(word.word) for word in row or ()] for row in listed]
    sizes = np.array([len(word.split()) for row in normal for word in row])
    known = np.empty((len(words), 3))
    known[:, START] = [word.start for word in words]
    known[:, END] = [word.end for word in words]
    known[:, CONFIDENCE] = [word.confidence for word in words]
    own = units_of([" ".join(row) for row in normal], language)
    steps, _ = steps_between(own.sentences, sentences)
    _lend(own.table, known.repeat(sizes, axis=0), steps, facts)


@kernel
def _lend(units: np.ndarray, known: np.ndarray, steps: np.ndarray, facts: np.ndarray) -> None:
    """`known` is by normalised word of `units`. A piece's units share its time evenly."""
    unit = to = first = last = opened = size = 0
    for step in steps:
        if step != INSERTION and units[unit].words:
            first, last, opened, size = last, last + units[unit].words, unit, 1
            while unit + size < len(units) and not units[unit + size].words:
                size += 1
        if step != INSERTION and step != DELETION:
            start, end = known[first, START], known[last - 1, END]
            length = (end - start) / size if not end < start else 0.0
            facts[to, START] = start + length * (unit - opened)
            facts[to, END] = facts[to, START] + length
            if 0 <= known[first, CONFIDENCE] <= 1:
                facts[to, CONFIDENCE] = known[first, CONFIDENCE]
        unit += step != INSERTION
        to += step != DELETION

"""Word times as the language model needs them, and lent to hypotheses that lack them."""

from collections.abc import Sequence
from itertools import compress, pairwise
from math import nan

import numpy as np

from rescorer import limits
from rescorer.features.keys import encode
from rescorer.kernels.compiled import kernel
from rescorer.records import Word
from rescorer.text.alignment import DELETION, INSERTION, edit_steps
from rescorer.tokens import NO_TIMES, Sentences

_UNTIMED = Word("")
_SHORT_DONOR, _MOST_LONGER = 100, 2  # words; and words for each character of the borrower


def has_times(words: Sequence[Word] | None) -> bool:
    for word in words or ():  # noqa: SIM110  # four times as quick as `any`
        if word.start is not None:
            return True
    return False


def word_times(timed: Sequence[Sequence[Word] | None], sentences: Sentences) -> np.ndarray:
    """The start and end of each of `sentences.keys`, from each sentence's `words`, else NaN."""
    if not any(timed):
        return NO_TIMES
    spoken: list[Word] = []
    unaligned = []  # where `words` also lists noises or punctuation, or splits the text another way
    for words, (begin, end) in zip(timed, pairwise(sentences.bounds.tolist()), strict=True):
        if words and len(words) == end - begin:
            spoken += words
            continue
        spoken += [_UNTIMED] * (end - begin)
        if words:
            unaligned.append((words, begin, end))
    times = np.empty((len(spoken), 2), np.float32)
    times[:, 0] = np.fromiter([word.start for word in spoken], float, len(spoken))
    times[:, 1] = np.fromiter([word.end for word in spoken], float, len(spoken))
    for words, begin, end in unaligned:
        alone = Sentences(sentences.keys[begin:end], np.array([0, end - begin]))
        times[begin:end] = _times_by_alignment(words, alone)
    return times


def lend_times(donor: Sequence[Word], texts: Sequence[str]) -> list[list[Word] | None]:
    """The words of each text, timed like those that they align with in `donor`.

    A scrap of a long donor gets none, since its words could align almost anywhere.
    """
    able = [len(donor) <= max(_SHORT_DONOR, _MOST_LONGER * len(text)) for text in texts]
    lent = iter(_lent(donor, list(compress(texts, able))) if any(able) else ())
    return [next(lent) if is_able else None for is_able in able]


def _lent(donor: Sequence[Word], texts: Sequence[str]) -> list[list[Word]]:
    spellings = [text.split() for text in texts]
    keys, bounds = encode([spelling for text in spellings for spelling in text])
    firsts = np.cumsum([0, *map(len, spellings)])
    times = _times_by_alignment(donor, Sentences(keys, bounds[firsts])).round(3).tolist()
    spans = iter(pairwise(bounds.tolist()))
    return [
        [
            Word(spelling, times[begin][0], times[end - 1][1])
            if end > begin and times[begin][0] <= times[end - 1][1]
            else Word(spelling)
            for spelling, (begin, end) in zip(text, spans, strict=False)
        ]
        for text in spellings
    ]


def _times_by_alignment(donor: Sequence[Word], sentences: Sentences) -> np.ndarray:
    keys, bounds = encode([word.word for word in donor])
    if not len(keys):
        return np.full((len(sentences.keys), 2), nan)
    count = len(sentences.bounds) - 1
    limits.ALIGNMENT.check(len(keys) * len(sentences.keys))
    copies = Sentences(np.tile(keys, count), len(keys) * np.arange(count + 1))
    owner = np.repeat(np.arange(len(donor)), np.diff(bounds))
    spans = np.array([(word.start, word.end) for word in donor], float)
    return _share_spans(*edit_steps(copies, sentences), owner, spans)


@kernel
def _share_spans(
    steps: np.ndarray, bounds: np.ndarray, owner: np.ndarray, spans: np.ndarray
) -> np.ndarray:
    """Aligned words take the donor's times. An extra word shares its neighbour's, evenly.

    `owner` says which of the `spans` each of the donor's keys belongs to.
    """
    times, lender = np.empty((len(steps), 2)), np.empty(len(steps), np.int64)
    count = 0
    for sentence in range(len(bounds) - 1):
        begin, position = count, -1
        for step in steps[bounds[sentence] : bounds[sentence + 1]]:
            position += step != INSERTION
            if step != DELETION:
                lender[count] = owner[max(position, 0)]
                count += 1
        while begin < count:
            end = begin + 1
            while end < count and lender[end] == lender[begin]:
                end += 1
            start, stop, words = spans[lender[begin], 0], spans[lender[begin], 1], end - begin
            for word in range(begin, end):
                for edge in range(2):
                    times[word, edge] = start + (stop - start) * (word - begin + edge) / words
            begin = end
    return times[:count]

"""Training an n-gram: interpolated modified Kneser-Ney, or back-off Witten-Bell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.features.keys import Sentences, split_keys
from rescorer.ngram.discounts import counts_of_counts, estimated_discounts
from rescorer.ngram.levels import build_ngram
from rescorer.ngram.tables import NEVER, Level, Ngram
from rescorer.ngram.vocabulary import SPECIAL_WORDS, Vocabulary
from rescorer.text.normalisation import normalise_lines
from rescorer.tokens import BEGIN, END

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # where the corpus is too small to tell


class _Counted(NamedTuple):
    """The distinct n-grams of one order. `prefix` and `suffix` are rows of the order below."""

    words: np.ndarray
    seen: np.ndarray
    prefix: np.ndarray
    suffix: np.ndarray


def vocabulary_of(texts: Sequence[str], min_count: int = 1) -> tuple[Vocabulary, Sentences]:
    """The words seen at least `min_count` times, and the texts as keys."""
    lines = normalise_lines(texts)
    sentences = Sentences(*split_keys(lines, len(texts)))
    distinct: set[bytes] = set()
    for line in lines.split(b"\n"):
        distinct.update(line.split())
    words = sorted({word.decode() for word in distinct} - set(SPECIAL_WORDS))
    vocabulary = Vocabulary.of([*SPECIAL_WORDS, *words])
    if min_count > 1:
        counts = np.bincount(vocabulary.ids(sentences.keys), minlength=len(vocabulary))[END + 1 :]
        kept = [word for word, count in zip(words, counts, strict=True) if count >= min_count]
        vocabulary = Vocabulary.of([*SPECIAL_WORDS, *kept])
    return vocabulary, sentences


def estimate_over(
    vocabulary: Vocabulary, sentences: Sentences, order: int = 3, smoothing: str = "kneser-ney"
) -> Ngram:
    """Train over a given vocabulary. Its words that the corpus lacks get a small share."""
    if order < 1:
        raise InputError(f"the order must be at least 1, not {order}")
    limits.ORDER.check(order)
    if smoothing not in SMOOTHINGS:
        raise InputError(f"unknown smoothing {smoothing!r}; use {' or '.join(SMOOTHINGS)}")
    if not len(sentences.keys):
        raise InputError("the corpus has no words")
    counted = _count(vocabulary, sentences, order)
    return build_ngram(vocabulary, SMOOTHINGS[smoothing](counted), smoothing == "witten-bell")


def _count(vocabulary: Vocabulary, sentences: Sentences, order: int) -> list[_Counted]:
    size = len(vocabulary)
    edges = np.repeat(sentences.bounds, 2)[1:-1]
    marks = np.tile([BEGIN, END], len(sentences.bounds) - 1)
    stream = np.insert(vocabulary.ids(sentences.keys), edges, marks)

    unigram_count = np.bincount(stream, minlength=size)
    unigram_count[BEGIN] = 0
    nothing = np.zeros(size, np.int64)
    levels = [_Counted(np.arange(size, dtype=np.int32)[:, None], unigram_count, nothing, nothing)]
    ending_here = stream.astype(np.int64)  # the row of the n-gram that ends at each position
    ends = np.arange(len(stream))
    for _ in range(1, order):
        ends = ends[stream[ends] != END] + 1
        codes = ending_here[ends - 1] * size + stream[ends]
        distinct, rows, count = np.unique(codes, return_inverse=True, return_counts=True)
        prefix, last_word = np.divmod(distinct, size)
        suffix = np.empty_like(prefix)
        suffix[rows] = ending_here[ends]
        words = np.column_stack([levels[-1].words[prefix], last_word.astype(np.int32)])
        levels.append(_Counted(words, count, prefix, suffix))
        ending_here[ends] = rows
    return levels


def _kneser_ney(counted: list[_Counted]) -> list[Level]:
    levels: list[Level] = []
    lower = np.array([1 / (len(counted[0].words) - 1)])  # uniform over all but `<s>`
    for grams, longer in zip(counted, [*counted[1:], None], strict=True):
        count = grams.seen
        if longer is not None:  # count the distinct words before, where there can be any
            contexts = np.bincount(longer.suffix, minlength=len(count))
            count = np.where(grams.words[:, 0] == BEGIN, count, contexts)
        discount = _discounts(count)[np.minimum(count, 3)]
        total = np.bincount(grams.prefix, count, len(lower))
        spared = np.bincount(grams.prefix, discount, len(lower))
        backoff = np.divide(spared, total, out=np.ones(len(lower)), where=total > 0)
        if levels:
            levels[-1].backoff[:] = np.log(backoff)
        own = (count - discount) / total[grams.prefix]
        lower = own + backoff[grams.prefix] * lower[grams.suffix]
        levels.append(_level(grams.words, lower))
    return levels


def _discounts(count: np.ndarray) -> np.ndarray:
    """What to take from counts of 0, 1, 2, and 3 or more."""
    seen = counts_of_counts(count)
    if seen.all() and ((discounts := estimated_discounts(seen)) > 0).all():
        return np.append(0, discounts)
    return _FALLBACK_DISCOUNTS


def _witten_bell(counted: list[_Counted]) -> list[Level]:
    """A history seen N times with T distinct successors keeps T / (N + T) for the others."""
    possible = len(counted[0].words) - 1
    levels = []
    for grams in counted:
        total = np.bincount(grams.prefix, grams.seen)
        kinds = np.bincount(grams.prefix, grams.seen > 0)
        unseen = possible - kinds
        reserved = np.where(unseen > 0, kinds, 0)
        share = np.where(grams.seen > 0, grams.seen, (reserved / unseen.clip(1))[grams.prefix])
        levels.append(_level(grams.words, share / (total + reserved)[grams.prefix]))
    return levels


def _level(words: np.ndarray, probability: np.ndarray) -> Level:
    logprob = np.log(probability.clip(np.exp(NEVER))).astype(np.float32)
    return Level(words, logprob, np.zeros_like(logprob))


SMOOTHINGS = {"kneser-ney": _kneser_ney, "witten-bell": _witten_bell}

"""Training an n-gram: interpolated modified Kneser-Ney, or back-off Witten-Bell."""

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.io.progress import progress
from rescorer.kernels.compiled import kernel
from rescorer.kernels.threads import over_rows
from rescorer.ngram.building import Branches, build_ngram
from rescorer.ngram.counting import Counted, count_ngrams, occurrences
from rescorer.ngram.discounts import counts_of_counts, estimated_discounts
from rescorer.ngram.running_text import RunningText
from rescorer.ngram.tables import NEVER, Ngram
from rescorer.ngram.vocabulary import Vocabulary

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # where the corpus is too small to tell


def estimate(
    text: RunningText,
    vocabulary: Vocabulary | None = None,
    order: int = 3,
    smoothing: str = "kneser-ney",
) -> Ngram:
    """By default over the text's own words. Words that the text lacks get a small share."""
    if order < 1:
        raise InputError(f"the order must be at least 1, not {order}")
    limits.ORDER.check(order)
    if smoothing not in SMOOTHINGS:
        raise InputError(f"unknown smoothing {smoothing!r}; use {' or '.join(SMOOTHINGS)}")
    if not text.word_count:
        raise InputError("the corpus has no words")
    vocabulary = vocabulary or text.vocabulary()
    trie = SMOOTHINGS[smoothing](count_ngrams(text.ids(vocabulary), len(vocabulary), order))
    for branches in trie:
        _take_logs(branches.logprob)
        _take_logs(branches.backoff)
    return build_ngram(vocabulary, trie, smoothing == "witten-bell")


def _kneser_ney(orders: list[Counted]) -> list[Branches]:
    """With probabilities in place of their logs."""
    lower = np.full(1, 1 / (len(orders[0].word) - 1), np.float32)  # uniform over all but `<s>`
    backoff, trie = np.ones(1, np.float32), []
    for _ in progress(range(len(orders)), "Smoothing", "orders"):
        grams = orders.pop(0)
        if orders:  # count the distinct words before, where there can be any
            contexts = occurrences(orders[0].suffix, len(grams.word))
            grams = grams._replace(seen=np.where(contexts > 0, contexts, grams.seen))
        lower = _interpolated(grams, lower, backoff)
        backoff = np.ones(len(lower) if orders else 0, np.float32)
        trie.append(Branches(grams.prefix, grams.word, lower, backoff))
    return trie


def _interpolated(grams: Counted, lower: np.ndarray, backoff: np.ndarray) -> np.ndarray:
    """Each n-gram's probability, given those of the order below, whose `backoff` it fills in."""
    seen = sum(over_rows(lambda rows: counts_of_counts(grams.seen[rows]), len(grams.seen)))
    discounts, probability = _discounts(seen), np.empty(len(grams.word), np.float32)

    def fill(rows: slice) -> None:
        _interpolate(rows.start, rows.stop, *grams, discounts, lower, backoff, probability)

    over_rows(fill, len(probability))
    return probability


@kernel
def _interpolate(
    begin: int,
    stop: int,
    prefix: np.ndarray,
    suffix: np.ndarray,
    word: np.ndarray,
    seen: np.ndarray,
    discounts: np.ndarray,
    lower: np.ndarray,
    backoff: np.ndarray,
    probability: np.ndarray,
) -> None:
    """For each history whose first n-gram is in rows [begin, stop)."""
    while 0 < begin < stop and prefix[begin] == prefix[begin - 1]:
        begin += 1
    while begin < stop:
        end, total, spared = begin, 0.0, 0.0
        while end < len(word) and prefix[end] == prefix[begin]:
            total, spared = total + seen[end], spared + discounts[min(seen[end], 3)]
            end += 1
        backoff[prefix[begin]] = spared / total
        for row in range(begin, end):
            own = seen[row] - discounts[min(seen[row], 3)]
            probability[row] = (own + spared * lower[suffix[row]]) / total
        begin = end


def _discounts(seen: np.ndarray | int) -> np.ndarray:
    """What to take from counts of 0, 1, 2, and 3 or more, given `counts_of_counts`."""
    if np.all(seen) and ((discounts := estimated_discounts(np.asarray(seen))) > 0).all():
        return np.append(0, discounts)
    return _FALLBACK_DISCOUNTS


def _witten_bell(orders: list[Counted]) -> list[Branches]:
    """A history seen N times with T distinct successors keeps T / (N + T) for the others."""
    possible, trie = len(orders[0].word) - 1, []
    for grams in progress(orders, "Smoothing", "orders"):
        total = np.bincount(grams.prefix, grams.seen)
        kinds = np.bincount(grams.prefix, grams.seen > 0)
        unseen = possible - kinds
        reserved = np.where(unseen > 0, kinds, 0)
        share = np.where(grams.seen > 0, grams.seen, (reserved / unseen.clip(1))[grams.prefix])
        probability = (share / (total + reserved)[grams.prefix]).astype(np.float32)
        trie.append(Branches(grams.prefix, grams.word, probability, np.ones_like(probability)))
    return trie


def _take_logs(values: np.ndarray) -> None:
    with np.errstate(divide="ignore"):
        np.log(values, out=values).clip(np.float32(NEVER), out=values)


SMOOTHINGS = {"kneser-ney": _kneser_ney, "witten-bell": _witten_bell}

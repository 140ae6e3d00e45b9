"""Two n-grams mixed into one, with the weight fitted on held-out text."""

import numpy as np

from rescorer.kernels.compiled import kernel
from rescorer.ngram.levels import list_levels, ngram_of_levels
from rescorer.ngram.prefix_tree import chains
from rescorer.ngram.tables import NEVER, ROOT, Level, Ngram, Tables, advance
from rescorer.tokens import NO_TIMES, UNKNOWN, Sentences

_EM_STEPS = 100
_LEAST_SHARE = 0.01  # so that neither model's words become impossible


def fit_share(own: Ngram, base: Ngram, dev: Sentences) -> float:
    """The weight on `own` that makes `dev` likeliest. `own`'s vocabulary extends `base`'s."""
    mine, theirs = (chains(ngram.tables, *dev, NO_TIMES) for ngram in (own, base))
    known = mine.word != UNKNOWN
    p_own = np.exp(mine.logprob[known])
    p_base = np.where(theirs.word == UNKNOWN, 0, np.exp(theirs.logprob))[known]
    share = 0.5
    for _ in range(_EM_STEPS):
        share = float(np.mean(share * p_own / (share * p_own + (1 - share) * p_base)))
    return min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)


def interpolate(own: Ngram, base: Ngram, share: float) -> Ngram:
    """Each n-gram that either model lists gets the weighted mean of their probabilities.

    The back-off weights are then derived anew. `own`'s vocabulary extends `base`'s.
    """
    listed = [*list_levels(own), *list_levels(base)]
    levels = []
    for order in range(1, max(own.order, base.order) + 1):
        found = [level.words for level in listed if level.words.shape[1] == order]
        words = np.concatenate(found) if order > 1 else found[0]
        mixed = share * _probabilities(own.tables, words)
        mixed += (1 - share) * _probabilities(base.tables, words)
        logprob = np.log(mixed.clip(np.exp(NEVER))).astype(np.float32)
        levels.append(Level(words, logprob, np.zeros_like(logprob)))
    return ngram_of_levels(own.vocabulary, levels, derive=True)


@kernel
def _probabilities(tables: Tables, words: np.ndarray) -> np.ndarray:
    """Of each row's last word after the others; 0 for a word beyond the model's vocabulary."""
    probabilities = np.empty(len(words))
    for row in range(len(words)):
        logprob, state, known = 0.0, ROOT, True
        for word in words[row]:
            known = word < len(tables.unigrams)
            logprob, state = advance(tables, state, word if known else UNKNOWN)
        probabilities[row] = np.exp(logprob) if known else 0.0
    return probabilities

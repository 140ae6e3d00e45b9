"""What a hypothesis may gain on the decoder's choice: a change must be earned.

A weighted sum pays for every likely word, and cannot tell a name from a mistake. The `guard`
column takes back the part of a lead that comes from such things, so that the decoder's own scores
decide there. It never changes the score of the decoder's choice.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import inf

import numpy as np

from rescorer.kernels.compiled import inner, kernel

# How one candidate differs from the decoder's choice. Rows of many lists may be concatenated.
DIFFERENCE = np.dtype(
    [
        ("place", "i4"),  # in its list, where the choice is 0
        ("source", "i4"),  # the place of the decoder's candidate that it was made from, or its own
        ("decoder", "f8"),  # its lead by the decoder's own scores: 0 or less
        ("context", "f8"),  # its lead in `lm` from memory and the prompt
        ("taught", "f8"),  # how many more of its unknown words are left out of `oov`
        ("trained", "f8"),  # its lead in `lm` from the other contexts
        ("added", "i4"),  # how many more words it has
        ("changed", "i4"),  # how many words it brings in or leaves out, whichever is more
        ("nested", "?"),  # it only adds words, or only drops them
        ("empty", "?"),
        ("loops", "?"),  # it repeats words that the choice does not
        ("written", "?"),  # the choice has capitals or punctuation, as from a decoder with an LM
        ("loses_name", "?"),  # a name, code or number of the choice
        ("loses_unknown", "?"),  # an unknown word that the decoder insists on
        ("denial", "?"),  # the speaker is correcting something
    ],
    align=True,
)

_OTHER, _GENERAL, _LEARNED = 0, 1, 2
_ROLES = dict.fromkeys(
    ("first_pass", "first_pass_lm", "old_lm", "lm", "unigram", "words", "oov", "pretrained"),
    _GENERAL,
) | dict.fromkeys(("reranker", "profile"), _LEARNED)
_MOST_FOR_KEEPING_WORDS = 0.5  # that the choice may gain on itself with words left out
_CLEAR_PULL = 0.5  # of memory and the prompt; a common word gives less


@dataclass(frozen=True)
class Guard:
    """The rules in force. `tune` relaxes those that its dev set shows to cost errors."""

    added: int = 0  # words that a hypothesis may add and still gain; one more if it changes others
    dropped: int = 1  # likewise
    margin: float = 0.0  # nats of `lm` that each changed word must earn before it gains
    written_margin: float = 0.0  # in its place, where the choice has capitals or punctuation
    names: bool = True  # nothing is gained by losing a name, a code or a number
    unknown: bool = True  # nor by losing an unknown word that the decoder insists on
    context: float | None = 0.75  # the most that memory and the prompt may give
    denial: bool = True  # they give nothing when the speaker is correcting something

    def column(
        self, differences: np.ndarray, weights: Mapping[str, float], columns: np.ndarray
    ) -> np.ndarray:
        """`columns` is [weights, candidates]."""
        own = weights["first_pass"], weights["lm"], weights["oov"]
        weighing = np.array([*weights.values()]), _roles(tuple(weights)), own
        return _taken_back(differences, columns, *weighing, self._numbers)

    @property
    def reads_contexts(self) -> bool:
        """Whether any rule tells the contexts from the n-gram."""
        limits_ngram = self.margin or self.written_margin or self.names or self.unknown
        return bool(limits_ngram or self.denial or self.context is not None)

    @cached_property
    def _numbers(self) -> tuple[float, ...]:
        context = inf if self.context is None else self.context
        lengths, margins = (self.added, self.dropped), (self.margin, self.written_margin)
        return tuple(
            map(float, (*lengths, *margins, self.names, self.unknown, context, self.denial))
        )


# For weights that were fitted with no guard in mind: only what no dev set would have shown.
LENIENT = Guard(added=2, dropped=3, names=False, unknown=False, context=None, denial=False)


@lru_cache(64)
def _roles(names: tuple[str, ...]) -> np.ndarray:
    return np.array([_ROLES.get(name, _OTHER) for name in names])


@kernel
def _taken_back(
    differences: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    roles: np.ndarray,
    own_weights: tuple[float, float, float],
    numbers: tuple[float, ...],
) -> np.ndarray:
    first_pass_weight, lm_weight, oov_weight = own_weights
    guard = np.zeros(len(differences))
    for row in range(len(differences)):
        one = differences[row]
        choice = row - one.place
        if one.source != one.place:  # what was proposed is for the columns to judge
            guard[row] = guard[choice + one.source]
            continue
        general, learned = -first_pass_weight * one.decoder, 0.0
        for column in range(len(weights)):
            lead = weights[column] * (columns[column, row] - columns[column, choice])
            general += lead * (roles[column] == _GENERAL)
            learned += lead * (roles[column] == _LEARNED)
        context = lm_weight * one.context - oov_weight * one.taught
        trained = lm_weight * one.trained
        unearned = _unearned(one, general, context, trained, learned, lm_weight, numbers)
        guard[row] = -unearned if abs(unearned) > 1e-9 else 0.0
        if unearned > 1e-9:  # rounding must not break a tie against the choice
            guard[row] -= 1e-9 * (1 + abs(columns[0, row]))
    return guard


@inner
def _unearned(
    one: np.record,
    general: float,
    context: float,
    trained: float,
    learned: float,
    lm_weight: float,
    numbers: tuple[float, ...],
) -> float:
    """`general` includes `context` and `trained`."""
    most_added, most_dropped, margin, written_margin, names, unknown, most_context, denial = numbers
    lead, also_changes = general + learned, not one.nested
    if one.nested and -one.added > most_added and lead < -_MOST_FOR_KEEPING_WORDS:
        return lead + _MOST_FOR_KEEPING_WORDS
    if (
        one.loops
        or one.added > most_added + also_changes
        or one.empty - one.added > most_dropped + also_changes
    ):
        return max(lead, 0.0)
    denied = denial and one.denial
    from_ngram = general - max(trained, 0.0) - max(context, 0.0)
    earned = max(from_ngram, 0.0)
    if (names and one.loses_name) or (unknown and one.loses_unknown):
        earned = 0.0
    elif denied and context > _CLEAR_PULL:
        earned = 0.0  # it brings back the very word that is denied
    else:
        asked = lm_weight * one.changed * (written_margin if one.written else margin)
        earned = max(earned - asked, 0.0)
    earned += max(trained, 0.0) + (0.0 if denied else min(max(context, 0.0), most_context))
    return max(general - earned, 0.0)

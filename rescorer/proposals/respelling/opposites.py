"""Words that sound alike and mean the opposite, as hypertension and hypotension do."""

import re
from itertools import permutations

_CONTRASTS = (
    "hyper hypo, micro macro, inter intra extra, pre post, endo exo ecto, homo hetero, "
    "brady tachy, sub super supra, over under, ab ad, in ex, im ex, in de, up down"
)
_OPPOSED = [pair for group in _CONTRASTS.split(",") for pair in permutations(group.split(), 2)]
_NEGATION = re.compile("a|an|anti|dis|i[lmnr]|non|un")
_NO_LETTER = re.compile(r"\W")
_SAME_LETTERS, _SHORTEST_NEGATED = 4, 6


def are_opposites(first: str, second: str) -> bool:
    """Whether one is the other negated, or they begin with opposed prefixes and then go on alike.

    Spaces and hyphens do not count, since a recognizer may put one after a prefix.
    """
    first, second = sorted((_NO_LETTER.sub("", text) for text in (first, second)), key=len)
    if len(first) >= _SHORTEST_NEGATED and second.endswith(first):
        return bool(_NEGATION.fullmatch(second, 0, len(second) - len(first)))
    return any(
        len(stem := first[len(one) :][:_SAME_LETTERS]) == _SAME_LETTERS
        and second.startswith(other + stem)
        for one, other in _OPPOSED
        if first.startswith(one)
    )

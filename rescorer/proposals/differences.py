"""Finding the edits between two texts, and putting edits together."""

from collections.abc import Iterator, Sequence

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.proposals.candidates import Edit
from rescorer.text.alignment import DELETION, INSERTION, MATCH, edit_steps
from rescorer.tokens import Sentences


def edits_between(old: Sequence[str], new: Sequence[str], reason: str) -> tuple[Edit, ...]:
    """The fewest edits that turn one text's normalised words into another's."""
    head, tail, shorter = 0, 0, min(len(old), len(new))
    while head < shorter and old[head] == new[head]:
        head += 1
    while head + tail < shorter and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    runs = [(0, len(old), 0, len(new))] if set(old).isdisjoint(new) else differing_runs(old, new)
    return tuple(
        Edit(head + start, head + stop, " ".join(new[begin:end]), reason)
        for start, stop, begin, end in runs
        if start < stop or begin < end
    )


def differing_runs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Each stretch in which aligned words differ: its bounds in `old`, then in `new`."""
    first, second = (Sentences(keys_of(words), np.array([0, len(words)])) for words in (old, new))
    start = at = begin = to = 0
    for step in [*edit_steps(first, second)[0].tolist(), MATCH]:
        if step == MATCH:
            if start < at or begin < to:
                yield start, at, begin, to
            start, begin = at + 1, to + 1
        at, to = at + (step != INSERTION), to + (step != DELETION)


def shifted(edits: Sequence[Edit], words: int) -> tuple[Edit, ...]:
    return tuple([Edit(start + words, stop + words, *rest) for start, stop, *rest in edits])


def edits_in_turn(
    first: tuple[Edit, ...], second: tuple[Edit, ...], growth: int
) -> tuple[Edit, ...]:
    """As edits to one text, where `second` edit what `first` made, `growth` words longer.

    There are none if the two meet.
    """
    if second[-1].stop < first[0].start:
        return second + first
    return first + shifted(second, -growth) if second[0].start - growth > first[-1].stop else ()

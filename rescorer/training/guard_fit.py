"""Which of the guard's rules a dev set shows to be wrong for its decoder. The others stay."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rescorer.columns.guard import Guard
from rescorer.training.lists import is_clear_gain

_WORDS = (1, 2, 3, 5, 8)
_LOOSEST = Guard(_WORDS[-1], _WORDS[-1], names=False, unknown=False, context=None, denial=False)


def strictest_guard(errors: Callable[[Guard], np.ndarray], present: Guard, is_few: bool) -> Guard:
    """From the loosest guard, each rule in turn is made as strict as it can be at no cost.

    `errors` are each list's. Of few lists, a cost counts only if it is clear.
    """
    strict = Guard(margin=present.margin, written_margin=present.written_margin)
    steps: dict[str, tuple[Any, ...]] = {name: (value,) for name, value in vars(strict).items()}
    steps |= {"added": (0, *_WORDS[:-1]), "dropped": _WORDS[:-1]}
    guard, least = _LOOSEST, errors(_LOOSEST)
    for name, values in steps.items():
        for value in values:
            stricter = replace(guard, **{name: value})
            cost = (made := errors(stricter)) - least
            if not (is_clear_gain(cost) if is_few else cost.sum() > 0):
                guard, least = stricter, made
                break
    return present if errors(present).sum() < least.sum() and not is_few else guard

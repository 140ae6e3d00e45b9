"""Made-up speech, and recognizers that get some of it wrong."""

import random

_SUBJECTS = ("the doctor", "my sister", "our team", "the driver", "a student", "his neighbor")
_VERBS = ("opened", "painted", "found", "carried", "ordered", "cleaned", "watched", "measured")
_THINGS = ("door", "table", "letter", "garden", "window", "basket", "picture", "engine", "bridge")
_WHENS = ("yesterday", "this morning", "after lunch", "last week", "on monday", "before dinner")


def sentences(count, seed=0):
    draw = random.Random(seed)
    return [
        " ".join([*map(draw.choice, (_SUBJECTS, _VERBS, ("the",), _THINGS, _WHENS))])
        for _ in range(count)
    ]


def misheard(text, every, first):
    """With another thing for every so many of the things."""
    words = text.split()
    for at in [at for at, word in enumerate(words) if word in _THINGS][first::every]:
        words[at] = _THINGS[_THINGS.index(words[at]) - 1]
    return " ".join(words)

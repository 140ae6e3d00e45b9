"""Finding the terms of a plain text, such as slides, an agenda or a prompt."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from rescorer.features.keys import encode
from rescorer.glossary.rarity import RARE, UNCOMMON, commonness
from rescorer.text.scripts import UNSPACED

_LETTER = rf"[^\W\d_{UNSPACED}]"
_WORD = rf"{_LETTER}(?:{_LETTER}|[\u0300-\u036f\u0900-\u0dff]|['’](?={_LETTER}{{2}})){{1,39}}+"
# Not a piece of an address, of a code or of a contraction.
_ALONE = re.compile(rf"(?<![\w@/\\'’])(?<!\w\.)({_WORD})(?![\w@\\]|\.\w|://|['’][^s\W])")
_SHORTEST, _LONGEST_NAME = 4, 3  # letters in a term that is no acronym; words in a name


def terms_in(texts: Iterable[str]) -> list[str]:
    """The rare words, and the names of two or three words, as they are usually written."""
    words: Counter[str] = Counter()
    runs: Counter[tuple[str, ...]] = Counter()
    for text in texts:
        pieces = _ALONE.split(text)
        words.update(pieces[1::2])
        runs.update(_capitalised_runs(pieces))
    # Capitals may be only those of a heading or of a sentence's start.
    by_claim = sorted(words, key=lambda word: (word.islower(), not word.isupper(), words[word]))
    written = {word.lower(): word for word in by_claim}
    logprobs = commonness(_first_keys(list(written))).tolist()
    logprob = dict(zip(written, logprobs, strict=True))

    def is_name(word: str) -> bool:
        return not written[word.lower()].islower() and logprob[word.lower()] < UNCOMMON

    names = [" ".join(run) for run in runs if all(map(is_name, run))]
    return names + [
        word
        for lower, word in written.items()
        if logprob[lower] < RARE and (len(word) >= _SHORTEST or word.isupper())
    ]


def _first_keys(words: list[str]) -> np.ndarray:
    keys, bounds = encode([f"{word} a" for word in words])
    return keys[bounds[:-1]]


def _capitalised_runs(pieces: list[str]) -> Iterable[tuple[str, ...]]:
    """`pieces` are words, at the odd places, and what lies between them."""
    run: list[str] = []
    for word, gap in zip(pieces[1::2], pieces[2::2], strict=True):
        is_capitalised = word[0].isupper() and not word.isupper()
        if is_capitalised:
            run.append(word)
        if gap != " " or not is_capitalised:
            if 1 < len(run) <= _LONGEST_NAME:
                yield tuple(run)
            run = []

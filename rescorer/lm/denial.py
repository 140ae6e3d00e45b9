"""Telling that a speaker is correcting something. What was said before is then no guide."""

from functools import cache

import numpy as np

from rescorer.features.keys import combine, encode
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import ABSENT, get, index_keys

_SIGNS = (
    "no,not,nope,nah,wrong,incorrect,actually,sorry,instead,correction,isn't,wasn't,didn't,"
    "i said,i mean,i meant,non,nein,nicht,nee,niet,não,нет,不是,不对,いえ"
)


def is_denial(keys: np.ndarray) -> bool:
    return _holds_any(keys, _signs())


@cache
def _signs() -> np.ndarray:
    """A table of their keys; that of a pair is its words' combined."""
    signs = (encode([sign]).keys.tolist() for sign in _SIGNS.split(","))
    keys = np.array([combine(*sign) if len(sign) == 2 else sign[0] for sign in signs])
    return index_keys(keys, np.zeros(len(keys), np.int64))


@kernel
def _holds_any(keys: np.ndarray, signs: np.ndarray) -> bool:
    found, before = False, 0
    for key in keys:
        found |= get(signs, key) != ABSENT or get(signs, combine(before, key)) != ABSENT
        before = key
    return found

"""Phones and letters as small numbers, and what it costs to hear one as another."""

from itertools import product
from typing import Any

import numpy as np

from rescorer.kernels.compiled import inner

# Each vowel's height and backness, from 0 to 2. The dictionary's ER is written here as AH R.
# fmt: off
_VOWELS = {
    "IY": (2, 0), "IH": (1.6, 0.4), "EY": (1.4, 0), "EH": (0.9, 0.2), "AE": (0.2, 0.3),
    "AY": (0.6, 0.5), "AH": (1, 1), "AA": (0, 1.4), "AO": (0.4, 1.9), "AW": (0.3, 1.3),
    "OW": (1, 2), "OY": (1, 1.6), "UH": (1.6, 1.6), "UW": (2, 2),
}
# fmt: on
# Consonants that are often heard as each other, by the cost of that. The lowest cost counts.
_CONFUSIONS = {
    0.2: "S Z, N NG, SH ZH",
    0.3: "P B, T D, K G, F V, TH DH, CH JH, M N, SH CH, ZH JH",
    0.45: "F TH, T TH, D DH, B V, V W, M NG, S SH Z ZH, S TH, V DH, Y IY, W UW",
    0.6: "P T K, B D G, P F, L R W, T CH, D JH, G JH, SH JH, S F, Z DH, L N, B M, D N, L OW, Y IH",
    0.75: "P B T D K G F V TH DH HH, S Z CH JH T, K CH, K S, M N L R W Y, JH Y HH, HH W, L UW",
}
_FAINT = "AH IH HH Y W R T D"  # easily lost, or heard where there was nothing
# The search for near phrases treats the phones of a group as one.
_GROUPS = (
    "P B, T D TH DH, K G, F V TH B, S Z, SH ZH CH JH, M N NG, L, R, W V UW, Y IY, HH, "
    "IY IH EY EH, EH AE AY AA, AA AO AW OW OY, OW UH UW"
)
_ALIKE_LETTERS = "a e i o u y, c k q, c s z x, f v, v w b, g j, m n, d t, b p"
_LETTER_SOUNDS = "AA B K D EH F G HH IY JH K L M N OW P K R S T UW V V S IY Z"

_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONES = [*_VOWELS, *_CONSONANTS.split()]
LETTERS = "abcdefghijklmnopqrstuvwxyz"
_NUMBER = {name: number for number, name in enumerate([*PHONES, *LETTERS])}
FIRST_LETTER = len(PHONES)
S, Z, IH = (_NUMBER[name] for name in ("S", "Z", "IH"))
LONGEST = 64  # phones or letters in a stretch that is compared
_GAP = len(_NUMBER)
_DOUBLING = 0.2  # the cost of a phone or letter that repeats the one before it


def numbered(names: str) -> list[int]:
    return [_NUMBER[name] for name in names.split()]


def _costs() -> np.ndarray:
    """For each pair of symbols. The last row and column are for no symbol."""
    costs = np.ones((_GAP + 1, _GAP + 1), np.float32)
    for (a, (high, back)), (b, (other_high, other_back)) in product(_VOWELS.items(), repeat=2):
        apart = np.hypot(high - other_high, back - other_back)
        costs[_NUMBER[a], _NUMBER[b]] = 0.15 + apart * (0.12 if "AH" in (a, b) else 0.25)
    for cost, groups in [*_CONFUSIONS.items(), (0.6, _ALIKE_LETTERS)]:
        for group in groups.split(","):
            block = np.ix_(numbered(group), numbered(group))
            costs[block] = np.minimum(costs[block], cost)
    costs[:FIRST_LETTER, _GAP] = 0.8
    costs[numbered(_FAINT), _GAP] = 0.55
    costs[numbered("a e i o u y h"), _GAP] = 0.7
    costs[_GAP] = costs[:, _GAP]
    np.fill_diagonal(costs, 0)
    return costs


def _alike() -> np.ndarray:
    """For each pair of phones, 1 if they share a group."""
    alike = np.zeros((len(PHONES), len(PHONES)))
    for group in [*_GROUPS.split(","), *(f"AH {vowel}" for vowel in _VOWELS)]:
        alike[np.ix_(numbered(group), numbered(group))] = 1
    return alike


COSTS, ALIKE = _costs(), _alike()
SOUND_OF_LETTER = np.array(numbered(_LETTER_SOUNDS), np.uint8)
HISSES = np.isin(range(len(PHONES)), numbered("S Z SH ZH CH JH"))


@inner
def distance(first: np.ndarray, second: np.ndarray, most: float, rows: np.ndarray) -> Any:
    """The weighted edit distance, or infinity as soon as that is sure to exceed `most`.

    `rows` is float32 [2, LONGEST], to work in.
    """
    costs, gaps, left = rows[0], rows[1], np.float32(0)
    for at in range(np.uint64(len(second))):
        gap = gaps[at] = _gap_cost(second, np.int64(at))
        left = costs[at] = left + gap
    edge = np.float32(0)
    for place in range(len(first)):
        swaps, gap, diagonal = COSTS[first[place]], _gap_cost(first, place), edge
        left = least = edge = edge + gap
        for at in range(np.uint64(len(second))):
            above = costs[at]
            left = costs[at] = min(left + gaps[at], min(above + gap, diagonal + swaps[second[at]]))
            least, diagonal = min(least, left), above
        if least > most:
            return np.inf
    return left


@inner
def _gap_cost(symbols: np.ndarray, at: int | np.int64) -> np.float32:
    symbol = symbols[at]
    return np.float32(_DOUBLING) if at and symbols[at - 1] == symbol else COSTS[_GAP, symbol]

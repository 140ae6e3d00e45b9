"""An index of a list's forms by how they sound.

Each has a 16-bit lane in which the longest common subsequence with a stretch of text is counted
bit-parallel (Hyyrö, 2004). Lanes are sorted by length, so one phone updates them in one loop.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import split_keys
from rescorer.kernels.compiled import inner
from rescorer.sounds.phones import ALIKE, LONGEST
from rescorer.sounds.pronouncing import Pronounced, pronounce
from rescorer.tokens import Sentences

LANE = 16  # only the first phones are indexed
_BLOCK = 64  # lanes are worked on in whole blocks, which leaves vector loops no remainder
SAYING = np.dtype(
    [("start", "i4"), ("stop", "i4"), ("form", "i4"), ("number", "i4"), ("given", "i4")]
)


class NearIndex(NamedTuple):
    """A saying is a way to say a form: as it is written, letter by letter, or as the user gave."""

    sayings: np.ndarray  # SAYING, the shortest first; `start` and `stop` count in `keys`
    keys: np.ndarray
    said: Pronounced
    masks: np.ndarray  # uint16 [phones, lanes]: the places where the saying has a like phone
    lengths: np.ndarray  # int16, by lane: in phones, but at most LANE
    first_of_length: np.ndarray

    @classmethod
    def of(
        cls,
        forms: Sentences,
        normal: Sequence[str],
        others: Sequence[tuple[str, int, bool]],
        wanted: np.ndarray,
        english: bool,
    ) -> "NearIndex":
        texts = [*normal, *(text for text, _, _ in others)]
        keys, bounds = sentences_of(texts) if others else forms
        said = pronounce(" ".join(texts).split(), english)
        sayings = np.zeros(len(texts), SAYING)
        sayings["start"], sayings["stop"] = bounds[:-1], bounds[1:]
        sayings["number"] = sayings["form"] = np.arange(len(texts))
        if others:
            extra = sayings[len(normal) :]
            _, extra["form"], extra["given"] = zip(*others, strict=True)
        lengths, letters = (np.diff(said.words[name][bounds]) for name in ("phone", "letter"))
        usable = wanted[sayings["form"]] & (lengths > 1) & (np.maximum(lengths, letters) <= LONGEST)
        order = np.flatnonzero(usable)[np.argsort(lengths[usable], kind="stable")]
        sayings, lengths = sayings[order], lengths[order]
        first_of_length = np.searchsorted(lengths, np.arange(2 * LONGEST + 2))
        indexed = np.zeros(-(-len(lengths) // _BLOCK) * _BLOCK, np.int16)
        indexed[: len(lengths)] = np.minimum(lengths, LANE)
        masks = _masks(said.phones, said.words["phone"][sayings["start"]], indexed)
        return cls(sayings, keys, said, masks, indexed, first_of_length)


def sentences_of(normal: Sequence[str]) -> Sentences:
    """The keys of texts that are normalised already, with one for each word."""
    return Sentences(*split_keys("\n".join(normal).encode(errors="replace"), len(normal)))


def _masks(phones: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each place has one phone, so adding its bits up is the same as joining them."""
    lane, place = (np.arange(LANE) < lengths[:, None]).nonzero()
    cell = phones[starts[lane] + place] * np.int64(len(lengths)) + lane
    exact = np.bincount(cell, 1 << place, len(ALIKE) * len(lengths)).reshape(len(ALIKE), -1)
    return (ALIKE @ exact).astype(np.uint16)


@inner
def whole_blocks(begin: int, end: int) -> tuple[int, int]:
    """The least range of whole blocks that holds these lanes."""
    return begin & -_BLOCK, (end + _BLOCK - 1) & -_BLOCK


@inner
def shortest_near(phones: int) -> int:
    """The fewest phones of a saying that a stretch of this many, or more, may stand for."""
    return (2 * phones - 1) // 3


@inner
def lengths_near(phones: int, handicap: int) -> tuple[int, int]:
    """The fewest and the most phones of a saying that is worth a look from `mark_near`."""
    shortest, longest = shortest_near(phones), phones + phones // 2 + 1
    heard = min(phones, LANE)  # a difference in length is that many phones unmatched
    shortest = max(shortest, min((9 * heard + handicap + 22) // 23, heard))
    most = max((23 * heard - handicap) // 9, heard)
    return shortest, min(longest, most) if most < LANE else longest


@inner
def hear(lanes: np.ndarray, masks: np.ndarray, begin: int, is_first: bool) -> None:
    """One more phone, given its row of masks, in the lanes from `begin`. A match clears a bit."""
    fresh = np.uint16(0xFFFF * is_first)
    for at in range(np.uint64(begin & -_BLOCK), np.uint64(len(lanes))):
        bits = np.uint16(lanes[at] | fresh)
        matched = np.uint16(bits & masks[at])
        lanes[at] = np.uint16(bits + matched) | np.uint16(bits - matched)


@inner
def mark_near(
    lanes: np.ndarray,
    lengths: np.ndarray,
    heard: int,
    handicap: int,
    flags: np.ndarray,
    begin: int,
    end: int,
) -> None:
    """Flag the lanes that leave at most 7 in 16 of both sides' phones unmatched, less `handicap`
    sixteenths of a phone."""
    short = np.int16
    for at in range(np.uint64(begin), np.uint64(end)):
        ones = lanes[at]
        ones = np.uint16(ones - (np.uint16(ones >> 1) & 0x5555))
        ones = np.uint16((ones & 0x3333) + (np.uint16(ones >> 2) & 0x3333))
        ones = np.uint16(np.uint16(ones + (ones >> 4)) & 0x0F0F)
        matched = short(LANE - (np.uint16(ones + (ones >> 8)) & 0x1F))
        both = short(lengths[at] + short(heard))
        unmatched = short(short(both - 2 * matched) * 16)
        flags[at] = (unmatched == 0) | (unmatched <= short(short(7 * both) - short(handicap)))

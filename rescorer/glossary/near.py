"""An index of a list's forms by how they sound.

Each has a 16-bit lane in which the longest common subsequence with a stretch of text is counted
bit-parallel (Hyyrö, 2004). Lanes are sorted by length, so one phone updates them in one loop.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import split_keys
from rescorer.kernels.compiled import inner, kernel
from rescorer.sounds.phones import ALIKE, LONGEST
from rescorer.sounds.pronouncing import Pronounced, pronounce
from rescorer.tokens import Sentences

LANE = 16  # only the first phones are indexed
SAYING = np.dtype(
    [("start", "i4"), ("stop", "i4"), ("form", "i4"), ("number", "i4"), ("given", "i4")]
)


class NearIndex(NamedTuple):
    """A saying is a way to say a form: as it is written, letter by letter, or as the user gave."""

    sayings: np.ndarray  # SAYING, the shortest first; `start` and `stop` count in `keys`
    keys: np.ndarray
    said: Pronounced
    masks: np.ndarray  # uint16 [phones, sayings]: the places where the saying has a like phone
    lengths: np.ndarray  # int16, in phones, but at most LANE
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
        masks = _masks(said.phones, said.words["phone"][sayings["start"]], lengths)
        first_of_length = np.searchsorted(lengths, np.arange(2 * LONGEST + 2))
        return cls(
            sayings, keys, said, masks, lengths.clip(0, LANE).astype(np.int16), first_of_length
        )


def sentences_of(normal: Sequence[str]) -> Sentences:
    """The keys of texts that are normalised already, with one for each word."""
    return Sentences(*split_keys("\n".join(normal).encode(errors="replace"), len(normal)))


@kernel
def _masks(phones: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    masks = np.zeros((len(ALIKE), len(starts)), np.uint16)
    for lane in range(len(starts)):
        for place in range(min(lengths[lane], LANE)):
            alike = ALIKE[phones[starts[lane] + place]]
            for phone in range(len(ALIKE)):
                if alike >> phone & 1:
                    masks[phone, lane] |= 1 << place
    return masks


@inner
def hear(lanes: np.ndarray, masks: np.ndarray) -> None:
    """One more phone, given its row of masks. Lanes start as all ones, and a match clears a bit."""
    for at in range(np.uint64(len(lanes))):
        matched = np.uint16(lanes[at] & masks[at])
        lanes[at] = np.uint16(lanes[at] + matched) | np.uint16(lanes[at] - matched)


@inner
def mark_near(
    lanes: np.ndarray, lengths: np.ndarray, heard: int, handicap: int, marks: np.ndarray
) -> None:
    """Mark the lanes that leave at most 7 in 16 of both sides' phones unmatched, less `handicap`
    sixteenths of a phone."""
    short = np.int16
    for at in range(np.uint64(len(lanes))):
        ones = np.uint16(lanes[at] - (np.uint16(lanes[at] >> 1) & 0x5555))
        ones = np.uint16((ones & 0x3333) + (np.uint16(ones >> 2) & 0x3333))
        ones = np.uint16(np.uint16(ones + (ones >> 4)) & 0x0F0F)
        matched = short(LANE - (np.uint16(ones + (ones >> 8)) & 0x1F))
        both = short(lengths[at] + short(heard))
        unmatched = short(short(both - 2 * matched) * 16)
        marks[at] = unmatched <= max(short(short(7 * both) - short(handicap)), short(0))


@inner
def marked(marks: np.ndarray, lanes: np.ndarray) -> int:
    """List the lanes whose byte is set in `marks`, for as long as eight more would fit."""
    count = 0
    for eight in range(np.uint64(len(marks))):
        if marks[eight] and count + 8 <= len(lanes):
            for byte in range(8):
                lanes[count] = 8 * np.int64(eight) + byte
                count += marks[eight] >> 8 * byte & 1
    return count

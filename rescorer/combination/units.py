"""Transcripts as units that can vote: words as they are spoken, whichever way they were written.

A piece is the fewest normalised words that are said as a whole: `we're`, `$25 million`, `i b m`.
"""

import re
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from math import nan
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.text.number_words import rules_for
from rescorer.text.remembered import remembered
from rescorer.text.spoken import spoken_forms
from rescorer.tokens import Sentences

NOTHING, FILLER, WORD, SPELLED, NUMBER, DIGITS = range(6)  # DIGITS is a number that was written so
NO_WORD = 0  # in place of a key
UNIT = np.dtype(
    [
        ("key", "i8"),
        ("sound", "u8"),
        ("words", "i4"),  # of its piece, if it is the piece's first unit; else 0
        ("letters", "i2"),
        ("kind", "i2"),
        # The rest are filled in by facts.py.
        ("start", "f8"),
        ("end", "f8"),
        ("confidence", "f8"),
        ("logprob", "f8"),
        ("unigram", "f8"),
    ]
)
_NO_FACTS = nan, nan, nan, -7.0, -7.0  # with no LM, each word passes for a middling one
_pack_unit = struct.Struct("=qQihh5d").pack
_NO_UNIT = _pack_unit(NO_WORD, 0, 0, 0, NOTHING, *_NO_FACTS)

_SCALES = "hundred|thousand|million|billion|trillion"
_TEN_TO_NINETY = (
    "ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_COUNTS = f"zero|one|two|three|four|five|six|seven|eight|nine|{_TEN_TO_NINETY}"
_NUMBER_WORD = re.compile(f"{_COUNTS}|{_SCALES}|point")
_FILLERS = frozenset(("uh", "um", "er", "erm", "hmm", "mm", "mhm", "mmm"))
# Of the ways to say or spell one thing, the one that votes.
_SAME = [
    (re.compile(rf"\b(?:{written})\b"), said)
    for written, said in (
        (f"a (?={_SCALES})", "one "),
        (f"({_SCALES}) and", r"\1"),
        (f"two thousand (?={_TEN_TO_NINETY})", "twenty "),
        (r"(it|that|there|here|what|who|where|how|he|she)'s", r"\1 is"),
        (r"can't", "can not"),
        (r"won't", "will not"),
        (r"(\w+)n't", r"\1 not"),
        (r"(\w+)'re", r"\1 are"),
        (r"(\w+)'ve", r"\1 have"),
        (r"(\w+)'ll", r"\1 will"),
        (r"(i|you|we|they|he|she|it|that)'d", r"\1 would"),
    )
]
_SPELLINGS = {
    "ok": "okay",
    "cannot": "can not",
    "alright": "all right",
    "i'm": "i am",
    "let's": "let us",
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "got to",
    "kinda": "kind of",
    "'cause": "because",
    "mr": "mister",
    "mrs": "missus",
    "dr": "doctor",
}
# Each word has a class, and some runs of classes make one piece.
_CLASS = re.compile(
    rf"(?P<s>{_SCALES})|(?P<t>two)|(?P<n>(?:{_COUNTS})(?:-\w+)?)|(?P<d>[$€£][\d.]+)"
    r"|(?P<a>a)|(?P<i>i)|(?P<c>and)|(?P<l>[a-z])|(?P<w>.*)"
)
_PIECE = re.compile(r"tsc?n|[ad]?sc(?=[nt])|[ad]s|[ai]?l[ail]*l|[ai]l[ai]?|l[ai]")
_INITIALS = re.compile(r"[a-z](?:[ .][a-z])+")
_SOUNDS = str.maketrans("bdgkqzvyeiou", "ptcccsfaaaaa")


class Units(NamedTuple):
    """Row i holds units `bounds[i]:bounds[i + 1]`. A last unit is NOTHING, for GAP to index."""

    table: np.ndarray  # of UNIT
    keys: np.ndarray  # a copy of the table's, but for the last
    bounds: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, bounds: np.ndarray) -> "Units":
        return cls(table, table["key"][:-1].copy(), bounds)

    @property
    def sentences(self) -> Sentences:
        return Sentences(self.keys, self.bounds)


def units_of(texts: Sequence[str], language: str | None = None) -> Units:
    """`texts` are normalised. With no language, they are taken for English."""
    rules = rules_for(language) if language else "en"
    pack = _packer(rules)
    distinct = list(dict.fromkeys(texts))
    pieces = _english_pieces(distinct) if rules == "en" else map(str.split, distinct)
    of_text = {text: b"".join(map(pack, row)) for text, row in zip(distinct, pieces, strict=True)}
    packed = [of_text[text] for text in texts]
    bounds = np.array([0, *accumulate([len(row) // UNIT.itemsize for row in packed])])
    return Units.of(np.frombuffer(bytearray().join([*packed, _NO_UNIT]), UNIT), bounds)


def _english_pieces(texts: Sequence[str]) -> Iterator[list[str]]:
    """Letters vote one by one, unless some text has them as a word."""
    all_words: set[str] = set()
    for words in map(str.split, texts):
        pieces: list[str] = []
        done = 0
        for run in _PIECE.finditer("".join(map(_class_of, words))):
            own = words[run.start() : run.end()]
            if "l" in run[0]:
                all_words = all_words or set(" ".join(texts).replace(".", "").split())
                if "".join(own) not in all_words:
                    continue
            pieces += [*words[done : run.start()], " ".join(own)]
            done = run.end()
        yield pieces + words[done:] if done else words


@remembered
def _class_of(word: str) -> str:
    found = _CLASS.fullmatch(word)
    return found.lastgroup or "w" if found else "w"


@cache
def _packer(rules: str | None) -> Callable[[str], bytes]:
    return remembered(partial(_packed, rules))


def _packed(rules: str | None, piece: str) -> bytes:
    words = piece.split()
    said = " ".join(spoken_forms(words, rules)) if rules and not piece.isalpha() else piece
    said = said.replace("-", " ")
    units = (_in_plain_english(said) if rules == "en" else said.split()) or words
    packed, count = [], len(words)
    for unit, key in zip(units, keys_of(units).tolist(), strict=True):
        letters = min(len(unit), 99)
        packed.append(_pack_unit(key, _sound(unit), count, letters, _kind(unit, piece), *_NO_FACTS))
        count = 0
    return b"".join(packed)


def _in_plain_english(said: str) -> list[str]:
    if not said.isalpha():
        if _INITIALS.fullmatch(said):
            said = said[::2]
        for pattern, same in _SAME:
            said = pattern.sub(same, said)
    return [unit for word in said.split() for unit in _SPELLINGS.get(word, word).split()]


def _kind(unit: str, piece: str) -> int:
    if not piece.isalpha():
        if any(map(str.isdecimal, piece)):
            return DIGITS
        if " " in piece and _INITIALS.fullmatch(piece):
            return SPELLED
    return FILLER if unit in _FILLERS else NUMBER if _NUMBER_WORD.fullmatch(unit) else WORD


def _sound(word: str) -> int:
    """A bit for each letter and pair of letters. Words that sound alike share most of theirs."""
    bits = 0
    for letter in word:
        bits |= 1 << ord(letter) % 26
    for first, second in pairwise(word.translate(_SOUNDS)):
        bits |= 1 << 26 + zlib.crc32((first + second).encode(errors="replace")) % 38
    return bits

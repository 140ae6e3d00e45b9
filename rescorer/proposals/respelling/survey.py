"""All the pairs of one transcript and a glossary, with their evidence."""

import re
from math import ceil
from typing import NamedTuple

import numpy as np

from rescorer.glossary import Glossary
from rescorer.glossary.rarity import UNCOMMON, commonness
from rescorer.glossary.terms import Terms
from rescorer.proposals.respelling.evidence import add_evidence
from rescorer.proposals.respelling.heard import Heard
from rescorer.proposals.respelling.search import near_pairs
from rescorer.text.language_tags import claimed, primary
from rescorer.text.scripts import HAN
from rescorer.tokens import Sentences

ENGLISH, SPELLING, PINYIN = MANNERS = ("english", "spelling", "pinyin")  # each has its own judge

_LEAST_SIZE = 25  # a lone phrase is no likelier to be said than one of a short list
_LEAST_TO_TELL = 4  # words
_SHARES = (UNCOMMON, 0.35), (-14.0, 0.6)  # English has one of these shares of words so common
_BY_LANGUAGE = {"en": ENGLISH, "zh": PINYIN, "cmn": PINYIN, "zho": PINYIN}
_HAN = re.compile(f"[{HAN}]")
NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")


class Pairs(NamedTuple):
    """Those of one list."""

    terms: Terms
    pairs: np.ndarray  # PAIR


class Survey(NamedTuple):
    heard: Heard
    manner: str
    glossary: Glossary
    lists: list[Pairs]  # those that have any


def manner_of(text: str, keys: np.ndarray, language: str | None) -> str:
    """By the record's language, or else by the script and the words."""
    if tag := claimed(language):
        return _BY_LANGUAGE.get(primary(tag), SPELLING)
    if not text.isascii():
        if 2 * len(_HAN.findall(text)) >= len(keys):
            return PINYIN
        if len(NOT_LATIN.findall(text)) >= len(keys):
            return SPELLING
    if len(keys) < _LEAST_TO_TELL:
        return ENGLISH
    falling = sorted(commonness(keys).tolist(), reverse=True)
    is_english = any(falling[ceil(share * len(keys)) - 1] > least for least, share in _SHARES)
    return ENGLISH if is_english else SPELLING


def survey(text: str, keys: np.ndarray, glossary: Glossary, manner: str) -> Survey:
    english, sentence = manner == ENGLISH, Sentences(keys, np.array([0, len(keys)]))
    occurrences = [terms.exact.find(sentence) for terms in glossary.lists]
    heard, lists = Heard.of(text, keys, occurrences, english), []
    for terms, found in zip(glossary.lists, occurrences, strict=True):
        size = max(len(terms), _LEAST_SIZE)
        pairs = near_pairs(heard, terms.near(english), size)
        if len(pairs):
            add_evidence(pairs, heard, terms, found, size, english)
            lists.append(Pairs(terms, pairs))
    return Survey(heard, manner, glossary, lists)

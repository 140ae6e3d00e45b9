"""All the pairs of one transcript and a glossary, with their evidence."""

import re
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError
from rescorer.glossary import Glossary
from rescorer.glossary.near import NearIndex
from rescorer.glossary.rarity import UNCOMMON, commonness
from rescorer.glossary.terms import Origin, Terms
from rescorer.ngram.files.converted import general_english
from rescorer.proposals.respelling.evidence import About, evidence
from rescorer.proposals.respelling.heard import Heard
from rescorer.proposals.respelling.search import near_pairs
from rescorer.text.scripts import HAN
from rescorer.text.spans import Span, word_spans
from rescorer.tokens import Sentences

ENGLISH, SPELLING, PINYIN = MANNERS = ("english", "spelling", "pinyin")  # each has its own judge

_LEAST_SIZE = 25  # a lone phrase is no likelier to be said than one of a short list
_LEAST_TO_TELL = 4  # words
_SHARES = (UNCOMMON, 0.35), (-14.0, 0.6)  # English has one of these shares of words so common
_BY_LANGUAGE = {"en": ENGLISH, "eng": ENGLISH, "zh": PINYIN, "cmn": PINYIN, "zho": PINYIN}
_HAN = re.compile(f"[{HAN}]")
NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")


class Pairs(NamedTuple):
    """Those of one list."""

    terms: Terms
    near: NearIndex
    found: np.ndarray  # where its forms already stand
    pairs: np.ndarray
    evidence: np.ndarray

    @property
    def forms(self) -> np.ndarray:
        return self.near.sayings["form"][self.pairs["saying"]]


class Survey(NamedTuple):
    text: str
    spans: list[Span]
    heard: Heard
    manner: str
    lists: list[Pairs]


def manner_of(text: str, keys: np.ndarray, language: str | None) -> str:
    """By the record's language, or else by the script and the words."""
    code = (language or "und").replace("_", "-").partition("-")[0].lower()
    if code not in ("und", "mul"):
        return _BY_LANGUAGE.get(code, SPELLING)
    if not text.isascii():
        if 2 * len(_HAN.findall(text)) >= len(keys):
            return PINYIN
        if len(NOT_LATIN.findall(text)) >= len(keys):
            return SPELLING
    if len(keys) < _LEAST_TO_TELL:
        return ENGLISH
    logprobs = commonness(keys)
    is_english = any(np.count_nonzero(logprobs > x) >= share * len(keys) for x, share in _SHARES)
    return ENGLISH if is_english else SPELLING


def survey(text: str, keys: np.ndarray, glossary: Glossary, manner: str) -> Survey:
    english, spans = manner == ENGLISH, word_spans(text)
    if len(spans) != len(keys):  # the kernels check no index
        raise InputError("the text's words cannot be told apart, to respell them")
    sentence = Sentences(keys, np.array([0, len(keys)]))
    occurrences = [terms.exact.find(sentence) for terms in glossary.lists]
    heard = Heard.of(text, spans, keys, occurrences, english)
    general, lists = general_english().ngram.tables, []
    for terms, found in zip(glossary.lists, occurrences, strict=True):
        size = max(len(terms), _LEAST_SIZE)
        index = terms.near(english)
        pairs = near_pairs(heard, index, size)
        about = About(size, len(terms), terms.origin == Origin.DOCUMENT, english)
        rows = evidence(general, heard, index, terms.sentences, pairs, found, about)
        lists.append(Pairs(terms, index, found, pairs, rows))
    return Survey(text, spans, heard, manner, lists)

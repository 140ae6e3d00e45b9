"""Whisper's normalisers, whose rules are those of the `whisper-normalizer` package.

Its English rules make 70 passes over a text. Most words come out the same wherever they stand, so
here each is sent through once. Only the runs whose words act on each other, such as numbers, are
sent as runs. The result is the package's own, which tests/text/test_whisper.py checks.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

from rescorer.errors import InputError
from rescorer.text.language_tags import claimed, primary
from rescorer.text.scripts import cut

_NEUTRAL = "qxz"  # a word that no rule touches, to stand between the texts of a batch
_MOST_KEPT, _LONGEST_KEPT = 1 << 17, 40

# The kinds of word. Any may end in punctuation.
_PLAIN, _CONTRACTION, _PARTICIPLE = "s", "q", "p"  # `it's been` is read as a pair
_ACTIVE = "n"  # acts on its neighbours
_PASSIVE = "w"  # matters only beside an active word: `and`, `a`, `th`, or one that vanishes
_CLINGING = "l"  # acts on the word before, as one that begins with an apostrophe does
_OPENING = "b"  # opens a bracket, which may close anywhere later
_HOST = re.compile("[sq](?=w*+[lb])")  # the word that an apostrophe would cling to
_RUN = re.compile("(?<!w)w*+(?:n[nw]*+(?:b.*)?|b.*)")
_PASSIVE_WORDS = frozenset(("and", "a", "s", "st", "nd", "rd", "th"))
_IS_ACTIVE = re.compile(r"[\d$%]|\.\.|[^\0-\x7f]").search
_OPENS = re.compile(r"[<\[(]").search
_IS_NOISE = re.compile(r"(?:\[\w*\]|<\w*>)[.,]?").fullmatch
_MANY_MARKS = re.compile("(?:[^\\w\\s\0-\x7f]|[\uff9e\uff9f]){30}(?=[\\W\uff9e\uff9f])")
_LATIN, _LETTER = re.compile("[a-zA-Z]"), re.compile(r"[^\W\d_]")


def whisper_texts(texts: Sequence[str], language: str | None = "en") -> list[str]:
    """Each text, singly spaced, by the English normaliser or, for another language, the basic one.

    The basic one keeps vowel signs. Each Chinese, Japanese or Thai character becomes a word.
    """
    texts = list(map(_defused, texts))
    if is_english(language):
        normal = _english().normalise(texts)
    else:
        from whisper_normalizer.basic import BasicTextNormalizer

        normal = list(map(BasicTextNormalizer(preserve_marks=True), texts))
    return list(map(cut, normal))


def is_english(language: str | None) -> bool:
    return primary(language or "en") == "en"


def language_for(reference: str, tag: str | None = None) -> str:
    """The tag. Without one: English, unless most of the reference's letters are not Latin."""
    if tag := claimed(tag):
        return tag
    if reference.isascii():
        return "en"
    sample = reference[:2000]
    return "und" if 2 * len(_LATIN.findall(sample)) < len(_LETTER.findall(sample)) else "en"


def _defused(text: str) -> str:
    """The same to the package, but without what would take it quadratic time."""
    if len(text) < 1000:
        return text
    for openers, closers in (("<[", ">]"), ("(", ")")):
        end = max(map(text.rfind, closers)) + 1
        text = text[:end] + text[end:].translate(dict.fromkeys(map(ord, openers), "|"))
    text = _english().long_gap.sub("  ", text)
    # Unicode's grapheme joiner ends the run of marks that normalising must sort.
    return text if text.isascii() else _MANY_MARKS.sub("\\g<0>\u034f", text)


class _English:
    def __init__(self) -> None:
        from whisper_normalizer.english import EnglishTextNormalizer

        self._rules = rules = EnglishTextNormalizer()
        self._active = (rules.standardize_numbers.words | {"half"}) - _PASSIVE_WORDS
        pairs = (pattern.partition(" ")[2] for pattern in rules.replacers)
        self._participles = tuple(word.removesuffix(r"\b") for word in pairs if word)
        self._clings = re.compile(rf"(?:\s|{rules.ignore_patterns})*+'").match
        self.long_gap = re.compile(
            rf"\s(?:\s|{rules.ignore_patterns}(?=\s)){{64,}}+", re.IGNORECASE
        )
        self._known: dict[str, tuple[str, str]] = {}

    def normalise(self, texts: Sequence[str]) -> list[str]:
        split = [text.lower().split(" ") for text in texts]
        kinds, alone = self._looked_up(set(chain.from_iterable(split)))
        pieces = [list(map(alone.__getitem__, words)) for words in split]
        inner: list[tuple[list[str], int, str]] = []
        at_an_edge = cache(self._between)
        for words, done in zip(split, pieces, strict=True):
            for start, end in _runs("".join(map(kinds.__getitem__, words))):
                run = " ".join(words[start:end])
                done[start:end] = [""] * (end - start)
                if start and end < len(words):
                    inner.append((done, start, run))
                    continue
                done[start] = at_an_edge(run, start > 0, end < len(words))
        normal = self._each_alone(run for _, _, run in inner)
        for done, start, run in inner:
            done[start] = normal[run]
        return list(map(" ".join, pieces))

    def _looked_up(self, words: set[str]) -> tuple[dict[str, str], dict[str, str]]:
        """Each word's kind, and what becomes of it outside a run."""
        known = self._known
        found = {word: known.get(word) for word in words}
        new = [word for word, entry in found.items() if entry is None]
        normal = self._each_alone(word for word in new if not _is_special(word))
        entries = {word: entry for word, entry in found.items() if entry}
        for word in new:
            entries[word] = self._kind(word, normal.get(word, "")), normal.get(word, "")
            if len(word) <= _LONGEST_KEPT and len(known) < _MOST_KEPT:
                known[word] = entries[word]
        return (
            {word: kind for word, (kind, _) in entries.items()},
            {word: text for word, (_, text) in entries.items()},
        )

    def _kind(self, word: str, normal: str) -> str:
        if _OPENS(word) and not _IS_NOISE(word):
            return _OPENING
        if self._clings(word):
            return _CLINGING
        parts = re.findall("[a-z]+", normal)
        is_active = _IS_ACTIVE(word) or _IS_ACTIVE(normal) or not self._active.isdisjoint(parts)
        if word.startswith(self._participles):
            return _CLINGING if is_active or "'" in word else _PARTICIPLE
        if is_active or not parts or not _PASSIVE_WORDS.isdisjoint(parts):
            return _ACTIVE if is_active or "'" in word else _PASSIVE
        return _CONTRACTION if "'" in word else _PLAIN

    def _each_alone(self, texts: Iterable[str]) -> dict[str, str]:
        """What becomes of each between two neutral words. One call does all of them."""
        distinct = list(set(texts))
        if not distinct:
            return {}
        normal = self._by_rules(f" {_NEUTRAL} ".join(["", *distinct, ""])).split(_NEUTRAL)[1:-1]
        if len(normal) != len(distinct):  # a text held the neutral word itself
            normal = [self._between(text, True, True) for text in distinct]
        return dict(zip(distinct, map(str.strip, normal), strict=True))

    def _between(self, text: str, after_a_word: bool, before_a_word: bool) -> str:
        before, after = f"{_NEUTRAL} " * after_a_word, f" {_NEUTRAL}" * before_a_word
        normal = self._by_rules(before + text + after)
        return normal.removeprefix(before.strip()).removesuffix(after.strip())

    def _by_rules(self, text: str) -> str:
        try:
            return str(self._rules(text))
        except (AssertionError, ValueError):
            raise InputError("Whisper's normaliser cannot read a number this long") from None


def _is_special(word: str) -> bool:
    return bool(_IS_ACTIVE(word) or (_OPENS(word) and not _IS_NOISE(word)))


def _runs(kinds: str) -> list[tuple[int, int]]:
    """The starts and ends of the runs of words that must be normalised together."""
    kinds = kinds.replace(_CONTRACTION + _PARTICIPLE, 2 * _ACTIVE).replace(_PARTICIPLE, _PASSIVE)
    if _CLINGING in kinds or _OPENING in kinds:
        kinds = _HOST.sub(_ACTIVE, kinds).replace(_CLINGING, _ACTIVE)
    return [run.span() for run in _RUN.finditer(kinds)] if "n" in kinds or "b" in kinds else []


_english = cache(_English)

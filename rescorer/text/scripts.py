"""Chinese, Japanese and Thai, which are written without spaces. Each character counts as a word."""

import re
from collections.abc import Iterable

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA = "\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
THAI = "\u0e01-\u0e3a\u0e40-\u0e4e"
UNSPACED = HAN + KANA + THAI + "\u3105-\u312f"  # the last are Bopomofo

# A character with the marks written on it. NFKC spells the Thai vowel "am" as a mark and a letter.
_AM = "\u0e4d\u0e32"
CHARACTER = f"{_AM}|[{UNSPACED}](?:(?!{_AM})[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u3099\u309a])*+"

_CHARACTER = re.compile(CHARACTER)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_KANA, _THAI = re.compile(f"[{KANA}]"), re.compile(f"[{THAI}]")
_BETWEEN = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_LONGEST_WORD, _LONGEST_THAI_WORD = 2.5, 7  # on average in a text, in code points
_ADDED_SPACE = re.compile(f" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")


def has_unspaced(text: str) -> bool:
    return not text.isascii() and _UNSPACED.search(text) is not None


def cut(text: str) -> str:
    """Singly spaced, with each character of these scripts apart."""
    return " ".join((_CHARACTER.sub(r" \g<0> ", text) if has_unspaced(text) else text).split())


def is_cut(text: str) -> bool:
    """Whether its writer has put spaces between the words of these scripts."""
    if text.isascii() or not (spaces := len(_BETWEEN.findall(text))):
        return False
    most = _LONGEST_THAI_WORD if _THAI.search(text) else _LONGEST_WORD
    return len(_UNSPACED.findall(text)) <= most * (spaces + 1)


def unspaced_language(text: str) -> str:
    """The language of a text that `has_unspaced`."""
    return "ja" if _KANA.search(text) else "th" if _THAI.search(text) else "zh"


def join_words(words: Iterable[str]) -> str:
    """With a space between two words, unless either is of a script that has none."""
    text = " ".join(words)
    return text if text.isascii() else _ADDED_SPACE.sub("", text)

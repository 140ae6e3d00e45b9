"""The one spelling under which words are scored and compared."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

UNKNOWN_WORD = "<unk>"

_UNKNOWN_MARK = re.compile(r"[<\[]unk[>\]]")
_BRACKETED = re.compile(r"\[[^\[\]\n]*\]|<(?!unk>)[^<>\n]*>")
_NOISE_WORD = re.compile(r"\+\+\w+\+\+|!(sil|null|sent_start|sent_end|enter|exit)|%hesitation|#0")
_VARIANT_SUFFIX = re.compile(r"\(\d+\)$")
_WORD = re.compile(r"'?[^\s'._:&-]+(?:['._:&-]+[^\s'._:&-]+)*'?")
_LOOK_ALIKES = str.maketrans("’‘ʼ`‐‑", "''''--", "\u00ad\u200b\ufeff")
_PLAIN_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789 \n"


def normalise(text: str) -> str:
    """Lower case and Unicode NFKC, without punctuation or noise marks, singly spaced.

    Apostrophes stay, and so does punctuation inside a word: `'cause`, `mm-hmm`, `7:30`.
    """
    text = text.lower()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).lower().translate(_LOOK_ALIKES)
    if "<" in text or "[" in text:
        text = _BRACKETED.sub(" ", _UNKNOWN_MARK.sub(f" {UNKNOWN_WORD} ", text))
    return " ".join(filter(None, map(_normalise_word, text.split())))


def normalise_lines(texts: Sequence[str]) -> bytes:
    """UTF-8 of the normalised texts, one to a line. Runs of spaces may remain."""
    lines = "\n".join(texts).encode(errors="replace").lower()
    marks = lines.translate(None, _PLAIN_BYTES)
    # Most decoders write plain words, which are already in normal form once in lower case.
    if lines.count(b"\n") == len(texts) - 1 and (not marks or _only_contractions(lines, marks)):
        return lines
    return "\n".join(map(normalise, texts)).encode(errors="replace")


def _only_contractions(lines: bytes, marks: bytes) -> bool:
    return not marks.strip(b"'") and not _LOOSE_APOSTROPHE.search(lines)


_LOOSE_APOSTROPHE = re.compile(rb"'(?<![a-z0-9]')")


@lru_cache(maxsize=1 << 17)
def _normalise_word(word: str) -> str:
    if word.isalnum() or word == UNKNOWN_WORD:
        return word
    if _NOISE_WORD.fullmatch(word):
        return ""
    spaced = "".join(
        letter
        if letter in "'._:&-\u200c\u200d" or unicodedata.category(letter)[0] in "LMN"
        else " "
        for letter in _VARIANT_SUFFIX.sub("", word)
    )
    return " ".join(
        piece[1:-1] if piece[0] == piece[-1] == "'" else piece for piece in _WORD.findall(spaced)
    )

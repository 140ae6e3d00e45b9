"""The one spelling under which words are scored and compared."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from rescorer.text.plain import is_plain

UNKNOWN_WORD = "<unk>"

_UNKNOWN_MARK = re.compile(r"[<\[]unk[>\]]")
_BRACKETED = re.compile(r"\[[^\[\]\n]*\]|<(?!unk>)[^<>\n]*>")
_NOISE_WORD = re.compile(r"\+\+\w+\+\+|!(sil|null|sent_start|sent_end|enter|exit)|%hesitation|#0")
_VARIANT_SUFFIX = re.compile(r"\(\d+\)$")
_WORD = re.compile(r"'?[^\s'._:&-]+(?:['._:&-]+[^\s'._:&-]+)*'?")
_LOOK_ALIKES = str.maketrans("’‘‚ʼ`‐‑", "'''''--", "\u00ad\u200b\ufeff")
_TURKIC_WORD = re.compile(r"(?<!\S)(?=\S*[İıĞğ])\S+")
_TURKIC_LOWER_CASE = str.maketrans("İI", "iı")
_IRREGULAR = re.compile(f"[İıĞğ\u0307{''.join(map(chr, _LOOK_ALIKES))}]")
_PAUSES = bytes.maketrans(b',?;"', b"    ")
# Chinese, Japanese or Thai, for longer than any word.
_UNSEGMENTED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{7}|[\u0e00-\u0e7f]{25}")


def normalise(text: str) -> str:
    """Lower case and Unicode NFKC, without punctuation or noise marks, singly spaced.

    Apostrophes stay, and so does punctuation inside a word: `'cause`, `mm-hmm`, `7:30`.
    """
    if not text.isascii():
        text = _in_standard_letters(text)
    text = text.lower()
    if text.replace(" ", "").isalnum():
        return " ".join(text.split())
    if "<" in text or "[" in text:
        text = _BRACKETED.sub(" ", _UNKNOWN_MARK.sub(f" {UNKNOWN_WORD} ", text))
    return " ".join(filter(None, map(_normalise_word, text.split())))


def _in_standard_letters(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("´", "'"))
    if not _IRREGULAR.search(text):
        return text
    text = _TURKIC_WORD.sub(lambda word: word[0].translate(_TURKIC_LOWER_CASE), text)
    return text.translate(_LOOK_ALIKES).replace("i\u0307", "i")  # as other programs lower İ


def segmentation_warnings(texts: Iterable[str]) -> list[str]:
    """One, if the first texts are in a script without spaces and have not been cut into words."""
    sample = list(islice(texts, 100))
    if 4 * sum(bool(_UNSEGMENTED.search(text)) for text in sample) <= len(sample):
        return []
    return ["the text is not cut into words, so a whole phrase counts as one; put in spaces"]


def normalise_lines(texts: Sequence[str]) -> bytes:
    """UTF-8 of the normalised texts, one to a line. Runs of spaces may remain."""
    lines = join_lines(texts)
    is_whole = lines.count(b"\n") == len(texts) - 1
    if is_whole and (is_plain(lines) or is_plain(lines := unpunctuated(lines))):
        return lines.lower()
    return join_lines(map(normalise, texts))


def join_lines(texts: Iterable[str]) -> bytes:
    return "\n".join(texts).encode("utf-8", "replace")


def unpunctuated(lines: bytes) -> bytes:
    """With spaces for the commonest marks. If that leaves the lines plain, it is all they need."""
    spaced = lines.translate(_PAUSES) + b" "
    for mark in (b".", b"!"):
        spaced = spaced.replace(mark + b" ", b"  ").replace(mark + b"\n", b" \n")
    return spaced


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
        for letter in _VARIANT_SUFFIX.sub("", word).replace("...", " ")
    )
    return " ".join(
        piece[1:-1] if piece[0] == piece[-1] == "'" else piece for piece in _WORD.findall(spaced)
    )

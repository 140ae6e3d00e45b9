"""Words of any script in the letters a to z. Chinese comes out as pinyin, without tones."""

import re
from collections.abc import Sequence

from rescorer.text.remembered import remembered
from rescorer.text.spoken import spoken_forms

_PLAIN = re.compile("[a-z' ]*")
_NO_LETTER = re.compile("[^a-z']+")
_DIGIT = re.compile(r"\d")
_SIGNS = str.maketrans({"+": " plus", "#": " sharp", "&": " and "})


def in_latin_letters(words: Sequence[str]) -> bytes:
    """Normalised words, with a space after each and hyphens between the pieces of one."""
    line = " ".join(words)
    if not _PLAIN.fullmatch(line):
        line = " ".join(map(_latin, words))
    return f"{line} ".encode() if words else b""


@remembered
def _latin(word: str) -> str:
    if _DIGIT.search(word):
        word = spoken_forms([word])[0]
    if not word.isascii():
        from anyascii import anyascii

        word = anyascii(word).lower()
    return _NO_LETTER.sub("-", word.translate(_SIGNS)) or "-"

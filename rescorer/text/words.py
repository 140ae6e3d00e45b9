"""What a word is: the rules for a stretch of text between two spaces."""

import re
import unicodedata

from rescorer.text.letters import fold
from rescorer.text.scripts import CHARACTER, UNSPACED

UNKNOWN_WORD = "<unk>"
CURRENCIES = "$¢-¥\u058f\u060b\u09f3\u0e3f\u17db\u20a0-\u20c0"

SIGNS = "+=<>×÷±−≤≥≠≈√∞%‰°§&@#^"
_MARKS = f"{SIGNS}{CURRENCIES}'._:,/·*~–\\-"
_LETTER = f"[^ {_MARKS}{UNSPACED}]"  # or digit, or combining mark, once all else is blanked
_AFTER_GAP = f"(?<![^ =<>:,/{UNSPACED}])"
_NUMBER_OPENING = rf"(?:{_AFTER_GAP}[-+±])?(?:[{CURRENCIES}]-?)?(?:(?<!{_LETTER})(?<!%)\.)?(?=\d)"
_JOINER = r"['._:&-]++|(?<=\d)[,/^](?=\d)|(?<=l)·(?=l)"
_ENDING = (
    rf"(?<=\d)(?:[%‰]|°(?:[cf](?!{_LETTER}))?|[{CURRENCIES}](?!\d))"
    rf"|(?:\+\+|[+#](?![{CURRENCIES}]|{_LETTER}))(?:'s)?|'"
)
_WORD = re.compile(
    f"{UNKNOWN_WORD}|{CHARACTER}"
    f"|(?:['#]|{_NUMBER_OPENING})?(?![\u200c\u200d]){_LETTER}++"
    f"(?:(?:{_JOINER}){_LETTER}++)*+(?:{_ENDING})?"
    rf"|(?!%[a-z])[{SIGNS}{CURRENCIES}]|~(?=\d)|(?<![^ \d])\*(?![^ .,\d])"
)
_NOISE_WORD = re.compile(r"\++[a-z_]+\++|!(sil|null|sent_start|sent_end|enter|exit)|%hesitation|#0")
# Dashes, dots, arrows, any other sign written twice, and a lexicon's number for a pronunciation.
_UNSPOKEN = re.compile(
    r"(?<![-=])[-=]++>|<-(?!\d)|--++|\.\.++|([<>@#*$%&^])\1++|(?<![a-z])\+\++|(?<=[^\W\d]|['.])\(\d++\)$"
)
_DASH = re.compile(rf"[−–](?=[\d.{CURRENCIES}])")
_RESPELLED = (("[unk]", UNKNOWN_WORD), ("!=", " ≠"), ("==", " ="))
_COMMAS = re.compile(r"(?<![\d.])\d++(?:,\d++)++")
_THOUSANDS = re.compile(r"(?!0)(?:\d{1,3}(?:,\d{3})++|\d\d?(?:,\d\d)+,\d{3})")  # or India's lakhs
_DROPPED = "\0"  # holds the place of a thousands separator
_IS_MARK = re.compile(f"[{_MARKS}\u200c\u200d]").match


class _Blanks(dict[int, int]):
    """For `str.translate`: a space for each character that can be no part of a word."""

    def __missing__(self, point: int) -> int:
        letter = chr(point)
        kept = point if unicodedata.category(letter)[0] in "LMN" or _IS_MARK(letter) else 32
        if point < 0x10000:
            self[point] = kept
        return kept


_BLANKS = _Blanks()


def words_in(stretch: str) -> list[str]:
    return [_spelling(word) for word in _WORD.findall(_prepared(stretch))]


def placed_words_in(stretch: str) -> list[tuple[str, int, int]]:
    """The same words, each with its start and end in `fold(stretch)`."""
    return [(_spelling(word[0]), *word.span()) for word in _WORD.finditer(_prepared(stretch))]


def _prepared(stretch: str) -> str:
    """Folded, and then with each character that is not spoken blanked in its place."""
    text = fold(stretch)
    if text.isalnum():
        return text
    if _NOISE_WORD.fullmatch(text):
        return ""
    for written, meant in _RESPELLED:
        text = text.replace(written, meant)
    text = _UNSPOKEN.sub(lambda found: " " * len(found[0]), text)
    return _COMMAS.sub(_settle_commas, _DASH.sub("-", text).translate(_BLANKS))


def _settle_commas(number: re.Match[str]) -> str:
    """They part thousands, or one is a decimal comma, or they part a list."""
    if _THOUSANDS.fullmatch(number[0]):
        return number[0].replace(",", _DROPPED)
    return number[0] if number[0].count(",") == 1 else number[0].replace(",", " ")


def _spelling(word: str) -> str:
    return (word[1:-1] if word[0] == word[-1] == "'" else word).replace(_DROPPED, "")

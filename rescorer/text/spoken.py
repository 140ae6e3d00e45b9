"""Numbers, sums, ordinals, years, times and signs as they are said.

A sign that has no name in sign_names.py stays as a word.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from rescorer.text.normalisation import normalise
from rescorer.text.number_words import NumberWords, rules_for
from rescorer.text.remembered import remembered
from rescorer.text.sign_names import CURRENCY_NAMES, SIGN_NAMES
from rescorer.text.words import CURRENCIES

_LONGEST_WORD = 40  # A longer one stays as it is written.
_TENS = "twen|thir|for|fif|six|seven|eigh|nine"
_SIGNS = "".join(sign for sign in SIGN_NAMES["en"] if len(sign) == 1)
# Finds, in written or normalised text, all that may be said otherwise than it is written.
MAY_BE_SAID = re.compile(rf"[\d{re.escape(_SIGNS)}{CURRENCIES}]|-(?<=[tT][yY]-)")
_NUMBER_WORDS = re.compile(rf"((?:{_TENS})ty)-(?=one|two|th[ri]|fou|fi[vfr]|six|se[vc]|eig|nin)")
_SUM = re.compile(rf"(-?)([{CURRENCIES}]?)(-?)(\d*[.,]?\d+)(k|m|mn|b|bn)?([{CURRENCIES}]?)")
_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}
_SCALE_WORDS = frozenset(
    ("hundred", "thousand", "million", "billion", "trillion", "万", "亿", "億")
)
_PART = re.compile(
    r"(?P<hour>[01]?\d|2[0-4])(?::|\.(?=\d\d[ap]\.?m))(?P<minute>[0-5]\d)(?![\d:])"
    r"|(?P<ordinal>\d+)(?:st|nd|rd|th)(?![a-z])"
    r"|(?P<decade>\d*0)'?s(?![a-z])"
    r"|(?P<fraction>1/[2-9]|2/3|3/4|[357]/8)(?![\d/])"
    r"|(?P<grouped>[1-9]\d{0,2}(?:\.\d{3})+)(?![\d.])"
    r"|(?P<number>(?:\d+|^\.|(?<=^[-+])\.)(?:[.,]?\d+)?)"
    r"|(?P<letters>[^\W\d_]+(?:['.][^\W\d_]+)*|'s)|(?P<sign>°[cf]|.)"
)
_YEAR = re.compile(r"(?:1[1-9]|20)\d\d")
_RANGE = re.compile(r"([1-9]\d{0,3}(?:\.\d+)?)-([1-9]\d{0,3}(?:\.\d+)?%?)")
_TELEPHONE = re.compile(r"\+?(?:\d{1,4}-)*\d{3}-\d{4}|\+\d{7,}")
_FRACTIONS = {"2": "half", "4": "quarter"}
_DECIMAL_POINT = frozenset(("en", "zh", "yue", "ja", "th", "ko", "he", "hi", "ms", "fil", "sw"))


def spoken_forms(words: Sequence[str], language: str | None = "en") -> list[str]:
    """For each normalised word, the normalised words that are said for it. Most are themselves.

    `["$1.5", "million"]` gives `["one point five", "million dollars"]`. `language` is a BCP 47
    tag; None is English. In a language without rules, each word is itself.
    """
    speaker = _speaker(rules_for(language or "en"))
    if speaker is None:
        return list(words)
    forms = list(map(speaker.say, words))
    for at in range(1, len(words)):
        if words[at] in _SCALE_WORDS and (money := speaker.sum_of(words[at - 1], True)):
            forms[at - 1], forms[at] = money[0], f"{words[at]} {money[1]}"
        elif words[at] == "年" and speaker.is_chinese and _YEAR.fullmatch(words[at - 1]):
            forms[at - 1] = speaker.numbers.by_digit(words[at - 1])
    return forms


def spoken_text(text: str, language: str | None = "en") -> str:
    """A written text, normalised and as it is said."""
    return " ".join(spoken_forms(normalise(text).split(), language))


@cache
def _speaker(rules: str | None) -> "_Speaker | None":
    return _Speaker(NumberWords(rules)) if rules else None


class _Speaker:
    def __init__(self, numbers: NumberWords) -> None:
        self.numbers, self._language, self._number = numbers, numbers.language, numbers.say
        self._is_english, self.is_chinese = self._language == "en", self._language in ("zh", "yue")
        self._signs = SIGN_NAMES.get(self._language, {})
        self._currencies = CURRENCY_NAMES.get(self._language, {})
        self.say: Callable[[str], str] = remembered(self._say)

    def _say(self, word: str) -> str:
        if len(word) > _LONGEST_WORD or not MAY_BE_SAID.search(word):
            return word
        if not any(map(str.isdecimal, word)):
            if len(word) == 1:
                return normalise(self._name(word))
            return _NUMBER_WORDS.sub(r"\1 ", word) if self._is_english else word
        if money := self.sum_of(word):
            return " ".join(money).strip()
        if _TELEPHONE.fullmatch(word):
            return normalise(self.numbers.by_digit(word))
        ends = _RANGE.fullmatch(word)
        if ends and "to" in self._signs and float(ends[1]) < float(ends[2].rstrip("%")):
            return normalise(f"{self.say(ends[1])} {self._signs['to']} {self.say(ends[2])}")
        parts = [said for part in _PART.finditer(word) for said in self._part(part)]
        if word[-1] == "%" and self.is_chinese:
            parts.insert(word[0] == "-", parts.pop())  # "of a hundred parts, five"
        return normalise(" ".join(parts)) or word

    def sum_of(self, word: str, is_scaled: bool = False) -> tuple[str, str] | None:
        """The amount and the unit, with any cents. `is_scaled`: "million" or the like follows."""
        found = _SUM.fullmatch(word) if len(word) <= _LONGEST_WORD else None
        if not found or not (sign := found[2] or found[6]):
            return None
        amount, scale = found[4], _SCALES.get(found[5] or "", "")
        one, many, cent, cents = self._currencies.get(sign, (sign, sign, "", ""))
        whole, _, part = amount.replace(",", ".").partition(".")
        minus = self.numbers.minus if found[1] or found[3] else ""
        change = ""
        if cent and len(part) == 2 and not (is_scaled or scale):
            amount, hundredths = whole or "0", str(int(part))
            if int(part) and not int(amount):
                amount, one, many = hundredths, cent, cents
            elif int(part):
                change = f"{self._number(hundredths)} {cent if hundredths == '1' else cents}"
        unit = one if amount == "1" and not (is_scaled or scale) else many
        return normalise(f"{minus} {self._number(amount)}"), normalise(f"{scale} {unit} {change}")

    def _part(self, part: re.Match[str]) -> Iterator[str]:
        kind, text = part.lastgroup, part[0]
        if kind == "minute":
            yield from self._time(part["hour"], part["minute"])
        elif kind == "ordinal":
            yield self._number(part["ordinal"], "ordinal")
        elif kind == "decade" and self._is_english:
            yield re.sub("y$", "ie", self._count_or_year(part["decade"])) + "s"
        elif kind == "fraction" and self._is_english:
            name = _FRACTIONS.get(text[2]) or self._number(text[2], "ordinal")
            yield f"{self._number(text[0])} {name}{'s' * (text[0] != '1')}"
        elif kind == "grouped" and (self._language not in _DECIMAL_POINT or text.count(".") > 1):
            yield self._number(text.replace(".", ""))
        elif kind in ("number", "grouped"):
            yield self._count_or_year(text)
        elif kind in ("decade", "fraction"):
            yield from (self._number(one) for one in re.findall(r"\d+", text))
        elif kind == "letters":
            yield text
        elif text == "-" and not part.start():
            yield self.numbers.minus
        elif text not in "-:/_',.":
            yield self._name(text)

    def _name(self, sign: str) -> str:
        return self._signs.get(sign) or self._currencies.get(sign, (sign, sign))[1]

    def _time(self, hour: str, minute: str) -> Iterator[str]:
        yield self._number(str(int(hour)))
        yield self._signs.get("hour", "")
        if int(minute):
            yield "oh" if self._is_english and int(minute) < 10 else ""
            yield self._number(str(int(minute)))
            yield self._signs.get("minute", "")
        elif self._is_english:
            yield "o'clock" if int(hour) <= 12 else "hundred"

    def _count_or_year(self, number: str) -> str:
        is_year = self._is_english and _YEAR.fullmatch(number)
        return self._number(number, "numbering-year" if is_year else "numbering")

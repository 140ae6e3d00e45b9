"""Marks that only their neighbours explain: noises in brackets, paired quotes, spaced numbers."""

import re

from rescorer.text.letters import APOSTROPHES

_QUOTES = f"[{APOSTROPHES}]"
# `[door slams]`, `[00:12]`, `<sil>` and `<|en|>` are noises. `[1, 2]` and `x<5 and y>3` are not.
_NOISE = re.compile(
    r"[\[［](?!unk[\]>])(?! ?[-$]?\d(?!\d?:\d\d))(?:\s*+[^\s\[\]［］]++){0,8}\s*+[\]］]"
    r"|<(?!unk[\]>])(?![-=$.]?\d++(?!x))[^\s<>]++>"
    r"|(?<![a-z0-9])<(?:[a-z_-]{2,}+ ){1,4}[a-z_-]++>"
    r"|<\w++(?: [\w-]++=\"[^\"<>]*+\")++ ?/?>",
    re.IGNORECASE,
)
_QUOTE = re.compile(rf"{_QUOTES}(?:(?<!\w.)(?P<opens>(?=\S))|(?<=\S.)(?!\w))")
_ELISION = re.compile(r"(?:cause|cos|cuz|em|till?|tis|twas|bout|n|\d\ds?)\b", re.IGNORECASE)
_MAY_BE_APOSTROPHE = re.compile("s|n", re.IGNORECASE)  # as in `dogs'` and `goin'`
_THIN_SPACE = re.compile(r"[\u00a0\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))")
_OPERATOR = re.compile(r" (?<=\d )[-/](?= \d)")
# It opens with one set of characters, which a search skips to ten times as fast.
_ANY = re.compile(
    rf"[\[［<\u00a0\u2009\u202f{APOSTROPHES}/-](?<!\w{_QUOTES})(?:(?<![-/])|(?<= .) )"
)


def settle_marks(text: str) -> str:
    """A text of the same length, whose parts between spaces can each be normalised alone."""
    if not _ANY.search(text):
        return text
    text = _NOISE.sub(lambda noise: " " * len(noise[0]), text)
    text = _OPERATOR.sub(lambda sign: " −" if sign[0] == " -" else " ÷", text)
    return _without_quotes(_THIN_SPACE.sub(",", text))


def _without_quotes(text: str) -> str:
    """A single quote goes if it has a partner. Alone, it is taken for an apostrophe."""
    pairs: dict[int, int] = {}
    opener = None
    for quote in _QUOTE.finditer(text):
        at, follows = quote.start(), text[quote.end() : quote.end() + 1]
        if quote["opens"] is not None and (opener is None or follows.isalnum() or follows in "$-"):
            opener = opener if _ELISION.match(text, quote.end()) else at
        elif opener is not None:
            pairs[opener] = at
            if not _MAY_BE_APOSTROPHE.match(text, at - 1):
                opener = None
    if not pairs:
        return text
    letters = list(text)
    for at in (*pairs, *pairs.values()):
        letters[at] = '"'
    return "".join(letters)

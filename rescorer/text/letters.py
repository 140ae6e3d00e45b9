"""One spelling for characters that are written in several ways."""

import re
import unicodedata

# Soft hyphen, zero widths, direction marks, variation selectors, trade marks, Arabic's stretching
# stroke, and the Armenian and Hebrew marks that are written inside a word.
_UNSPOKEN = [
    *map(ord, "\u00ad\u200b\u2060\ufeff\u200e\u200f\u061c™℠\u0640\u055b\u055c\u055e\u055f\u05f4"),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
    *range(0xFE00, 0xFE10),
    *range(0xE0100, 0xE01F0),
]
APOSTROPHES = "'’‘‚ʼ`´＇"
_BEFORE_NFKC = {
    **dict.fromkeys(_UNSPOKEN),
    **dict.fromkeys(map(ord, APOSTROPHES + "\u055a\u05f3"), "'"),
    **dict.fromkeys(map(ord, "‐‑\u05be"), "-"),
    **str.maketrans("\u066a\u066b\u066c", "%.,"),
    # Or one and a half would become eleven halves.
    **{point: f" {chr(point)}" for point in (0xBC, 0xBD, 0xBE, *range(0x2150, 0x215F))},
}
_EXPONENT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])")
_HEBREW_ACRONYM = re.compile('(?<=[\u05d0-\u05ea])"(?=[\u05d0-\u05ea])')
_TURKIC = re.compile("[İıĞğ]")
_TURKIC_LOWER_CASE = str.maketrans("İI", "iı")
# NFKC takes quadratic time to sort a run of combining marks, so long runs go in parts.
_LONG_RUN = re.compile("([\\W\uff9e\uff9f]{32})")
_JOINS_PREVIOUS = re.compile("[\u1160-\u11ff\uff9e\uff9f]")


def fold(written: str) -> str:
    """A text without spaces in lower case and Unicode NFKC, with plain apostrophes and hyphens."""
    if written.isascii():
        return written.lower().replace("`", "'")
    text = _EXPONENT.sub("^", _HEBREW_ACRONYM.sub("", written.translate(_BEFORE_NFKC)))
    text = "".join([unicodedata.normalize("NFKC", part) for part in _LONG_RUN.split(text)])
    if _TURKIC.search(text):
        text = text.translate(_TURKIC_LOWER_CASE)
    return text.lower().replace("i\u0307", "i").replace("\u2044", "/")  # as others lower İ


def origins(written: str) -> list[tuple[int, int]]:
    """For each character of `fold(written)`, the start and end of the written one behind it."""
    starts = [
        at
        for at, letter in enumerate(written)
        if not at or not (unicodedata.category(letter)[0] == "M" or _JOINS_PREVIOUS.match(letter))
    ]
    clusters = list(zip(starts, [*starts[1:], len(written)], strict=True))
    sizes = [len(fold(written[start:end])) for start, end in clusters]
    for pattern, change in ((_EXPONENT, 1), (_HEBREW_ACRONYM, -1)):  # these depend on neighbours
        places = {found.start() for found in pattern.finditer(written)}
        sizes = [size + change * (at in places) for at, size in zip(starts, sizes, strict=True)]
    found = [cluster for cluster, size in zip(clusters, sizes, strict=True) for _ in range(size)]
    return found + clusters[-1:] * (len(fold(written)) - len(found))

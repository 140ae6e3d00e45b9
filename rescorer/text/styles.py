"""The normalisations under which errors are counted, and noticing when texts need another."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from rescorer.errors import InputError
from rescorer.text.normalisation import normalise
from rescorer.text.whisper import is_english, language_for, whisper_texts

Style = Literal["standard", "whisper"]

_SAMPLED_PAIRS, _SAMPLED_CHARACTERS = 100, 8_000
_HABITS = (  # numerals, words for numbers, and fillers
    re.compile(r"\d[\d.,:]*"),
    re.compile(
        r" (?:two|three|five|ten|eleven|twelve|hundred|thousand|percent|four|six|seven|eight|nine"
        r"|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)t(?:y|een))\b"
    ),
    re.compile(r" (?:uh|um|hmm)\b"),
)
_FEWEST_FILLERS = 3


def check_style(name: str) -> None:
    if name not in get_args(Style):
        raise InputError(f"the normalisation {name[:40]!r} is not {' or '.join(get_args(Style))}")


def in_style(texts: Sequence[str], style: Style, language: str | None = None) -> list[str]:
    """One utterance's texts, the reference first, normalised. Its script stands in for a tag."""
    if style == "standard":
        return list(map(normalise, texts))
    return whisper_texts(texts, language_for(texts[0] if texts else "", language))


def whisper_pairs(
    references: Sequence[str], hypotheses: Sequence[str], language: str | None
) -> tuple[list[str], list[str]]:
    """Both sides of each pair by the same one of Whisper's two normalisers."""
    english = [is_english(language_for(text, language)) for text in references] * 2
    texts = [*references, *hypotheses]
    normal = {
        wanted: iter(
            whisper_texts(
                [text for text, its in zip(texts, english, strict=True) if its == wanted],
                "en" if wanted else "und",
            )
        )
        for wanted in set(english)
    }
    texts = [next(normal[its]) for its in english]
    return texts[: len(references)], texts[len(references) :]


def style_warnings(references: Sequence[str], hypotheses: Sequence[str]) -> list[str]:
    """One, if a sample shows that many errors are only a different way of writing."""
    step = 1 + len(references) // _SAMPLED_PAIRS
    said, heard = (_habits(texts[::step]) for texts in (references, hypotheses))
    differences = []
    for name, (numerals, words, fillers), other in (
        ("references", said, heard),
        ("hypotheses", heard, said),
    ):
        if numerals > 3 * other[0] and other[1] - words >= max(1, numerals // 3):
            differences.append(f"only the {name} write numbers in digits")
        if fillers >= max(_FEWEST_FILLERS, 10 * other[2]):
            differences.append(f"only the {name} keep fillers such as uh")
    if not differences:
        return []
    return [f"{', and '.join(differences)}; the normalisation `whisper` does not count such errors"]


def _habits(texts: Sequence[str]) -> list[int]:
    most = max(_SAMPLED_CHARACTERS // max(len(texts), 1), 400)
    sample = "".join(f" {text[:most]}" for text in texts).lower()
    return [len(habit.findall(sample)) for habit in _HABITS]

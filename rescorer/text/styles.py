"""The normalisations under which errors are counted, and noticing when texts need another."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from rescorer.errors import InputError
from rescorer.text.normalisation import normalise
from rescorer.text.whisper import is_english, language_for, whisper_texts

Style = Literal["standard", "whisper"]

_SAMPLED_PAIRS, _SAMPLED_CHARACTERS = 100, 8_000
_NUMERAL = re.compile(r"\d[\d.,:]*")
_NUMBER_WORD = re.compile(
    r" (?:two|three|five|ten|eleven|twelve|hundred|thousand|percent|four|six|seven|eight|nine"
    r"|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)t(?:y|een))\b"
)
_FILLERS = re.compile(r" u[hm]\b"), re.compile(r" hmm\b")  # apart, they are found sooner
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
    said, heard = (_sample(texts[::step]) for texts in (references, hypotheses))
    numerals = {sample: _count_numerals(sample) for sample in (said, heard)}
    fillers = {sample: sum(len(one.findall(sample)) for one in _FILLERS) for sample in numerals}
    differences = []
    for name, own, other in (("references", said, heard), ("hypotheses", heard, said)):
        if numerals[own] > 3 * numerals[other]:
            more_words = len(_NUMBER_WORD.findall(other)) - len(_NUMBER_WORD.findall(own))
            if more_words >= max(1, numerals[own] // 3):
                differences.append(f"only the {name} write numbers in digits")
        if fillers[own] >= max(_FEWEST_FILLERS, 10 * fillers[other]):
            differences.append(f"only the {name} keep fillers such as uh")
    if not differences:
        return []
    return [f"{', and '.join(differences)}; the normalisation `whisper` does not count such errors"]


def _sample(texts: Sequence[str]) -> str:
    most = max(_SAMPLED_CHARACTERS // max(len(texts), 1), 400)
    return " ".join(["", *(text[:most] for text in texts)]).lower()


def _count_numerals(sample: str) -> int:
    may_hold_any = not sample.isascii() or any(map(sample.__contains__, "0123456789"))
    return len(_NUMERAL.findall(sample)) if may_hold_any else 0

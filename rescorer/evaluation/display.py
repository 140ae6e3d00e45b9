"""Error counts as text for a terminal."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from rescorer.evaluation.counts import Counts
from rescorer.evaluation.terms import TermCounts
from rescorer.evaluation.wer import Aligned, WordErrors

RULES = {
    "edit-distance": "edit distance (each error costs 1)",
    "sclite": "sclite -D (substitution 4, deletion and insertion 3; alternations, optional words)",
}
NORMALISATIONS = {
    "standard": "standard (lower case, no punctuation or noise marks; spoken signs stay)",
    "whisper": "Whisper's (its English rules, or its basic ones for other languages)",
    "sclite": "sclite's (ASCII letters in lower case)",
    "none": "none",
}
ABBREVIATIONS = {"word error rate": "WER", "mixed error rate": "MER"}
MIXED = "MER is the mixed error rate: each Chinese, Japanese or Thai character counts as a word."
COUNTS_HEADER = ["WER", "errors", "words", "sub", "del", "ins", "SER"]
_LINE_WIDTH = 100


def percent(fraction: float | None) -> str:
    return "n/a" if fraction is None else f"{fraction:.2%}"


def counts_row(counts: Counts) -> list[str]:
    numbers = counts.errors, counts.words, counts.substitutions, counts.deletions, counts.insertions
    return [percent(counts.wer), *(f"{number:,}" for number in numbers), percent(counts.ser)]


def missed_rows(terms: TermCounts) -> list[list[str]]:
    rows = [[one.term, f"{one.missed:,}", f"{one.said:,}"] for one in terms.missed]
    return [["term", "missed", "said"], *rows]


def table(rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """Columns of text: the first `left` of them flush left, the rest flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            _pad(cell, width, column < left)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )


def printable(text: str) -> str:
    """Users' text must not reach the terminal as control codes."""
    return text if text.isprintable() else "".join(_escape(letter) for letter in text)


def word_error_sections(found: WordErrors) -> Iterator[str]:
    """The detail first, so that the totals end up next to the prompt."""
    yield from map(_alignment, found.alignments or [])
    if found.confusions:
        rows = [
            [one.reference or "(inserted)", one.hypothesis or "(deleted)", f"{one.count:,}"]
            for one in found.confusions
        ]
        yield table([["reference", "hypothesis", "times"], *rows], left=2)
    if found.speakers:
        rows = [[name, *counts_row(counts)] for name, counts in found.speakers.items()]
        yield table([["speaker", *COUNTS_HEADER], *rows])
    if found.terms and found.terms.missed:
        yield table(missed_rows(found.terms))
    lines = [
        f"{ABBREVIATIONS[found.measure]} {percent(found.wer)}  "
        f"{found.errors:,} errors in {found.words:,} words: "
        f"{found.substitutions:,} substituted, {found.deletions:,} deleted, "
        f"{found.insertions:,} inserted",
        f"SER {percent(found.ser)}  {found.sentence_errors:,} of {found.sentences:,} sentences",
    ]
    if letters := found.characters:
        lines.append(
            f"CER {percent(letters.cer)}  "
            f"{letters.errors:,} errors in {letters.characters:,} characters"
        )
    if found.terms and found.other:
        terms, other = found.terms, found.other
        lines += [
            f"Terms {percent(terms.wer)}  {terms.errors:,} errors in {terms.words:,} words: "
            f"recall {percent(terms.recall)}, {terms.false_alarms:,} false alarms",
            f"Other {percent(other.wer)}  {other.errors:,} errors in {other.words:,} words",
        ]
    yield "\n".join(lines)
    if found.measure == "mixed error rate":
        yield MIXED
    yield f"Rule: {RULES[found.rule]}\nNormalisation: {NORMALISATIONS[found.normalisation]}"


def _alignment(aligned: Aligned) -> str:
    blocks: list[list[tuple[str, str, str]]] = [[("REF", "HYP", "")]]
    used = 0
    for step, (said, heard) in zip(aligned.steps, aligned.pairs, strict=True):
        width = max(_width(said or ""), _width(heard or "")) + 2
        if used and used + width > _LINE_WIDTH - len("REF  "):
            blocks.append([("REF", "HYP", "")])
            used = 0
        said, heard = ("*" if word is None else word for word in (said, heard))
        blocks[-1].append((said, heard, step.strip("C")))
        used += width
    tables = (table(zip(*block, strict=True), len(block)).rstrip() for block in blocks)
    return "\n".join([printable(aligned.id), *tables])


def _escape(letter: str) -> str:
    return ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter


def _pad(cell: str, width: int, flush_left: bool) -> str:
    padding = " " * (width - _width(cell))
    return cell + padding if flush_left else padding + cell


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)

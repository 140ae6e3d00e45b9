"""An evaluation as rows of text, for the terminal and for the HTML report alike."""

from collections.abc import Iterator

from rescorer.evaluation.counts import Counts
from rescorer.evaluation.display import (
    ABBREVIATIONS,
    COUNTS_HEADER,
    MIXED,
    NORMALISATIONS,
    counts_row,
    missed_rows,
    percent,
    table,
)
from rescorer.evaluation.findings import Evaluation, Slice
from rescorer.evaluation.significance import Gain

Rows = list[list[str]]

_FEW_SLICES, _MOST_SLICES = 24, 12  # so few are all shown, as the hours are; of more, so many


def totals(found: Evaluation) -> Rows:
    systems: dict[str, Counts] = {"first pass": found.first_pass, "rescored": found.rescored}
    systems = {f"{name} alone": one for name, one in found.sources.items()} | systems
    if found.compared:
        systems["compared"] = found.compared.counts
    systems["oracle"] = found.oracle
    header = ["", ABBREVIATIONS[found.measure], *COUNTS_HEADER[1:]]
    return [header, *([name, *counts_row(one)] for name, one in systems.items())]


def term_totals(found: Evaluation) -> Rows:
    """There are no rows if there were no terms."""
    rows = [
        [
            name,
            percent(one.terms.wer),
            f"{one.terms.words:,}",
            percent(one.terms.recall),
            f"{one.terms.false_alarms:,}",
            percent(one.other.wer),
        ]
        for name, one in (("first pass", found.first_pass), ("rescored", found.rescored))
        if one.terms and one.other
    ]
    return rows and [["", "on terms", "words", "recall", "false alarms", "on other words"], *rows]


def missed_terms(found: Evaluation) -> Rows:
    return missed_rows(found.terms) if found.terms and found.terms.missed else []


def contributions(found: Evaluation) -> Rows:
    return [["switched off", "kind", "WER without", "gain", "95% interval", "p"]] + [
        [one.name, one.kind, percent(one.wer_without), *_gain_cells(one.gain)]
        for one in found.contributions
    ]


def breakdown(trait: str, slices: list[Slice], most: int) -> Rows:
    if len(slices) > most:
        trait = f"{trait} ({most} largest of {len(slices):,})"
        slices = sorted(slices, key=lambda one: -one.first_pass.words)[:most]
    return [[trait, "utterances", "words", "first pass", "rescored", "gain"]] + [
        [
            one.name,
            f"{one.first_pass.sentences:,}",
            f"{one.first_pass.words:,}",
            percent(one.first_pass.wer),
            percent(one.rescored.wer),
            points((one.first_pass.wer or 0) - (one.rescored.wer or 0)),
        ]
        for one in slices
    ]


def evidence(gain: Gain) -> str:
    amount, interval, p_value = _gain_cells(gain)
    relative = "" if gain.relative is None else f" ({gain.relative:+.1%} of the errors)"
    relation = "" if p_value.startswith("<") else "= "
    test = f", 95% interval {interval}, p {relation}{p_value}" if gain.interval else ""
    return f"Gain {amount} points{relative}{test}."


def method(found: Evaluation) -> str:
    return (
        f"Paired bootstrap over {found.groups:,} {found.grouped_by}. Errors by edit distance.\n"
        f"Normalisation: {NORMALISATIONS[found.normalisation]}."
    ) + (f"\n{MIXED}" if found.measure == "mixed error rate" else "")


def points(fraction: float) -> str:
    return f"{100 * fraction:+.2f}"


def text_sections(found: Evaluation) -> Iterator[str]:
    """The detail first, so that the answer ends up next to the prompt."""
    for trait, slices in found.breakdowns.items():
        yield table(
            breakdown(trait, slices, _MOST_SLICES if len(slices) > _FEW_SLICES else _FEW_SLICES)
        )
    if found.contributions:
        yield table(contributions(found), left=2)
    yield from map(table, filter(None, (missed_terms(found), term_totals(found))))
    yield method(found)
    yield table(totals(found))
    changes = f"{found.fixed:,} utterances improved and {found.broken:,} got worse."
    yield "\n".join([found.verdict, evidence(found.gain), changes])
    if found.compared:
        yield f"{found.compared.verdict}\n{evidence(found.compared.gain)}"


def _gain_cells(gain: Gain) -> list[str]:
    if gain.interval is None or gain.p_value is None:
        return [points(gain.absolute), "n/a", "n/a"]
    p_value = "< 0.001" if gain.p_value < 0.001 else f"{gain.p_value:.3f}"
    return [points(gain.absolute), " to ".join(map(points, gain.interval)), p_value]

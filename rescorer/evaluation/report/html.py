"""The HTML report. It loads nothing, and its policy lets only its own script run."""

import base64
import hashlib
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

import msgspec
from msgspec import structs

from rescorer.evaluation.alignments import by_edit_distance
from rescorer.evaluation.display import percent
from rescorer.evaluation.findings import Evaluation
from rescorer.evaluation.outcomes import Outcome
from rescorer.evaluation.report import plots, tables
from rescorer.evaluation.report.names import plain_name
from rescorer.evaluation.significance import Gain
from rescorer.text.styles import Style, in_style

_MOST_SLICES = 200


def render(found: Evaluation, outcomes: Sequence[Outcome], subject: str) -> str:
    page, style, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("report.html", "report.css", "report.js")
    )
    named = [structs.replace(one, name=plain_name(one.name)) for one in found.contributions]
    found = structs.replace(found, contributions=named)
    verdicts = [_verdict(found.verdict, found.gain)]
    if found.compared:
        verdicts.append(_verdict(found.compared.verdict, found.compared.gain))
    changes = msgspec.json.encode(_changes(outcomes, found.normalisation)).decode()
    return Template(page).substitute(
        policy=f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'",
        style=style,
        script=script,
        subject=escape(subject),
        verdicts="".join(verdicts),
        first_pass=percent(found.first_pass.wer),
        rescored=percent(found.rescored.wer),
        oracle=percent(found.oracle.wer),
        fixed=f"{found.fixed:,}",
        broken=f"{found.broken:,}",
        totals=_table(tables.totals(found)),
        method=escape(tables.method(found)),
        warnings="".join(f"<li>{escape(warning)}</li>" for warning in found.warnings),
        contributions=_table(tables.contributions(found)),
        terms=_section("Names and terms", tables.term_totals(found), tables.missed_terms(found)),
        breakdowns=_breakdowns(found),
        calibration_error=f"{100 * found.calibration.expected_error:.1f}",
        changes=changes.replace("<", "\\u003c"),
        **_plots(found),
    )


def _plots(found: Evaluation) -> dict[str, str]:
    def level(line: list[tuple[float, float]], rate: float | None) -> list[tuple[float, float]]:
        return [(line[0][0], rate or 0), (line[-1][0], rate or 0)]

    sweep, depths = found.wer_by_lm_weight, found.oracle_by_depth
    return {
        "ablation_plot": plots.bars("Ablation", found.contributions),
        "weight_plot": plots.lines(
            "WER against LM weight",
            "LM weight",
            {"rescored": sweep},
            {"first pass": level(sweep, found.first_pass.wer)},
        ),
        "oracle_plot": plots.lines(
            "Oracle against N",
            "N",
            {f"{order.replace('_', ' ')} order": line for order, line in depths.items()},
            {"oracle": level(depths["rescored"], found.oracle.wer)},
            least_x=1,
        ),
        "calibration_plot": plots.lines(
            "Calibration",
            "confidence",
            {"exactly right": [(said, was) for said, was, _ in found.calibration.bins]},
            {"ideal": [(0, 0), (1, 1)]},
        ),
    }


def _changes(outcomes: Sequence[Outcome], style: Style) -> list[tuple]:
    """A row for each utterance that changed, in the order that report.js unpacks."""
    texts = [(one, in_style([*one.texts.values()], style, one.language)) for one in outcomes]
    changed = [(one, words) for one, words in texts if words[1] != words[2] or one.edits]
    said, *heard = ([words[column] for _, words in changed] for column in range(3))
    before, after = (by_edit_distance(said, side, "none").letters() for side in heard)
    rows = [
        (
            sum(one.tallies["first_pass"][1:]) - sum(one.tallies["rescored"][1:]),
            one.id,
            " · ".join(filter(None, one.traits.values())),
            *words,
            *steps,
            {plain_name(name): lead for name, lead in one.reasons.items()},
            [structs.astuple(edit) for edit in one.edits],
        )
        for (one, words), *steps in zip(changed, before, after, strict=True)
    ]
    return sorted(rows, key=lambda row: -abs(row[0]))


def _verdict(sentence: str, gain: Gain) -> str:
    tone = "hurts" if gain.absolute < 0 else "helps" if gain.significant else "unsure"
    headline, _, detail = sentence.partition(". ")
    return (
        f'<div class="verdict {tone}"><h2>{escape(headline)}</h2>'
        f"<p>{escape(detail)} {escape(tables.evidence(gain))}</p></div>"
    )


def _section(title: str, *contents: tables.Rows) -> str:
    """Nothing, if no table has rows."""
    cards = "".join(f'<div class="card long">{_table(rows)}</div>' for rows in contents if rows)
    return cards and f"<h2>{title}</h2>{cards}"


def _breakdowns(found: Evaluation) -> str:
    sections = []
    for trait, slices in found.breakdowns.items():
        rows = tables.breakdown(trait, slices, _MOST_SLICES)
        sections.append(f'<div class="card short">{_table(rows)}</div>')
    return "".join(sections)


def _table(rows: tables.Rows) -> str:
    head, *body = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * (len(rows) - 1), rows, strict=True)
    )
    lines = "".join(f"<tr>{row}</tr>" for row in body)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead>{lines}</table></div>'


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

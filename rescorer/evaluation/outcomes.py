"""What rescoring did to one utterance."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from rescorer.engine.first_pass import decoder_order, first_choices
from rescorer.evaluation.alignments import by_edit_distance
from rescorer.evaluation.oracle import lattice_oracle
from rescorer.evaluation.reweighting import lm_unit, other_winners, reasons
from rescorer.evaluation.terms import TermErrors, aligned_term_errors, terms_of
from rescorer.features.keys import encode
from rescorer.formats.lattices import read_lattice
from rescorer.lm.corpus import reference_of
from rescorer.records import Record
from rescorer.results import Change, Result
from rescorer.text.styles import Style
from rescorer.text.whisper import language_for
from rescorer.timestamps import parse_with_hour

DEPTHS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100)

_NO_LM_SCORES = (
    "the lattice has no LM scores, so unless its scores are posteriors the first pass here is "
    "worse than the decoder's own output, and the gain too large; check with `rescorer wer`"
)


class Answers(NamedTuple):
    """To one record: the result of the system on trial, and the texts that others chose."""

    result: Result
    context_off: dict[str, str]
    column_off: dict[str, str]
    rival: str | None


class Outcome(Struct, gc=False):
    id: str
    conversation: str | None
    traits: dict[str, str | None]  # what results are broken down by
    texts: dict[str, str]  # reference, first_pass and rescored
    language: str  # the record's, or what its script suggests
    terms: dict[str, TermErrors]  # first_pass and rescored, if the record has any terms
    tallies: dict[str, list[int]]  # first_pass, rescored, oracle, and perhaps rival
    sources: dict[str, list[int]]  # the tally of each recognizer alone, if there are several
    context_off: dict[str, int]  # errors with each context switched off
    column_off: dict[str, int]  # errors with each column's weight at 0
    lm_unit: float
    by_lm_weight: list[int]  # errors at `lm_unit` times each of LM_FACTORS
    by_depth: dict[str, list[int]]  # fewest errors among the first of each of DEPTHS
    listed: int
    confidence: float
    reasons: dict[str, float]  # if explained: what each score gave the winner over the first pass
    edits: list[Change]  # the winner's
    warnings: list[str]


def outcome_of(
    record: Record, answers: Answers, normalisation: Style, terms: tuple[str, ...] | None
) -> Outcome:
    """`terms` are by default the record's phrases."""
    result, context_off, column_off, rival = answers
    reference, weights, explanation = reference_of(record), result.weights, result.explanation
    assert weights is not None
    language = language_for(reference, record.language)
    ranked = result.hypotheses
    if explanation and explanation.first_pass:
        ranked = [*ranked, explanation.first_pass]
    first = next(one for one in ranked if one.first_pass_rank == 1)
    offered = [one.text for one in ranked]
    decoded = decoder_order(record) if record.hypotheses else [first.text]
    alone = first_choices(record)
    chosen = {"first_pass": decoded[0], "rescored": result.text}

    others = [*alone.values(), *context_off.values(), *column_off.values(), rival]
    texts = [text for text in dict.fromkeys([*offered, *decoded, *others]) if text is not None]
    counted = by_edit_distance([reference] * len(texts), texts, normalisation, language).tallies
    tally_of = dict(zip(texts, counted.tolist(), strict=True))
    errors = {text: sum(tally[1:]) for text, tally in tally_of.items()}
    tallies = {name: tally_of[text] for name, text in chosen.items()}
    if rival is not None:
        tallies["rival"] = tally_of[rival]

    by_depth = {"rescored": _fewest_by_depth(map(errors.__getitem__, offered))}
    warnings = result.warnings
    if record.hypotheses or record.lattice is None:
        tallies["oracle"] = tally_of[min(decoded, key=errors.__getitem__)]
        by_depth["first_pass"] = _fewest_by_depth(map(errors.__getitem__, decoded))
    else:
        lattice = read_lattice(record.lattice)
        if normalisation == "standard":
            tallies["oracle"] = lattice_oracle(lattice, encode([reference]).keys)
        else:  # Whisper's rules need whole texts
            tallies["oracle"] = tally_of[min(offered, key=errors.__getitem__)]
        if lattice.lm is None and not lattice.holds_posteriors:
            warnings = [*warnings, _NO_LM_SCORES]

    without_column, by_lm_weight = other_winners(ranked, weights)
    column_off = {name: offered[place] for name, place in without_column.items()} | column_off
    return Outcome(
        id=str(record.read_from if record.id is None else record.id),
        conversation=None if record.conversation is None else str(record.conversation),
        traits=_traits(record),
        texts={"reference": reference, **chosen},
        language=language,
        terms=_term_errors(terms or _favoured(record), reference, chosen, normalisation, language),
        tallies=tallies,
        sources={name: tally_of[text] for name, text in alone.items()},
        context_off={name: errors[text] for name, text in context_off.items()},
        column_off={name: errors[text] for name, text in column_off.items()},
        lm_unit=lm_unit(weights),
        by_lm_weight=[errors[offered[place]] for place in by_lm_weight],
        by_depth=by_depth,
        listed=len(ranked),
        confidence=ranked[0].confidence,
        reasons=reasons(ranked[0], first, weights)
        if explanation and first is not ranked[0]
        else {},
        edits=ranked[0].edits or [],
        warnings=warnings,
    )


def _term_errors(
    terms: tuple[str, ...], reference: str, chosen: dict[str, str], style: Style, language: str
) -> dict[str, TermErrors]:
    if not terms:
        return {}
    aligned = by_edit_distance([reference] * len(chosen), [*chosen.values()], style, language)
    found = aligned_term_errors(aligned, terms_of(terms, style, language))
    return dict(zip(chosen, found, strict=True))


def _favoured(record: Record) -> tuple[str, ...]:
    return tuple(
        phrase if isinstance(phrase, str) else phrase.text
        for phrase in record.phrases or ()
        if isinstance(phrase, str) or phrase.boost is None or phrase.boost >= 0
    )


def _fewest_by_depth(errors: Iterable[int]) -> list[int]:
    fewest = list(accumulate(errors, min))
    return [fewest[min(depth, len(fewest)) - 1] for depth in DEPTHS]


def _traits(record: Record) -> dict[str, str | None]:
    room = record.room
    hour = parse_with_hour(record.timestamp)[1] if record.timestamp else None
    return {
        "room": max(room, key=room.__getitem__, default=None) if isinstance(room, dict) else room,
        "hour": None if hour is None else f"{int(hour):02}:00",
        "speaker": None if record.speaker is None else str(record.speaker),
    }

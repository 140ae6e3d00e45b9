"""What rescoring did to each utterance. This is the part of an evaluation that can be spread."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import Struct, structs

from rescorer.columns.weights import with_lm_weight
from rescorer.engine import Rescorer
from rescorer.engine.batching import in_order
from rescorer.engine.first_pass import decoder_order, first_choices
from rescorer.errors import InputError, located
from rescorer.evaluation.alignments import by_edit_distance
from rescorer.evaluation.counts import errors_of
from rescorer.evaluation.oracle import lattice_oracle
from rescorer.evaluation.terms import TermErrors, aligned_term_errors, terms_of
from rescorer.features.keys import encode
from rescorer.formats.lattices import read_lattice
from rescorer.jobs import States
from rescorer.lm.corpus import reference_of
from rescorer.records import Record
from rescorer.results import Change, Ranked, Result
from rescorer.text.styles import Style
from rescorer.text.whisper import language_for
from rescorer.timestamps import has_time_of_day, parse_timestamp

LM_FACTORS = np.linspace(0, 3, 13)  # times the LM weight in force
DEPTHS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100])

_NO_LM_SCORES = (
    "the lattice has no LM scores, so unless its scores are posteriors the first pass here is "
    "worse than the decoder's own output, and the gain too large; check with `rescorer wer`"
)


class System(Protocol):
    """A model, or a service that runs one."""

    def rescore_batch(self, turns: Sequence[tuple[Record, Any]]) -> list[Result | InputError]: ...


class Trial(NamedTuple):
    """The system under test, one to compare it with, and what to switch off in it in turn."""

    system: Any  # a System; to switch anything off, a Rescorer
    rival: System | None = None
    contexts: Sequence[str] = ()
    columns: Sequence[str] = ()
    normalisation: Style = "standard"
    terms: tuple[str, ...] | None = None  # by default, each record's phrases


class Outcome(Struct, gc=False):
    id: str
    conversation: str | None
    traits: dict[str, str | None]  # what results are broken down by
    texts: dict[str, str]  # reference, first_pass and rescored
    language: str  # the record's, or what its script suggests
    terms: dict[str, TermErrors]  # first_pass and rescored, if the record has any terms
    tallies: dict[str, np.ndarray]  # first_pass, rescored, oracle, and perhaps rival
    sources: dict[str, np.ndarray]  # the tally of each recognizer alone, if there are several
    context_off: dict[str, int]  # errors with each context switched off
    column_off: dict[str, int]  # errors with each column's weight at 0
    lm_unit: float
    by_lm_weight: np.ndarray  # errors at `lm_unit` times each of LM_FACTORS
    by_depth: dict[str, np.ndarray]  # fewest errors among the first of each of DEPTHS
    listed: int
    confidence: float
    reasons: dict[str, float]  # what each score gave the winner over the first pass's choice
    edits: list[Change]  # the winner's
    warnings: list[str]


def walk(trial: Trial, records: Iterable[Record], states: States) -> Iterator[Outcome]:
    """One outcome for each record. Every system carries the conversation as it heard it."""
    systems = [
        trial.system,
        *(trial.system.without(name) for name in (*trial.contexts, *trial.columns)),
    ]
    systems += [trial.rival] if trial.rival else []
    local = all(isinstance(system, Rescorer) for system in systems)
    step = partial(_try_each, trial, systems)
    judged = in_order(map(_referenced, records), states, step, itemgetter(1), read_ahead=local)
    return (outcome for outcome, _ in judged)


def _referenced(record: Record) -> Record:
    with located(_place(record)):
        reference_of(record)
    return record


def _place(record: Record) -> str:
    return record.read_from or f"record {record.id}"


def _try_each(
    trial: Trial, systems: list[System], turns: list[tuple[Record, Any]]
) -> list[tuple[Outcome, Any] | InputError]:
    """For each record, its outcome and then the state of each system."""
    blind = [
        structs.replace(record, text=None, words=None, read_from=None, explain=False)
        for record, _ in turns
    ]
    by_system = []
    for at, system in enumerate(systems):
        requests = blind if at else map(_in_full, blind)
        known = (earlier and earlier[at] for _, earlier in turns)
        by_system.append(system.rescore_batch([*zip(requests, known, strict=True)]))
    judged: list[tuple[Outcome, Any] | InputError] = []
    for (record, _), *answers in zip(turns, *by_system, strict=True):
        try:
            with located(_place(record)):
                results = [*map(_result_or_raise, answers)]
                states = [one.state for one in results if record.conversation is not None]
                judged.append((_judge(trial, record, reference_of(record), results), states))
        except InputError as error:
            judged.append(error)
    return judged


def _result_or_raise(answer: Result | InputError) -> Result:
    if isinstance(answer, InputError):
        raise answer
    return answer


def _in_full(record: Record) -> Record:
    return structs.replace(record, explain=True, top=None)


def _judge(trial: Trial, record: Record, reference: str, results: list[Result]) -> Outcome:
    result, *others = results
    assert result.explanation is not None
    ranked = [*result.hypotheses, *filter(None, [result.explanation.first_pass])]
    weights = result.explanation.weights
    first = next(one for one in ranked if one.first_pass_rank == 1)
    decoded = decoder_order(record) if record.hypotheses else [first.text]

    alone = first_choices(record)
    groups = [
        decoded,
        [one.text for one in ranked],
        [*alone.values()],
        [one.text for one in others],
    ]
    texts = [text for group in groups for text in group]
    language = language_for(reference, record.language)
    aligned = partial(by_edit_distance, normalisation=trial.normalisation, language=language)
    of_decoded, of_ranked, of_sources, of_others = np.split(
        aligned([reference] * len(texts), texts).tallies, np.cumsum([*map(len, groups[:-1])])
    )
    terms = {}
    if written := trial.terms or _favoured(record):
        listed = [terms_of(written, trial.normalisation, language)] * 2
        found = aligned_term_errors(aligned([reference] * 2, [decoded[0], result.text]), listed)
        terms = dict(zip(("first_pass", "rescored"), found, strict=True))
    tallies = {"first_pass": of_decoded[0].copy(), "rescored": of_ranked[0].copy()}
    errors = errors_of(of_ranked)
    by_depth = {"rescored": _fewest_by_depth(errors)}
    if record.hypotheses or record.lattice is None:
        tallies["oracle"] = of_decoded[errors_of(of_decoded).argmin()].copy()
        by_depth["first_pass"] = _fewest_by_depth(errors_of(of_decoded))
    else:
        lattice = read_lattice(record.lattice)
        if trial.normalisation == "standard":
            tallies["oracle"] = lattice_oracle(lattice, encode([reference]).keys)
        else:  # Whisper's rules need whole texts
            tallies["oracle"] = of_ranked[errors.argmin()].copy()
        if lattice.lm is None and not lattice.holds_posteriors:
            result.warnings = [*result.warnings, _NO_LM_SCORES]
    if trial.rival:
        tallies["rival"] = of_others[-1].copy()

    without_column, by_lm_weight = _reweighted_winners(ranked, weights)
    switched_off = iter(errors_of(of_others).tolist())
    return Outcome(
        id=str(record.read_from if record.id is None else record.id),
        conversation=None if record.conversation is None else str(record.conversation),
        traits=_traits(record),
        texts={"reference": reference, "first_pass": decoded[0], "rescored": result.text},
        language=language,
        terms=terms,
        tallies=tallies,
        sources=dict(zip(alone, of_sources.copy(), strict=True)),
        context_off={name: next(switched_off) for name in trial.contexts},
        column_off={name: int(errors[winner]) for name, winner in without_column.items()}
        | {name: next(switched_off) for name in trial.columns},
        lm_unit=_lm_unit(weights),
        by_lm_weight=errors[by_lm_weight],
        by_depth=by_depth,
        listed=len(ranked),
        confidence=ranked[0].confidence,
        reasons=_reasons(ranked[0], first, weights) if first is not ranked[0] else {},
        edits=ranked[0].edits or [],
        warnings=result.warnings,
    )


def _favoured(record: Record) -> tuple[str, ...]:
    return tuple(
        phrase if isinstance(phrase, str) else phrase.text
        for phrase in record.phrases or ()
        if isinstance(phrase, str) or phrase.boost is None or phrase.boost >= 0
    )


def _fewest_by_depth(errors: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(errors)[np.minimum(DEPTHS, len(errors)) - 1]


def _lm_unit(weights: dict[str, float]) -> float:
    return weights.get("lm") or 1 / float(LM_FACTORS[-1])


def _reweighted_winners(
    ranked: list[Ranked], weights: dict[str, float]
) -> tuple[dict[str, int], np.ndarray]:
    """Who would win with each column's weight at 0, and at each LM weight."""
    # In the decoder's order, which is what breaks ties.
    order = np.argsort([one.first_pass_rank or np.inf for one in ranked], kind="stable")
    names = list(ranked[0].scores)
    columns = np.array([[ranked[place].scores[name] for name in names] for place in order])
    in_force = np.array([weights.get(name, 0.0) for name in names])
    moved = (with_lm_weight(weights, lm) for lm in LM_FACTORS * _lm_unit(weights))
    swept = np.array([[one.get(name, 0.0) for name in names] for one in moved])
    if "guard" in names and weights["lm"]:  # it was worked out for the weights in force
        swept[:, names.index("guard")] *= LM_FACTORS
    zeroed = in_force * (1 - np.eye(len(names)))
    zeroed[names.index("lm")] = swept[0]
    switched_off = order[(columns @ zeroed.T).argmax(axis=0)]
    without = {
        name: winner
        for name, winner, weight in zip(names, switched_off.tolist(), in_force, strict=True)
        if weight and name != "first_pass"
    }
    return without, order[(columns @ swept.T).argmax(axis=0)]


def _reasons(winner: Ranked, first: Ranked, weights: dict[str, float]) -> dict[str, float]:
    """The winner's lead, by column. What each context added is taken out of `lm` and named."""
    lead: Counter[str] = Counter()
    for hypothesis, sign in ((winner, 1), (first, -1)):
        lead.update(
            {name: sign * weights.get(name, 0) * score for name, score in hypothesis.scores.items()}
        )
        for token in hypothesis.tokens or []:
            for name, added in token.context.items():
                lead.update(
                    {name: sign * weights["lm"] * added, "lm": -sign * weights["lm"] * added}
                )
    lead["lm"] += lead.pop("unigram", 0)  # a correction to the n-gram, and as large
    return {name: round(amount, 2) for name, amount in lead.most_common() if round(amount, 2)}


def _traits(record: Record) -> dict[str, str | None]:
    room, when = record.room, record.timestamp
    return {
        "room": max(room, key=room.__getitem__, default=None) if isinstance(room, dict) else room,
        "hour": f"{parse_timestamp(when):%H}:00" if when and has_time_of_day(when) else None,
        "speaker": None if record.speaker is None else str(record.speaker),
    }

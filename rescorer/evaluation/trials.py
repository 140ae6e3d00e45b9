"""Running a test set through the systems on trial. This part of an evaluation can be spread."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

from msgspec import structs

from rescorer.engine import Rescorer
from rescorer.engine.batching import in_order, window_size
from rescorer.errors import InputError, located
from rescorer.evaluation.outcomes import Answers, Outcome, outcome_of
from rescorer.jobs import States
from rescorer.lm.corpus import reference_of
from rescorer.records import Record
from rescorer.results import Result
from rescorer.text.styles import Style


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
    explained: bool = False  # whether outcomes give the reasons for each change, which takes time


def walk(trial: Trial, records: Iterable[Record], states: States) -> Iterator[Outcome]:
    """One outcome for each record. Every system carries the conversation as it heard it."""
    ablated = (trial.system.without(name) for name in (*trial.contexts, *trial.columns))
    systems = [trial.system, *ablated, *filter(None, [trial.rival])]
    # A service keeps the states itself, and takes a conversation's turns in one batch.
    kept = states if any(isinstance(system, Rescorer) for system in systems) else None
    step = partial(_try_each, trial, systems)
    most = window_size(any(not isinstance(one, Rescorer) or one.slow for one in systems))
    judged = in_order(map(_referenced, records), kept, step, itemgetter(1), most)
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
        requests = blind if at else (_in_full(trial, record) for record in blind)
        known = (earlier and earlier[at] for _, earlier in turns)
        by_system.append(system.rescore_batch([*zip(requests, known, strict=True)]))
    judged: list[tuple[Outcome, Any] | InputError] = []
    for (record, _), *answers in zip(turns, *by_system, strict=True):
        try:
            with located(_place(record)):
                results = [*map(_result_or_raise, answers)]
                states = [one.state for one in results if record.conversation is not None]
                outcome = outcome_of(
                    record, _answers(trial, results), trial.normalisation, trial.terms
                )
                judged.append((outcome, states))
        except InputError as error:
            judged.append(error)
    return judged


def _result_or_raise(answer: Result | InputError) -> Result:
    if isinstance(answer, InputError):
        raise answer
    return answer


def _in_full(trial: Trial, record: Record) -> Record:
    """Only an explanation gives a service's weights, or a lattice's own best path."""
    explain = trial.explained or bool(record.lattice) or not isinstance(trial.system, Rescorer)
    return structs.replace(record, explain=explain, top=None)


def _answers(trial: Trial, results: list[Result]) -> Answers:
    others = (result.text for result in results[1:])
    contexts = {name: next(others) for name in trial.contexts}
    columns = {name: next(others) for name in trial.columns}
    return Answers(results[0], contexts, columns, next(others, None))

"""Running records through the pipeline in order, several at a time where that gains."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from rescorer.engine.pipeline import Outcome, run
from rescorer.errors import InputError, located
from rescorer.lm.part import Moment
from rescorer.lm.state import State
from rescorer.records import Name, Record, RecordLike, parse_record

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

States = MutableMapping[Name, State]


def run_one(model: "Rescorer", moment: Moment, tuning: bool = False) -> Outcome:
    try:
        return run(model, [moment], tuning)[0]
    except InputError:
        with located(moment.record.read_from):
            raise


def run_each(
    model: "Rescorer", moments: Sequence[Moment], tuning: bool = False
) -> Sequence[Outcome | InputError]:
    """Together, unless one is bad: each then runs alone, so that it fails alone."""
    if len(moments) > 1:
        with suppress(InputError):
            return run(model, moments, tuning)
    outcomes: list[Outcome | InputError] = []
    for moment in moments:
        try:
            outcomes.append(run_one(model, moment, tuning))
        except InputError as error:
            outcomes.append(error)
    return outcomes


def in_order(
    model: "Rescorer", records: Iterable[RecordLike], states: States, tuning: bool, ahead: int
) -> Iterator[Outcome]:
    """Reads `ahead` records at a time, and raises a bad one's error in its turn."""
    remaining = iter(records)
    while True:
        window, unreadable = _parsed(islice(remaining, ahead))
        for outcome in _in_rounds(model, window, states, tuning):
            if isinstance(outcome, InputError):
                raise outcome
            yield outcome
        if unreadable:
            raise unreadable
        if len(window) < ahead:
            return


def _parsed(records: Iterable[RecordLike]) -> tuple[list[Record], InputError | None]:
    parsed: list[Record] = []
    try:
        parsed.extend(map(parse_record, records))
    except InputError as error:
        return parsed, error
    return parsed, None


def _in_rounds(
    model: "Rescorer", window: list[Record], states: States, tuning: bool
) -> list[Outcome | InputError]:
    """A turn needs the one before it, so round n holds the nth turn of each conversation."""
    names = [one.conversation if model.lm.parts or model.columns else None for one in window]
    turns: Counter[Name | None] = Counter()
    rounds = defaultdict(list)
    for place, name in enumerate(names):
        rounds[turns[name]].append(place)
        turns[name] += name is not None
    outcomes = {}
    for places in rounds.values():
        known = (None if (name := names[at]) is None else states.get(name) for at in places)
        moments = list(map(model.moment, (window[at] for at in places), known))
        for at, outcome in zip(places, run_each(model, moments, tuning), strict=True):
            outcomes[at] = outcome
            if (name := names[at]) is not None and isinstance(outcome, Outcome):
                states[name] = outcome.result.state
    return [outcomes[at] for at in range(len(window))]

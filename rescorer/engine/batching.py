"""Running records through the pipeline in order, several at a time where they are at hand.

A slow column then gets batches. Any model gains a little from small ones, because each stage's code
stays in the processor's cache. Large ones keep so much alive that collecting garbage costs more.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from rescorer.engine.pipeline import Outcome, run
from rescorer.errors import InputError, located
from rescorer.lm.part import Moment
from rescorer.lm.state import State
from rescorer.records import Name, Record, RecordLike, parse_record

if TYPE_CHECKING:
    from rescorer.engine import Rescorer

Output = TypeVar("Output")
States = MutableMapping[Name, State]

_WINDOW_RECORDS, _WINDOW_RECORDS_IF_SLOW, _WINDOW_CHARACTERS = 16, 256, 400_000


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


def window_size(is_slow: bool) -> int:
    """How many records to read ahead."""
    return _WINDOW_RECORDS_IF_SLOW if is_slow else _WINDOW_RECORDS


def in_order(
    records: Iterable[RecordLike],
    states: MutableMapping[Name, Any] | None,
    step: Callable[[list[tuple[Record, Any]]], Sequence[Output | InputError]],
    state_of: Callable[[Output], Any],
    most: int,
) -> Iterator[Output]:
    """What `step` makes of each record and its conversation's state. Errors come in their turn.

    It is given up to `most` independent records at once. With no `states`, all are independent.
    """
    for window in _windows(map(parse_record, records), most):
        outputs: list[Any] = [None] * len(window)
        for places in [range(len(window))] if states is None else _rounds(window):
            turns = [(window[at], _known(states, window[at].conversation)) for at in places]
            for at, output in zip(places, step(turns), strict=True):
                outputs[at], name = output, window[at].conversation
                if not (states is None or name is None or isinstance(output, InputError)):
                    states[name] = state_of(output)
        for output in outputs:
            if isinstance(output, InputError):
                raise output
            yield output


def _known(states: Mapping[Name, Any] | None, name: Name | None) -> Any:
    return None if states is None or name is None else states.get(name)


def _windows(records: Iterable[Record], most: int) -> Iterator[list[Record]]:
    """A record that may take much memory ends its window. So does one that cannot be read."""
    window, characters = [], 0
    try:
        for record in records:
            window.append(record)
            characters += sum([len(one.text) + 1 for one in record.hypotheses or ()])
            large = record.lattice or record.audio or characters > _WINDOW_CHARACTERS
            if large or len(window) == most:
                yield window
                window, characters = [], 0
    except InputError:
        yield window
        raise
    yield window


def _rounds(window: list[Record]) -> list[list[int]]:
    """A turn needs the one before it, so round n holds the nth turn of each conversation."""
    turns: dict[Name | None, int] = {}
    rounds: list[list[int]] = []
    for place, record in enumerate(window):
        turn = turns.get(record.conversation, 0)
        turns[record.conversation] = turn + (record.conversation is not None)
        if turn == len(rounds):
            rounds.append([])
        rounds[turn].append(place)
    return rounds

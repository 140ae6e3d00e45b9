"""Reading a corpus of any size. Only so much of it is held as records."""

import gc
from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter

from rescorer.features.place import with_packed_regions
from rescorer.ngram.running_text import RunningText
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.ngram.wording import Wording
from rescorer.records import Record
from rescorer.training.language import language_of
from rescorer.training.references import Transcribed, checked, records_in

_MOST_HELD_CHARACTERS = 40_000_000  # of text, as records for the context parts to learn from
_RECORDS_AT_ONCE = 2_000  # the first so many also tell the language
_TEXT, _REGIONS = attrgetter("text"), attrgetter("regions")


def read_for_training(
    corpus: Transcribed, base: Vocabulary | None
) -> tuple[list[Record], RunningText]:
    """The records, and the bare sentences past the first few million words, as running text."""
    remaining = records_in(corpus)
    batches = iter(lambda: _batch(remaining), [])
    first = next(batches, [])
    held: list[Record] = []
    wording = Wording(base, language_of(first), learning=True)
    more_text = RunningText(_overflow(chain([first], batches), held), wording=wording)
    return checked(held, "the corpus"), more_text


def read_dev(dev: Transcribed) -> list[Record]:
    return checked(list(map(with_packed_regions, records_in(dev))), "the dev set")


def _batch(records: Iterator[Record]) -> list[Record]:
    """The garbage collector rests meanwhile: so many new objects would have it search them all."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        return list(islice(records, _RECORDS_AT_ONCE))
    finally:
        if was_on:
            gc.enable()


def _overflow(batches: Iterator[list[Record]], held: list[Record]) -> Iterator[str]:
    """The sentences that there is no room for. All other records are added to `held`."""
    room = _MOST_HELD_CHARACTERS
    for records in batches:
        if room >= 0:
            room -= sum(map(len, filter(None, map(_TEXT, records))))
            held += map(with_packed_regions, records) if any(map(_REGIONS, records)) else records
            continue
        for record in records:
            text = record.text
            if text is not None and record == Record(
                record.id, text=text, read_from=record.read_from
            ):
                yield text
            else:
                held.append(with_packed_regions(record))

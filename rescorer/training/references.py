"""What training and tuning are given, as records that each have a reference."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rescorer.errors import InputError, located
from rescorer.formats import read_corpus
from rescorer.io.files import FilePath
from rescorer.lm.corpus import reference_of
from rescorer.records import Record, RecordLike, parse_record

log = logging.getLogger(__name__)

# A corpus file, or records, sentences and the `Path`s of files.
Transcribed = FilePath | Iterable[RecordLike | FilePath]

_MOST_BLANK, _FEW_BLANK = 0.25, 10  # a share of the records, and a number of them


def referenced(given: Transcribed, what: str) -> list[Record]:
    return checked(list(records_in(given)), what)


def checked(records: list[Record], what: str) -> list[Record]:
    """The same records, if there are some, each has a reference, and few of those are blank."""
    if not records:
        raise InputError(f"{what} is empty")
    doubtful = [one for one in records if not one.text or one.text.isspace()]
    for record in doubtful:
        if record.reference is None:
            with located(record.read_from):
                reference_of(record)
    _check_blanks([one for one in doubtful if not one.transcribed], len(records), what)
    return records


def records_in(given: Transcribed) -> Iterator[Record]:
    items = [Path(given)] if isinstance(given, str | os.PathLike) else given
    for number, item in enumerate(items):
        if isinstance(item, Record):
            yield item
        elif isinstance(item, os.PathLike):
            yield from read_corpus(item)
        elif not isinstance(item, str):
            yield parse_record(item)
        elif not number and "." in item and os.path.isfile(item):  # noqa: PTH113  # never raises
            raise InputError(f"{item}: a string in a list is a sentence; give a file as a Path")
        else:
            yield Record(text=item)


def _check_blanks(blank: list[Record], count: int, what: str) -> None:
    """Exports leave untranscribed rows blank. Taken for silence, they teach dropping words."""
    if len(blank) > max(_MOST_BLANK * count, _FEW_BLANK):
        with located(blank[0].read_from):
            raise InputError(
                f"{len(blank):,} of the {count:,} references in {what} are blank; "
                "leave them out with --skip-untranscribed, or write [silence] if nothing was said"
            )
    if blank:
        log.info("%s blank references in %s are taken for silence", f"{len(blank):,}", what)

"""Replaying a log as feedback, to see what a profile would gain, and how soon."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.evaluation.wer import Normalisation, word_errors
from rescorer.lm.corpus import reference_of
from rescorer.profiles.profile import Profile
from rescorer.records import Record, RecordLike, parse_record

_FIRST_STEP = 10
_TEST_SHARE = 0.2


class Step(NamedTuple):
    feedback: int  # how many records it has learned from
    wer: float | None  # on the test records; None if they have no words
    profile: Profile


def learning_curve(
    profile: Profile,
    log: Sequence[RecordLike],
    test: Sequence[RecordLike],
    normalisation: Normalisation | None = None,
) -> Iterator[Step]:
    """The profile as it is, then after 10 records of the log, at each doubling, and after all."""
    tested = [parse_record(record) for record in test]
    references = [reference_of(record) for record in tested]
    done = 0
    while True:
        texts = [result.text for result in profile.model.rescore_many(tested)]
        yield Step(done, word_errors(references, texts, normalisation=normalisation).wer, profile)
        if done == len(log):
            return
        start, done = done, min(max(2 * done, _FIRST_STEP), len(log))
        profile = profile.with_feedback(log[start:done]).fitted()


def split_log(log: Sequence[Record]) -> tuple[Sequence[Record], Sequence[Record]]:
    """The last fifth is for testing, from the start of a conversation if one starts near there."""
    if len(log) < 2:
        raise InputError("a log to replay needs 2 or more records, to learn from and to test")
    latest = len(log) - max(round(_TEST_SHARE * len(log)), 1)
    starts = (
        at
        for at in range(latest, latest // 2, -1)
        if log[at].conversation is None or log[at].conversation != log[at - 1].conversation
    )
    cut = next(starts, latest)
    return log[:cut], log[cut:]

"""How well a model predicts references, counted as KenLM counts it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rescorer.engine import Rescorer, States
from rescorer.errors import InputError, located
from rescorer.io.progress import progress
from rescorer.jobs import spread
from rescorer.lm.combined import Predictions
from rescorer.lm.corpus import reference_of
from rescorer.records import Record, RecordLike, parse_record
from rescorer.tokens import UNKNOWN, Tokens


class Perplexity(NamedTuple):
    logprob: float  # of the known tokens
    tokens: int  # words and sentence ends
    oov: int  # words outside the vocabulary, which the perplexity leaves out

    @property
    def perplexity(self) -> float:
        return math.exp(-self.logprob / (self.tokens - self.oov))


def perplexity(
    model: Rescorer, records: Iterable[RecordLike], jobs: int = 1, cluster: str | None = None
) -> Perplexity:
    """A conversation's memory holds its earlier references."""
    logprob, tokens, oov = 0.0, 0, 0
    for one in progress(spread(_walk, model, map(parse_record, records), jobs, cluster), "Scoring"):
        logprob, tokens, oov = logprob + one.logprob, tokens + one.tokens, oov + one.oov
    if not tokens:
        raise InputError("the corpus is empty")
    return Perplexity(logprob, tokens, oov)


def read_references(
    model: Rescorer, records: Iterable[Record], states: States
) -> Iterator[tuple[Tokens, Predictions]]:
    """Each reference in its moment, carrying each conversation forward in `states`."""
    for record in records:
        name = record.conversation if model.lm.parts else None
        with located(record.read_from):
            reference_of(record)
        tokens, predictions, state = model.read(record, None if name is None else states.get(name))
        if name is not None:
            states[name] = state
        yield tokens, predictions


def _walk(model: Rescorer, records: Iterable[Record], states: States) -> Iterator[Perplexity]:
    for tokens, predictions in read_references(model, records, states):
        known = model.lm.logprobs(tokens, predictions)[tokens.word != UNKNOWN]
        yield Perplexity(float(known.sum()), len(tokens.word), len(tokens.word) - len(known))

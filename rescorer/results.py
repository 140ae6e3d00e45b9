"""What rescoring returns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct, field

from rescorer.records import LatticeSource, Name, Word

if TYPE_CHECKING:
    from rescorer.lm.state import State


class Token(Struct, omit_defaults=True, gc=False):
    """One word of an explanation. `ngram` plus the values of `context` make `logprob`."""

    word: str
    logprob: float
    oov: bool
    ngram: float
    context: dict[str, float]
    spoken: str | None = None  # the words that were scored for it, if it was not itself


class Change(Struct, gc=False):
    """One edit to the decoder's text, as it was and is written. Either side may be empty."""

    before: str = field(name="from")
    after: str = field(name="to")
    reason: str


class Ranked(Struct, omit_defaults=True, gc=False):
    """A hypothesis after rescoring. `score` is the weighted sum of `scores`."""

    text: str
    score: float
    confidence: float
    first_pass_rank: int | None  # None if the decoder did not propose it
    origin: str
    scores: dict[str, float]
    words: list[Word] | None = None
    times_borrowed: bool = False
    phrases: list[str] | None = None
    edits: list[Change] | None = None
    tokens: list[Token] | None = None
    source: str | None = None  # among several recognizers: the one that gave it, before any edits


class Explanation(Struct, omit_defaults=True):
    """How a record was scored: the weights in force, and what each context saw."""

    weights: dict[str, float]
    context: dict[str, Any]
    first_pass: Ranked | None = None  # the decoder's choice, if `top` cut it from the hypotheses


class Result(Struct, omit_defaults=True, dict=True):
    id: Name | None
    text: str
    hypotheses: list[Ranked]
    context_used: list[str]
    warnings: list[str]
    model: str | None = None  # the fingerprint of the model that answered
    explanation: Explanation | None = None
    mbr_text: str | None = None
    lattice: LatticeSource | None = None

    @property
    def state(self) -> "State":
        """The conversation after this utterance, to pass to the next `rescore`."""
        held = vars(self)  # outside the fields, and so out of the JSON
        if callable(state := held.get("state")):
            state = held["state"] = state()
        return state  # type: ignore[return-value]

    @property
    def weights(self) -> dict[str, float] | None:
        """Those in force. A copy, or a service's result, has them only if it was explained."""
        return self.explanation.weights if self.explanation else vars(self).get("weights")

    def followed_by(
        self, state: "State | Callable[[], State] | None", weights: dict[str, float] | None = None
    ) -> "Result":
        """For the engine: this result, with its state or a call that makes it when asked for."""
        held = vars(self)
        held["state"], held["weights"] = state, weights
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, msgspec.structs.astuple(self), {"state": self.state}

    def __copy__(self) -> "Result":
        return msgspec.structs.replace(self).followed_by(self.state)

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)


class ErrorCounts(Struct):
    """Words that differ from their references."""

    wer: float | None  # errors / words; None if there is no reference word to divide by
    errors: int
    words: int
    substitutions: int
    deletions: int
    insertions: int
    sentences: int
    sentence_errors: int
    ser: float | None


def warning_kind(warning: str) -> str:
    """The same for warnings that differ only in the percentage that opens them."""
    return warning.lstrip("0123456789")

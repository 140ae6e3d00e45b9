"""What a context model is. `combined.py` turns the parts' effects into one distribution."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct

from rescorer.lm.state import State
from rescorer.records import Record
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.glossary import Glossary
    from rescorer.lm.corpus import Fitting
    from rescorer.ngram.tables import Ngram
    from rescorer.ngram.wording import Wording

_PROMPT_WORDS = 1000
_SHORT_PROMPT = 1000  # characters

Value = TypeVar("Value")


class Moment(Struct, frozen=True):
    """What is known around one utterance. Parts never read the record's `text` or `words`."""

    record: Record
    ngram: "Ngram"
    state: State  # the conversation so far
    heard: np.ndarray  # its words before this turn, oldest first; see state.HEARD
    carried: Mapping[str, bytes]  # what each part's `carry` left after the previous turn
    standing: "Glossary | None" = None  # the model's glossary, which holds for every record
    _computed: dict[str, Any] = {}

    def once(self, name: str, compute: Callable[[], Value]) -> Value:
        """`compute()`, which must depend on this moment alone. A lattice asks each part twice."""
        if name not in self._computed:
            self._computed[name] = compute()
        return self._computed[name]

    @property
    def glossary(self) -> "Glossary | None":
        """The record's own phrases, and then the model's."""
        if not (phrases := self.record.phrases):
            return self.standing
        from rescorer.glossary import Glossary

        own = self.once("phrases", lambda: Glossary.of_record(phrases))
        return own + self.standing if self.standing else own

    @property
    def prompt_keys(self) -> np.ndarray:
        return self.once("prompt", lambda: prompt_keys(self.record, self.ngram))


def prompt_keys(record: Record, ngram: "Ngram") -> np.ndarray:
    """The last words of the record's prompt, in the model's words."""
    prompt = record.prompt or ""
    read = _remembered_keys if len(prompt) <= _SHORT_PROMPT else _last_keys
    return read(ngram.vocabulary.wording, prompt, record.language)


def _last_keys(wording: "Wording", prompt: str, language: str | None) -> np.ndarray:
    return wording.encode([prompt], [language]).keys[-_PROMPT_WORDS:]


_remembered_keys = lru_cache(1024)(_last_keys)  # a system asks the same things again and again


class Mixture(NamedTuple):
    """A distribution of the part's own, to be mixed with the n-gram word by word.

    It must sum to 1 over the vocabulary, `</s>` and the unknown word.
    """

    name: str
    probability: np.ndarray  # float64, of each token; NaN where its history gives it no say
    # float64 [tokens, f]: what hints at this distribution's worth, never depending on the
    # token's own word. The mixing weight is fitted on these and on the n-gram's own certainty;
    # None asks for a constant weight.
    evidence: np.ndarray | None = None
    # For a distribution that tells unknown words apart: the keys of the words it may predict.
    keys: np.ndarray | None = None


class WordScaling(NamedTuple):
    """Factors on the n-gram's probability of some words, throughout the utterance."""

    words: np.ndarray  # int32 ids; a word listed twice gets both factors
    factors: np.ndarray  # float32


class GroupScaling(NamedTuple):
    """Factors on the n-gram's probability of groups of words, changing from token to token.

    Token i multiplies each word w by `factors[row, groups[w]]` for every row in `rows[i]` and
    `onset_rows[i]`; a negative row is skipped. A model holds at most one part of this kind.
    """

    groups: np.ndarray  # int32 group of each vocabulary word; `</s>` has a group to itself
    factors: np.ndarray  # float32 [rows, groups]
    rows: np.ndarray  # int32 [tokens, f]: features known before the token
    # int32 [tokens, g]: features that only a real word has, such as the pause before it.
    # They move probability among real words and leave that of `</s>` alone.
    onset_rows: np.ndarray


class Prediction(NamedTuple):
    """A part that stands aside, but has something to warn of, gives one with no effects."""

    effects: Sequence[Mixture | WordScaling | GroupScaling]
    used: Sequence[str]  # names for the result's `context_used`
    # Given the index of the `</s>` token that won, what the next turn finds in `carried`.
    carry: Callable[[int], bytes] | None = None
    note: Any = None  # a JSON value for `explain`; make it only if the record asks
    warnings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Part(ABC):
    """A context model. Its fields are what is saved: arrays, JSON values, dataclasses of those.

    Anything derived from the fields belongs in a `cached_property`.
    """

    name: ClassVar[str]  # its key in the registry, in `carried` and in `explain`
    timed: ClassVar[bool] = False  # whether it reads `Tokens.times`
    essential: ClassVar[bool] = False  # a language model the user gave, not a context to drop
    settings: ClassVar[tuple[str, ...]] = ()  # the names that it reads from `Fitting.settings`
    quick_to_fit: ClassVar[bool] = False  # then it is refitted on each fold, for the reranker
    # For a part that needs no training: its gates where dev says nothing (see combined.py).
    default_gates: ClassVar[dict[str, list[float]]] = {}

    # Non-negative numbers, such as exponents, that training refits on dev with all parts present.
    strengths: tuple[float, ...] = ()

    @classmethod
    @abstractmethod
    def fit(cls, job: "Fitting") -> "Part | None":
        """Fit on `job.train` and choose on `job.dev`. None if the data lacks what it needs."""

    @abstractmethod
    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        """The part's effects on these tokens, or None to stand aside."""

    @property
    def reads(self) -> Sequence[str]:
        """The record's context fields that this part can use; sending others draws a warning."""
        return ()

    @property
    def example_context(self) -> dict[str, Any]:
        """Record fields that this part would act on, where warm-up's own may not do."""
        return {}

    @property
    def span(self) -> int:
        """How many last words two lattice paths must share before they may merge."""
        return 0

    def describe(self, words: Sequence[str]) -> dict[str, Any]:
        """JSON values for `rescorer inspect`. `words` is the vocabulary."""
        return {}

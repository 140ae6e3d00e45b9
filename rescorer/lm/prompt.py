"""A reply tends to repeat the words of the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, ClassVar

from rescorer.lm.cache import cache_mixtures
from rescorer.lm.part import Moment, Part, Prediction
from rescorer.lm.state import turn_rows
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting


@dataclass(frozen=True, kw_only=True)
class Prompt(Part):
    name: ClassVar[str] = "prompt"
    quick_to_fit: ClassVar[bool] = True
    default_gates: ClassVar[dict[str, list[float]]] = {
        "prompt.words": [-4.0],
        "prompt.pairs": [-3.0],
    }

    @classmethod
    def fit(cls, job: "Fitting") -> "Prompt | None":
        return cls() if "memory" in job.contexts else None

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        if not moment.record.prompt:
            return None
        said = turn_rows(None, None, moment.prompt_keys)
        return Prediction(cache_mixtures(self.name, said, tokens, 2, inf), ("prompt",))

    @property
    def reads(self) -> Sequence[str]:
        return ("prompt",)

    @property
    def span(self) -> int:
        return 1

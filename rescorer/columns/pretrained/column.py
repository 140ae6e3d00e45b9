"""A pretrained causal language model's opinion of the hypotheses that could still win."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from rescorer.columns.column import Column, Question
from rescorer.columns.weights import weighted_sum
from rescorer.errors import InputError, import_extra, located
from rescorer.features.keys import END_KEY
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates
from rescorer.text.normalisation import normalise
from rescorer.text.scripts import join_words
from rescorer.tokens import UNKNOWN

if TYPE_CHECKING:
    from rescorer.columns.pretrained.model import CausalModel

_HEARD_WORDS, _PROMPT_WORDS = 8, 24  # each costs as much time as a word of a hypothesis
_REACH = 8.0  # nats: the most by which the model is expected to prefer a candidate to the leader
_MOST_CONTENDERS = 50
_PRONOUN_I = re.compile(r"(?<!\S)i(?![^\s'])")


@dataclass(frozen=True, kw_only=True)
class Pretrained(Column):
    """Natural-log probabilities, less that of the likeliest candidate: the best is 0."""

    name: ClassVar[str] = "pretrained"
    default_weight: ClassVar[float] = 0.2
    slow: ClassVar[bool] = True

    source: str  # a name on the Hugging Face Hub, or an absolute path

    @classmethod
    def open(cls, name_or_folder: str | Path) -> "Pretrained":
        """Loads the model at once, so that a wrong name fails before any long work."""
        folder = Path(name_or_folder).expanduser()
        column = cls(source=str(folder.resolve() if folder.exists() else name_or_folder))
        load_model(column.source)
        return column

    def score(
        self, candidates: Candidates, moment: Moment, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        return self.score_many([Question(candidates, moment, weights)])[0]

    def score_many(self, questions: Sequence[Question]) -> list[np.ndarray]:
        columns = [np.zeros(len(one.candidates.hypotheses)) for one in questions]
        contenders = (self._contenders(one.candidates, one.weights) for one in questions)
        unsettled = {at: chosen for at, chosen in enumerate(contenders) if len(chosen) > 1}
        lists = [_texts(questions[at], chosen) for at, chosen in unsettled.items()]
        compared = load_model(self.source).compare(lists) if lists else []
        for (at, chosen), logprobs in zip(unsettled.items(), compared, strict=True):
            # A skipped candidate is level with the worst here, and so stays behind that one.
            columns[at][:] = logprobs.min() - logprobs.max()
            columns[at][chosen] = logprobs - logprobs.max()
        return columns

    @property
    def reads(self) -> Sequence[str]:
        return ("conversation", "prompt")

    def _contenders(
        self, candidates: Candidates, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        """The candidates near enough to the leader for this column to change the winner."""
        if weights is None:
            return np.arange(len(candidates.hypotheses))
        totals = weighted_sum(candidates.scores, weights)
        best = np.argsort(-totals, kind="stable")[:_MOST_CONTENDERS]
        return best[totals[best[0]] - totals[best] < _REACH * abs(weights[self.name])]


@lru_cache(maxsize=2)
def load_model(source: str) -> "CausalModel":
    if (Path(source).is_absolute() or source.startswith((".", "~"))) and not Path(source).is_dir():
        raise InputError(f"pretrained model {source}: no such folder")
    import_extra("torch", "pretrained")
    import_extra("transformers", "pretrained")
    from rescorer.columns.pretrained.model import CausalModel

    with located(f"pretrained model {source}"):
        return CausalModel.load(source)


def as_prose(turns: Sequence[str]) -> str:
    """Each turn as a written sentence, whatever the decoder's own case and punctuation."""
    sentences = (_PRONOUN_I.sub("I", join_words([normalise(turn)])) for turn in turns)
    return " ".join(f"{sentence[:1].upper()}{sentence[1:]}." for sentence in sentences)


def _texts(question: Question, chosen: np.ndarray) -> list[str]:
    context, hypotheses = _said_before(question.moment), question.candidates.hypotheses
    texts = [as_prose([*context, hypotheses[index].text]) for index in chosen]
    return [text.removesuffix(".") for text in texts] if question.moment.record.partial else texts


def _said_before(moment: Moment) -> list[str]:
    """The last words of the conversation and the prompt, by turn. Unknown words are lost."""
    vocabulary, keys = moment.ngram.vocabulary, moment.heard["key"][-_HEARD_WORDS:]
    words = [
        "\n" if key == END_KEY else vocabulary.words[word]
        for key, word in zip(keys, vocabulary.ids(keys), strict=True)
        if key == END_KEY or word != UNKNOWN
    ]
    words += normalise(moment.record.prompt or "").split()[-_PROMPT_WORDS:]
    return [turn for turn in " ".join(words).split("\n") if turn.strip()]

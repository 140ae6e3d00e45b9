"""Declared networks as a context part: each one's prediction is mixed with the n-gram."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rescorer.dbn import Model
from rescorer.dbn.trellis import Trellis
from rescorer.errors import InputError, located
from rescorer.lm.part import Mixture, Moment, Part, Prediction
from rescorer.lm.topic.lexicon import Lexicon
from rescorer.tokens import END, Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting
    from rescorer.lm.topic.text import Text

_DEFAULT_NETWORKS = "rescorer.lm.topic.default:networks"
_LEAST_TOKENS = 200  # below this there are no classes to find
_EXPLAINED_TOPICS = 5
_EXPLAINED_WORDS = 5


@dataclass(frozen=True, kw_only=True)
class Topic(Part):
    name: ClassVar[str] = "topic"
    settings: ClassVar[tuple[str, ...]] = ("networks",)

    lexicon: Lexicon
    models: dict[str, Model]
    topic_words: dict[str, np.ndarray]  # for the models with topics: [topics, n] vocabulary ids

    @classmethod
    def fit(cls, job: "Fitting") -> "Topic | None":
        # Imported here because serving has no need of SciPy.
        from rescorer.lm.topic.text import Text
        from rescorer.lm.topic.topics import TABLE, telling_words

        words = job.train.tokens.word
        if cls.name not in job.contexts or np.count_nonzero(words > END) < _LEAST_TOKENS:
            return None
        text = Text(job)
        models = _declared(job.settings.get("networks", _DEFAULT_NETWORKS), text)
        listed = {
            name: telling_words(text, one) for name, one in models.items() if TABLE in one.named
        }
        return cls(lexicon=text.lexicon, models=models, topic_words=listed)

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction:
        data, share = {"word": self.lexicon.number[tokens.word]}, self.lexicon.share[tokens.word]
        starts = self._starts(moment.carried.get(self.name, b""))
        runs = {
            name: model.forward(data, tokens.parent, starts.get(name))
            for name, model in self.models.items()
        }
        note = None
        if moment.record.explain:
            ends = np.flatnonzero(tokens.word == END)
            note = self._mixture(runs, ends, moment.ngram.vocabulary.words)
        no_evidence = np.empty((len(share), 0))
        mixtures = [
            Mixture(f"{self.name}.{name}", run.probability * share, no_evidence)
            for name, run in runs.items()
        ]
        sticky = [runs[name] for name in self._spans]

        def carry(end: int) -> bytes:
            return b"".join(run.sticky_after(end).astype("<f4").tobytes() for run in sticky)

        return Prediction(mixtures, (self.name,), carry if sticky else None, note)

    @property
    def span(self) -> int:
        return 2

    def describe(self, words: Sequence[str]) -> dict[str, Any]:
        networks = {
            name: dict(zip(model.variables, model.sizes, strict=True))
            for name, model in self.models.items()
        }
        listed = (row for rows in self.topic_words.values() for row in rows)
        return {"networks": networks, "topics": [" ".join(words[i] for i in row) for row in listed]}

    @cached_property
    def _spans(self) -> dict[str, slice]:
        """Where each model that has a sticky variable keeps its belief, in what is carried."""
        spans, begin = {}, 0
        for name, model in self.models.items():
            if model.lanes > 1:
                spans[name], begin = slice(begin, begin + model.lanes), begin + model.lanes
        return spans

    def _starts(self, carried: bytes) -> dict[str, np.ndarray]:
        """The carried beliefs. One that an impossible word has emptied starts afresh."""
        if len(carried) != 4 * sum(span.stop - span.start for span in self._spans.values()):
            return {}
        values = np.frombuffer(carried, "<f4").astype(float)
        totals = {name: values[span].sum() for name, span in self._spans.items()}
        return {
            name: values[self._spans[name]] / total for name, total in totals.items() if total > 0
        }

    def _mixture(
        self, runs: Mapping[str, Trellis], ends: np.ndarray, words: Sequence[str]
    ) -> list[dict[str, Any]]:
        """The likeliest topics after this utterance, averaged over its hypotheses."""
        notes = []
        for name, listed in self.topic_words.items():
            belief = sum(map(runs[name].sticky_after, ends), np.zeros(len(listed))) / max(
                len(ends), 1
            )
            for topic in np.argsort(-belief)[:_EXPLAINED_TOPICS].tolist():
                telling = " ".join(words[index] for index in listed[topic, :_EXPLAINED_WORDS])
                notes.append(
                    {"topic": topic, "weight": round(float(belief[topic]), 4), "words": telling}
                )
        return notes


def _declared(setting: Any, text: "Text") -> dict[str, Model]:
    """Call the `networks` setting: a function, or its name as `module:function`."""
    with located("the `networks` setting"):
        try:
            function = resolve_name(setting) if isinstance(setting, str) else setting
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(str(error)) from None
        if not callable(function):
            raise InputError("expected a function, as in my_module:my_networks")
        made = function(text)
        models = dict(made) if isinstance(made, Mapping) else {"network": made}
        if not all(isinstance(model, Model) for model in models.values()):
            raise InputError("the function must return what `text.fit` gave, or a dict of those")
    return models

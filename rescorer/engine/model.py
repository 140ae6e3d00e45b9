"""`Rescorer`: a language model, score columns and their weights, as one immutable object."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from rescorer import limits
from rescorer.acoustics.word_times import word_times
from rescorer.columns.column import Candidates, Column
from rescorer.columns.weights import (
    DEFAULTS,
    PARTS,
    POSTERIOR,
    REPLACED,
    TOTAL,
    Tuning,
    Weights,
    highest_oov_weight,
)
from rescorer.engine.plain import PlainScorer
from rescorer.engine.ranking import rank_candidates
from rescorer.engine.remembering import after_reading, after_rescoring
from rescorer.engine.result_building import answer
from rescorer.engine.scoring import score_record
from rescorer.errors import InputError, located
from rescorer.features.keys import encode
from rescorer.io.files import FilePath
from rescorer.lm.combined import LanguageModel, Predictions
from rescorer.lm.part import Moment
from rescorer.lm.state import State
from rescorer.ngram.prefix_tree import chains
from rescorer.ngram.tables import Ngram
from rescorer.records import Name, Record, RecordLike, parse_record
from rescorer.results import Result
from rescorer.storage import folder
from rescorer.storage.loading import open_model
from rescorer.tokens import Tokens

States = MutableMapping[Name, State]

_NO_STATE = State()
_UNTUNED = Tuning({})
_CONTEXT_FIELDS = ("timestamp", "room", "regions", "audio", "volume", "prompt")


@dataclass(frozen=True, repr=False, eq=False)
class Rescorer:
    lm: LanguageModel
    columns: tuple[Column, ...] = ()
    tunings: Mapping[str, Tuning] = field(default_factory=dict)  # by kind of first pass
    fingerprint: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    first_pass_lm: Ngram | None = None
    # A call that makes it again, so that pickling need not copy arrays. `replace` drops it.
    _recipe: tuple[Any, ...] | None = field(default=None, init=False)

    @classmethod
    def load(
        cls, path: FilePath | None = None, *, first_pass_lm: FilePath | None = None
    ) -> "Rescorer":
        """A model folder, an ARPA file, or a KenLM or Sphinx binary; by default, general English.

        `first_pass_lm` is the decoder's own LM, to be taken out of its scores exactly.
        """
        old = open_model(first_pass_lm).lm if first_pass_lm else None
        if old and any(part.essential for part in old.parts):
            raise InputError(f"{first_pass_lm}: give the first pass's LM as ARPA, not as a binary")
        model = cls(*open_model(path), old.ngram if old else None)
        paths = (Path(p).resolve() if p and Path(p).exists() else p for p in (path, first_pass_lm))
        return model._remade_by(_load_again, *paths, model.fingerprint, model.tunings)

    def save(self, path: FilePath) -> None:
        folder.save(folder.Stored(self.lm, self.columns, self.tunings), path)

    def score(self, texts: Iterable[str], *, normalise: bool = True) -> np.ndarray:
        """The natural-log probability of each text, sentence end included, with no context."""
        return self._plain.score(texts, normalise)

    def rescore(self, record: RecordLike, state: State | None = None) -> Result:
        """Rerank one record. Pass the `state` of the conversation's previous result."""
        return self._rescore(parse_record(record), state)[0]

    def rescore_many(
        self, records: Iterable[RecordLike], states: States | None = None
    ) -> Iterator[Result]:
        """Lazily and in order, carrying each conversation forward in `states`."""
        return (result for result, _ in self.walk(records, states))

    def walk(
        self, records: Iterable[RecordLike], states: States | None = None, tuning: bool = False
    ) -> Iterator[tuple[Result, Candidates]]:
        """`rescore_many`, with each result's candidates."""
        states = {} if states is None else states
        for record in map(parse_record, records):
            name = record.conversation if self.lm.parts or self.columns else None
            state = None if name is None else states.get(name)
            result, candidates = self._rescore(record, state, tuning)
            if name is not None:
                states[name] = result.state
            yield result, candidates

    def _rescore(
        self, record: Record, state: State | None, tuning: bool = False
    ) -> tuple[Result, Candidates]:
        moment = self.moment(record, state)
        self._warn_of_unused(record, moment.warnings)
        try:
            scored = score_record(self, moment, tuning)
            ranking = rank_candidates(scored, self.tuning(scored.candidates.kind), moment.warnings)
            result = answer(scored, ranking, self.lm, moment)
        except InputError:
            with located(record.read_from):
                raise
        kept = scored._replace(searched=None) if scored.searched else scored  # it may be large
        turn = record, self.fingerprint, kept, ranking.order[0], ranking.shares
        result.follow_with(partial(after_rescoring, state or _NO_STATE, *turn))
        return result, scored.candidates

    def remember(
        self, state: State | None, turn_id: Name | None, speaker: Name | None, text: str
    ) -> State:
        """Add a turn that is known to be right, or replace the one with that id."""
        return self.read(Record(turn_id, speaker=speaker, text=text), state)[2]

    def read(self, record: Record, state: State | None) -> tuple[Tokens, Predictions, State]:
        """Follow a record's reference: its tokens, the parts' predictions, and the next state."""
        sentences = encode([record.reference or ""])
        limits.WORDS.check(len(sentences.keys))
        tokens = chains(self.lm.ngram.tables, *sentences, word_times([record.words], sentences))
        with located(record.read_from):
            predictions = self.lm.predict(tokens, self.moment(record, state))
        turn = record, self.fingerprint, sentences.keys, predictions
        return tokens, predictions, after_reading(state or _NO_STATE, *turn)

    def moment(self, record: Record, state: State | None = None) -> Moment:
        if state is None:
            return Moment(record, self.lm.ngram, _NO_STATE.heard, {}, list(record.warnings))
        if not isinstance(state, State):
            raise InputError("`state` takes the `state` of an earlier result")
        heard, carried = state.before(record.id, self.fingerprint)
        return Moment(record, self.lm.ngram, heard, carried, list(record.warnings))

    def weighed_as(self, kind: str) -> str:
        """The kind of first pass whose weights apply to a record of this kind."""
        return REPLACED if kind == PARTS and self.first_pass_lm else kind

    def tuning(self, kind: str) -> Tuning:
        like = TOTAL if kind == POSTERIOR else kind
        return self.tunings.get(kind) or self.tunings.get(like, _UNTUNED)

    @cached_property
    def weights(self) -> dict[str, Weights]:
        """For each kind of first pass, the weight of each column: tuned, else the default."""
        weights = {}
        for kind, defaults in DEFAULTS.items():
            oov = highest_oov_weight(defaults["lm"], self.lm.ngram.unknown_advantage)
            extra = {column.name: column.default_weight for column in self.columns}
            weights[kind] = defaults | {"oov": oov, "phrases": 1.0} | extra
            weights[kind] |= self.tuning(kind).weights
        return weights

    @property
    def contexts(self) -> list[str]:
        return [part.name for part in self.lm.parts if not part.essential]

    def with_tunings(self, tunings: Mapping[str, Tuning]) -> "Rescorer":
        model = replace(self, tunings={**self.tunings, **tunings})
        return model._remade_by(Rescorer.with_tunings, self, tunings)

    def with_column(self, column: Column) -> "Rescorer":
        """This model with one more column, after the others. It replaces any of the same name."""
        others = tuple(other for other in self.columns if other.name != column.name)
        model = replace(self, columns=(*others, column))
        return model._remade_by(Rescorer.with_column, self, column)

    def without(self, name: str) -> "Rescorer":
        """This model with one context left out, or with one column's weight at 0."""
        if name in self.contexts:
            parts = tuple(part for part in self.lm.parts if part.name != name)
            model = replace(self, lm=replace(self.lm, parts=parts))
        elif any(name in weights for weights in self.weights.values()):
            tunings = {
                kind: replace(self.tuning(kind), weights=weights | {name: 0.0})
                for kind, weights in self.weights.items()
            }
            columns = tuple(column for column in self.columns if column.name != name)
            model = replace(self, columns=columns, tunings=tunings)
        else:
            raise InputError(f"the model has no context or column named {name!r}")
        return model._remade_by(Rescorer.without, self, name)

    def describe(self) -> dict[str, Any]:
        ngram = self.lm.ngram
        return {
            "fingerprint": self.fingerprint,
            "format_version": folder.VERSION,
            "order": max(ngram.order, *(p.span + 1 for p in self.lm.parts if p.essential), 0),
            "vocabulary": len(ngram.vocabulary),
            "ngrams": ngram.counts,
            "contexts": self.contexts,
            "reads": sorted(self._reads),
            "columns": [column.name for column in self.columns],
            "weights": self.weights,
            "tuned": sorted(self.tunings),
        }

    def warm_up(self) -> None:
        """Load or compile every kernel that a request can need."""
        from rescorer.engine.warm_up import RECORDS

        examples = [RECORDS[0] | part.example_context for part in self.lm.parts]
        for result in self.rescore_many([*RECORDS, *examples]):
            self.remember(result.state, None, None, result.text)
        self.score(["turn on the lights"])

    def __reduce__(self) -> tuple[Any, ...]:
        contents = self.lm, self.columns, self.tunings, self.fingerprint, self.first_pass_lm
        return self._recipe or (Rescorer, contents)

    def _remade_by(self, function: Callable[..., "Rescorer"], *arguments: Any) -> "Rescorer":
        object.__setattr__(self, "_recipe", (function, arguments))
        return self

    @cached_property
    def _reads(self) -> frozenset[str]:
        readers = (*self.lm.parts, *self.columns)
        return frozenset(name for reader in readers for name in reader.reads)  # type: ignore[attr-defined]

    @cached_property
    def _unread_fields(self) -> list[str]:
        return [name for name in _CONTEXT_FIELDS if name not in self._reads]

    @cached_property
    def _plain(self) -> PlainScorer:
        return PlainScorer(self.lm)

    def _warn_of_unused(self, record: Record, warnings: list[str]) -> None:
        for name in self._unread_fields:
            if getattr(record, name):
                warnings.append(f"`{name}` was not used: the model was not trained for it")
        for name in record.weights or ():
            if not any(name in weights for weights in self.weights.values()):
                warnings.append(f"the weight {name[:80]!r} names no score of this model")


def _load_again(
    path: Path | None, first_pass_lm: Path | None, fingerprint: str, tunings: dict[str, Tuning]
) -> Rescorer:
    model = Rescorer.load(path, first_pass_lm=first_pass_lm)
    if (model.fingerprint, model.tunings) != (fingerprint, tunings):
        raise InputError(f"{path}: the model changed while the job was running")
    return model

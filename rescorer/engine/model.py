"""`Rescorer`: a language model, score columns and their weights, as one immutable object."""

import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rescorer import limits
from rescorer.columns.column import Column
from rescorer.columns.weights import (
    COMBINED,
    DEFAULTS,
    PARTS,
    POSTERIOR,
    REPLACED,
    TOTAL,
    UNTUNED,
    Tuning,
    Weights,
    highest_oov_weight,
)
from rescorer.combination.learned import Learned
from rescorer.engine.batching import States, in_order, run_each, run_one, window_size
from rescorer.engine.pipeline import Outcome
from rescorer.engine.plain import PlainScorer
from rescorer.engine.remembering import after_reading
from rescorer.errors import InputError, located
from rescorer.io.array_folder import VERSION
from rescorer.io.files import FilePath
from rescorer.lm.combined import LanguageModel, Predictions
from rescorer.lm.corpus import references_in
from rescorer.lm.part import Moment
from rescorer.lm.state import State
from rescorer.ngram.prefix_tree import chains
from rescorer.ngram.tables import Ngram
from rescorer.proposals.proposer import Proposer
from rescorer.records import Name, Record, RecordLike, parse_record
from rescorer.results import Result
from rescorer.storage import folder
from rescorer.storage.loading import open_model
from rescorer.tokens import Tokens

if TYPE_CHECKING:
    from rescorer.glossary import Glossary

_NO_STATE = State()
_CONTEXT_FIELDS = ("timestamp", "room", "regions", "audio", "volume", "prompt")


@dataclass(frozen=True, repr=False, eq=False)
class Rescorer:
    lm: LanguageModel
    columns: tuple[Column, ...] = ()
    tunings: Mapping[str, Tuning] = field(default_factory=dict)  # by kind of first pass
    # Of what was trained. A conversation's carried states hold only under the same one.
    checksum: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    proposers: tuple[Proposer, ...] = ()
    combiner: Learned | None = None  # what training showed of several recognizers
    first_pass_lm: Ngram | None = None
    glossary: "Glossary | None" = None  # for every record; it is not saved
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
        return model._remade_by(_load_again, *paths, model.fingerprint)

    def save(self, path: FilePath) -> None:
        stored = self.lm, self.columns, self.tunings, "", self.proposers, self.combiner
        folder.save(folder.Stored(*stored), path)

    def score(self, texts: Iterable[str], *, normalise: bool = True) -> np.ndarray:
        """The natural-log probability of each text, sentence end included, with no context."""
        return self._plain.score(texts, normalise)

    def rescore(self, record: RecordLike, state: State | None = None) -> Result:
        """Rerank one record. Pass the `state` of the conversation's previous result."""
        return run_one(self, self.moment(parse_record(record), state)).result

    def rescore_many(
        self, records: Iterable[RecordLike], states: States | None = None, read_ahead: bool = False
    ) -> Iterator[Result]:
        """Lazily and in order, carrying each conversation forward in `states`.

        With `read_ahead`, many records are scored at a time, which is faster. Leave it off
        if the next record may wait for this one's result, or if you change `states` in between.
        A list with no `states` is always read ahead.
        """
        return (outcome.result for outcome in self.walk(records, states, read_ahead=read_ahead))

    def rescore_batch(
        self, turns: Sequence[tuple[Record, State | None]]
    ) -> list[Result | InputError]:
        """Records that do not depend on each other, each with its state. A bad one fails alone."""
        outcomes = run_each(self, [self.moment(record, state) for record, state in turns])
        return [one if isinstance(one, InputError) else one.result for one in outcomes]

    def walk(
        self,
        records: Iterable[RecordLike],
        states: States | None = None,
        tuning: bool = False,
        read_ahead: bool = False,
    ) -> Iterator[Outcome]:
        """`rescore_many`, with each result's candidates."""

        def step(turns: list[tuple[Record, State | None]]) -> Sequence[Outcome | InputError]:
            return run_each(self, [self.moment(record, state) for record, state in turns], tuning)

        if states is None:
            read_ahead = read_ahead or isinstance(records, Sequence)
            states = {} if self.lm.parts or self.columns else None  # else nothing would read them
        most = window_size(self.slow) if read_ahead else 1
        return in_order(records, states, step, attrgetter("result.state"), most)

    @cached_property
    def fingerprint(self) -> str:
        """What results name as their `model`. It changes with the weights too."""
        members: tuple[Any, ...] = (*self.lm.parts, *self.columns, *self.proposers)
        names = [member.name for member in members]
        names += [self.combiner.checksum] if self.combiner else []
        return f"{zlib.crc32(repr((self.checksum, names, self.tunings)).encode()):08x}"

    @cached_property
    def slow(self) -> bool:
        """Whether even a short list takes milliseconds or more."""
        return any(column.slow for column in self.columns)

    def remember(
        self, state: State | None, turn_id: Name | None, speaker: Name | None, text: str
    ) -> State:
        """Add a turn that is known to be right, or replace the one with that id."""
        from rescorer.proposals.respelling.overheard import with_terms_of

        state = self.read(Record(turn_id, speaker=speaker, text=text), state)[2]
        return with_terms_of(text, turn_id, state, self.checksum)

    def read(self, record: Record, state: State | None) -> tuple[Tokens, Predictions, State]:
        """Follow a record's reference: its tokens, the parts' predictions, and the next state."""
        spoken = record if record.reference is not None else Record(text="")
        sentences, times = references_in([spoken], self.lm.ngram.vocabulary)
        limits.WORDS.check(len(sentences.keys))
        tokens = chains(self.lm.ngram.tables, *sentences, times)
        with located(record.read_from):
            predictions = self.lm.predict(tokens, self.moment(record, state))
        turn = record, self.checksum, sentences.keys, predictions
        return tokens, predictions, after_reading(state or _NO_STATE, *turn)

    def moment(self, record: Record, state: State | None = None) -> Moment:
        if state is None:
            return Moment(record, self.lm.ngram, _NO_STATE, _NO_STATE.heard, {}, self.glossary)
        if not isinstance(state, State):
            raise InputError("`state` takes the `state` of an earlier result")
        heard, carried = state.before(record.id, self.checksum)
        return Moment(record, self.lm.ngram, state, heard, carried, self.glossary)

    def weighed_as(self, kind: str) -> str:
        """The kind of first pass whose weights apply to a record of this kind."""
        return REPLACED if kind == PARTS and self.first_pass_lm else kind

    def tuning(self, kind: str) -> Tuning:
        like = TOTAL if kind == POSTERIOR else kind
        return self.tunings.get(kind) or self.tunings.get(like, UNTUNED)

    @cached_property
    def weights(self) -> dict[str, Weights]:
        """For each kind of first pass, the weight of each column: tuned, else the default."""
        weights = {}
        for kind, defaults in DEFAULTS.items():
            oov = highest_oov_weight(defaults["lm"], self.lm.ngram.unknown_advantage)
            extra = {column.name: column.default_weight for column in self.columns}
            whole = dict.fromkeys(("phrases", "edits", "guard"), 1.0)
            weights[kind] = defaults | {"oov": oov} | whole | extra
            if kind == COMBINED:
                weights[kind] |= dict.fromkeys(("oov", "phrases", *extra), 0.0)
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

    def with_proposer(self, proposer: Proposer) -> "Rescorer":
        """This model with one more proposer. It replaces any of the same name."""
        others = tuple(other for other in self.proposers if other.name != proposer.name)
        model = replace(self, proposers=(*others, proposer))
        return model._remade_by(Rescorer.with_proposer, self, proposer)

    def with_phrases(self, glossary: "Glossary") -> "Rescorer":
        """This model with one more glossary for every record. It counts before those it has."""
        model = replace(self, glossary=glossary + self.glossary if self.glossary else glossary)
        return model._remade_by(Rescorer.with_phrases, self, glossary)

    def with_combiner(self, combiner: Learned | None) -> "Rescorer":
        return replace(self, combiner=combiner)._remade_by(Rescorer.with_combiner, self, combiner)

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
            "format_version": VERSION,
            "order": max(ngram.order, *(p.span + 1 for p in self.lm.parts if p.essential), 0),
            "vocabulary": len(ngram.vocabulary),
            "ngrams": ngram.counts,
            "contexts": self.contexts,
            "reads": sorted(self._reads),
            "columns": [column.name for column in self.columns],
            "proposers": [proposer.name for proposer in self.proposers],
            "sources": list(self.combiner.sources) if self.combiner else [],
            "weights": self.weights,
            "tuned": sorted(self.tunings),
        }

    def warm_up(self) -> None:
        """Load or compile every kernel that a request can need."""
        from rescorer.engine.warm_up import warm_up

        warm_up(self)

    def unused_in(self, record: Record) -> list[str]:
        """A warning for each thing in the record that this model cannot use."""
        warnings = []
        for name in self._unread_fields:
            if getattr(record, name):
                warnings.append(f"`{name}` was not used: the model was not trained for it")
        if record.profile is not None and "profile" not in self._reads:
            warnings.append("`profile` was not used: only the service keeps profiles")
        for name in record.weights or ():
            if not any(name in weights for weights in self.weights.values()):
                warnings.append(f"the weight {name[:80]!r} names no score of this model")
        return warnings

    def __reduce__(self) -> tuple[Any, ...]:
        contents = tuple(getattr(self, one.name) for one in fields(self) if one.init)
        return self._recipe or (Rescorer, contents)

    def _remade_by(self, function: Callable[..., "Rescorer"], *arguments: Any) -> "Rescorer":
        object.__setattr__(self, "_recipe", (function, arguments))
        return self

    @cached_property
    def _reads(self) -> frozenset[str]:
        readers = (*self.lm.parts, *self.columns, *self.proposers)
        return frozenset(name for reader in readers for name in reader.reads)  # type: ignore[attr-defined]

    @cached_property
    def _unread_fields(self) -> list[str]:
        return [name for name in _CONTEXT_FIELDS if name not in self._reads]

    @cached_property
    def _plain(self) -> PlainScorer:
        return PlainScorer(self.lm)


def _load_again(path: Path | None, first_pass_lm: Path | None, fingerprint: str) -> Rescorer:
    model = Rescorer.load(path, first_pass_lm=first_pass_lm)
    if model.fingerprint != fingerprint:
        raise InputError(f"{path}: the model changed while the job was running")
    return model

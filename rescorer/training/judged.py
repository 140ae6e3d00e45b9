"""Candidates with their errors, as weights are fitted on them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.columns.guard import DIFFERENCE, Guard
from rescorer.columns.weights import Weights, weighted_sum
from rescorer.errors import located
from rescorer.features.keys import encode, split_keys
from rescorer.lm.corpus import reference_of
from rescorer.proposals.candidates import Candidates
from rescorer.records import Record
from rescorer.text.alignment import distances
from rescorer.text.normalisation import join_lines
from rescorer.text.styles import Style, in_style
from rescorer.tokens import Sentences
from rescorer.training.lists import Lists


class Judged(NamedTuple):
    """One record's candidates, against its reference."""

    kind: str
    columns: dict[str, np.ndarray]
    errors: np.ndarray
    decoder_total: np.ndarray  # NaN where the decoder gave none
    words: int
    decoded: int  # the rest were proposed
    differences: np.ndarray  # for the guard; all zeros where it does not look

    @classmethod
    def of(cls, record: Record, candidates: Candidates, style: Style = "standard") -> "Judged":
        with located(record.read_from):
            reference, sentences = _compared(record, candidates, style)
        errors = distances(reference, sentences)
        totals = np.array([hypothesis.score for hypothesis in candidates.hypotheses], float)
        scores, decoded = dict(candidates.scores), candidates.decoded
        differences = candidates.differences
        if differences is None:
            differences = np.zeros(len(errors), DIFFERENCE)
        return cls(candidates.kind, scores, errors, totals, len(reference), decoded, differences)

    def without(self, names: Collection[str]) -> "Judged":
        """As it would be without these columns and what they proposed."""
        kept = slice(self.decoded)
        return self._replace(
            columns={name: held[kept] for name, held in self.columns.items() if name not in names},
            errors=self.errors[kept],
            decoder_total=self.decoder_total[kept],
            differences=self.differences[kept],
        )


class Pool(NamedTuple):
    """Judged lists as flat arrays."""

    lists: Lists
    columns: dict[str, np.ndarray]
    differences: np.ndarray

    @classmethod
    def of(cls, groups: Sequence[list[Judged]]) -> "Pool":
        rows = bytearray().join(one.differences.data for group in groups for one in group)
        return cls(*flatten(groups), np.frombuffer(rows, DIFFERENCE))

    def scores(self, weights: Weights, guard: Guard) -> np.ndarray:
        own = {name: float(weights[name]) for name in self.columns}
        table = np.array([*self.columns.values()])
        taken_back = guard.column(self.differences, own, table)
        return weighted_sum(self.columns, own) + weights["guard"] * taken_back

    def errors_by_list(self, weights: Weights, guard: Guard) -> np.ndarray:
        return self.lists.errors[self.lists.winners(self.scores(weights, guard))]


def _compared(record: Record, candidates: Candidates, style: Style) -> tuple[np.ndarray, Sentences]:
    """The words of the reference, and of the candidates."""
    if style == "standard":
        return encode([reference_of(record)]).keys, candidates.sentences
    texts = [reference_of(record), *(one.shown for one in candidates.hypotheses)]
    keys, bounds = split_keys(join_lines(in_style(texts, style, record.language)), len(texts))
    return keys[: bounds[1]], Sentences(keys[bounds[1] :], bounds[1:] - bounds[1])


def flatten(groups: Sequence[list[Judged]]) -> tuple[Lists, dict[str, np.ndarray]]:
    """One list for each group. A column that a record lacks is 0 there."""
    judged = [one for group in groups for one in group]
    bounds = np.cumsum([0, *(sum(len(one.errors) for one in group) for group in groups)])
    columns = {
        name: np.concatenate([one.columns.get(name, np.zeros(len(one.errors))) for one in judged])
        for name in dict.fromkeys(name for one in judged for name in one.columns)
    }
    return Lists(np.concatenate([one.errors for one in judged]), bounds), columns

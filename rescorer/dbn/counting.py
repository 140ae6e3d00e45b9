"""First parameters for a network's tables, counted from slices in which every value is known."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.dbn.network import (
    Derived,
    Distribution,
    Network,
    Switch,
    Table,
    Variable,
    below,
    parts_of,
    split,
)
from rescorer.errors import InputError
from rescorer.ngram.discounts import counts_of_counts, estimated_discounts

UNLABELLED = -1  # allowed for the sticky variable only
POOLED_SHARE = 0.5  # of a table with a sticky parent, how much is common to all its values


class Entries(NamedTuple):
    """A table's rows, keyed `context * (size + 1) + value`. Value `size` is the leftover."""

    keys: np.ndarray  # int64
    probability: np.ndarray  # [keys, 1], or a column for each value of a sticky parent


class Slices:
    """Labelled data, with the values of derived variables and of earlier slices worked out."""

    def __init__(self, network: Network, labels: Mapping[str, np.ndarray]) -> None:
        self.network = network
        self.labels = {name: labels[name] for name in network.sizes if name in labels}
        self.length = len(next(iter(self.labels.values()), ()))
        for name, values in self.labels.items():
            least = UNLABELLED if name == network.sticky_name else 0
            if len(values) != self.length or np.any(
                (values < least) | (values >= network.sizes[name])
            ):
                raise InputError(f"{name!r} needs a label below its size for every slice")
        first = np.arange(self.length) == 0
        if network.restart and self.length:
            first[1:] = self.column(network.restart)[:-1] == 0
        index = np.arange(self.length)
        self.depth = index - np.maximum.accumulate(index * first)
        self._derive([one for one in network.variables if isinstance(one, Derived)])

    def column(self, parent: str, rows: np.ndarray | None = None) -> np.ndarray:
        name, lag = split(parent)
        if name not in self.labels:
            raise InputError(f"{name!r} needs labels, or its tables need a `start`")
        rows = np.arange(self.length) if rows is None else rows
        if not lag:
            return self.labels[name][rows]
        return np.where(self.depth[rows] >= lag, self.labels[name][np.maximum(rows - lag, 0)], 0)

    def keys(self, variable: Variable, table: Table, rows: np.ndarray) -> np.ndarray:
        parents = self.network.indexing(table)
        context = np.zeros(len(rows), np.int64)
        for parent, size in zip(parents, self.network.shape(parents), strict=True):
            context = context * size + self.column(parent, rows)
        return context * (variable.size + 1) + self.column(variable.name, rows)

    def _derive(self, variables: Sequence[Derived]) -> None:
        """All slices at once; or depth by depth, if earlier derived values are needed."""
        derived = {one.name: np.zeros(self.length, np.int32) for one in variables}
        self.labels |= derived
        batches = [np.arange(self.length)]
        needs = [split(parent) for one in variables for parent in one.parents]
        if any(lag and name in derived for name, lag in needs):
            batches = np.split(np.argsort(self.depth), np.cumsum(np.bincount(self.depth)))
        for rows in batches:
            for one in variables:
                parents = tuple(self.column(parent, rows) for parent in one.parents)
                self.labels[one.name][rows] = one.values[parents]


def first_entries(
    network: Network, labels: Mapping[str, np.ndarray], known: Mapping[str, Entries]
) -> dict[str, Entries]:
    """The entries of every table, by name: those `known`, else its `start`, else counted."""
    tables = {
        network.name_of(variable, part): (variable, part)
        for variable, part in network.uses
        if isinstance(part, Table)
    }
    entries = {
        name: known[name] if name in known else _from_start(network, table)
        for name, (_, table) in tables.items()
        if name in known or table.start is not None
    }
    if len(entries) == len(tables):
        return entries
    slices = Slices(network, labels)
    for name, events in _events(slices).items():
        if name not in entries:
            variable, table = tables[name]
            keys, rows = map(np.concatenate, zip(*events, strict=True))
            if network.sticky and network.sticky.name in table.parents:
                columns = slices.column(network.sticky.name, rows)
                entries[name] = _by_column(keys, columns, variable.size, network.sticky.size)
            else:
                entries[name] = _counted(keys, variable.size, table.discounted, table.least)
    return entries


def _events(slices: Slices) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    """The keys that each table counts, and the slices they come from."""
    events = defaultdict(list)
    for variable in slices.network.variables:
        parts = parts_of(variable)[::-1]
        reaches: dict[Distribution, np.ndarray] = defaultdict(lambda: np.zeros(slices.length, bool))
        for part in parts:
            rows = np.arange(slices.length) if part is parts[0] else np.flatnonzero(reaches[part])
            if isinstance(part, Table):
                keys = slices.keys(variable, part, rows)
                events[slices.network.name_of(variable, part)].append((keys, rows))
                if part.discounted:  # Kneser-Ney: what lies below counts each event once
                    rows = rows[np.unique(keys, return_index=True)[1]]
            for index, lower in enumerate(below(part)):
                if isinstance(part, Switch):
                    case = np.minimum(slices.column(part.parent, rows), len(part.cases) - 1)
                    reaches[lower][rows[case == index]] = True
                else:
                    reaches[lower][rows] = True
    return events


def _from_start(network: Network, table: Table) -> Entries:
    assert table.start is not None
    leftover = np.maximum(1 - table.start.sum(axis=-1, keepdims=True), 0)
    dense = np.concatenate([table.start, np.where(leftover > 1e-6, leftover, 0)], axis=-1)
    if network.sticky and network.sticky.name in table.parents:
        dense = np.moveaxis(dense, table.parents.index(network.sticky.name), -1)
    else:
        dense = dense[..., None]
    rows = dense.reshape(-1, dense.shape[-1])
    is_leftover = np.arange(len(rows)) % dense.shape[-2] == dense.shape[-2] - 1
    keys = np.flatnonzero(rows.any(axis=1) | is_leftover)
    return Entries(keys, rows[keys])


def _counted(events: np.ndarray, size: int, discounted: bool = False, least: int = 1) -> Entries:
    keys, counts = np.unique(events, return_counts=True)
    contexts, context = np.unique(keys // (size + 1), return_inverse=True)
    discount = _discounts(counts)[np.minimum(counts, 3) - 1] if discounted else np.zeros(len(keys))
    totals = np.bincount(context, counts)
    own, leftover = (counts - discount) / totals[context], np.bincount(context, discount) / totals
    kept = np.concatenate([totals[context], totals]) >= least
    return Entries(
        np.concatenate([keys, contexts * (size + 1) + size])[kept],
        np.concatenate([own, leftover]).astype(np.float32)[kept, None],
    )


def _discounts(counts: np.ndarray) -> np.ndarray:
    """For counts of 1, 2 and more, kept in range on little data."""
    return np.clip(estimated_discounts(counts_of_counts(counts) + 1), 0.3, (0.95, 1.95, 2.95))


def _by_column(events: np.ndarray, columns: np.ndarray, size: int, width: int) -> Entries:
    """Relative frequencies for each sticky value, smoothed with those of all slices."""
    keys, pooled = _counted(events, size)
    order = np.argsort(keys)
    keys, pooled = keys[order], pooled[order]
    counts = np.zeros((len(keys), width))
    labelled = columns != UNLABELLED
    np.add.at(counts, (np.searchsorted(keys, events[labelled]), columns[labelled]), 1)
    own = relative_frequencies(keys // (size + 1), counts, pooled)
    return Entries(keys, (1 - POOLED_SHARE) * own + POOLED_SHARE * pooled)


def relative_frequencies(contexts: np.ndarray, counts: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Each column of `counts` normalised within contexts; `old` where a context has no count."""
    distinct, context = np.unique(contexts, return_inverse=True)
    totals = np.zeros((len(distinct), counts.shape[1]))
    np.add.at(totals, context, counts)
    totals = totals[context]
    return np.where(totals > 0, counts / np.maximum(totals, np.finfo(float).tiny), old)

"""Growing the tree with scikit-learn, in memory that follows the corpus, not nodes x vocabulary."""

import warnings
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from rescorer.features.clock import HOUR
from rescorer.lm.corpus import Corpus
from rescorer.lm.time_place.situation import FIRST_REGION, UNSEEN_ROOM, Places, Situation
from rescorer.lm.time_place.tree import HOURS, LEAF, NODE, Tree
from rescorer.tokens import UNKNOWN

# Entropy hears rare words best, but its noise drowns a split that sets few words apart, as one
# region does. Dev chooses between the two.
CRITERIA = ("entropy", "gini")
MOST_LEAVES = 512

# scikit-learn keeps a count for every node and class, so rarer words share classes while it
# chooses the splits. The leaves are then filled with the words themselves, from the whole corpus.
_OWN_CLASSES, _SHARED_CLASSES = 1024, 512
_MOST_SAMPLES, _MOST_VALUES = 400_000, 20_000_000
_FEWEST_SAMPLES_IN_A_LEAF = 5


class Examples(NamedTuple):
    """A row for each training record, or for each of the rooms that it may be in."""

    columns: sparse.csr_array  # float32; 0 for a field that is not known, and NaN for an hour
    words: sparse.csr_array  # [rows, vocabulary]: counts, times the room's share
    knows: dict[str, np.ndarray]  # by field of Situation, the rows that have it

    @classmethod
    def of(
        cls, corpus: Corpus, situations: Iterable[Situation], places: Places, vocabulary: int
    ) -> "Examples":
        record, share, known = array("i"), array("f"), array("b")
        bounds, column, value = array("i", [0]), array("i"), array("f")
        for index, (clock, regions, rooms) in enumerate(situations):
            for room, weight in rooms or [(UNSEEN_ROOM, 1)]:
                active = [*(regions or ()), *([] if room == UNSEEN_ROOM else [room])]
                column.extend([*range(FIRST_REGION if clock else 0), *active])
                value.extend([*(clock or ()), *[1] * len(active)])
                bounds.append(len(column))
                record.append(index)
                share.append(weight)
                known.extend((clock is not None, regions is not None, room != UNSEEN_ROOM))
        columns = sparse.csr_array((value, column, bounds), (len(record), places.column_count))
        word = corpus.tokens.word
        said = sparse.csr_array(
            ((word != UNKNOWN).astype(np.float32), (corpus.record_of_token, word)),
            shape=(len(corpus.records), vocabulary),
        )
        words = sparse.csr_array(said[np.array(record)] * np.array(share)[:, None])
        words.eliminate_zeros()
        has = np.array(known, bool).reshape(-1, len(Situation._fields)).T
        return cls(columns, words, dict(zip(Situation._fields, has, strict=True)))

    def rows_with(self, fields: Iterable[str], columns: np.ndarray) -> np.ndarray:
        """Those that have these fields, and the hour if any of `columns` needs it."""
        known = [self.knows[field] for field in fields]
        if ((columns >= HOUR) & (columns < FIRST_REGION)).any():
            known.append(~np.isnan(self.hours))
        return np.flatnonzero(np.all(known, axis=0))

    @property
    def hours(self) -> np.ndarray:
        return self.columns[:, [HOUR]].toarray()[:, 0]

    def active(self, places: Places) -> sparse.csr_array:
        """[rows, regions]."""
        return self.columns[:, FIRST_REGION : places.first_area]

    def with_areas(self, places: Places) -> "Examples":
        """Examples that were made before `places` had its areas, with a column for each."""
        active = self.active(places)
        shares = active @ sparse.csr_array(places.membership)
        shares.data /= np.repeat(active.sum(axis=1), np.diff(shares.indptr))
        before, rooms = self.columns[:, : places.first_area], self.columns[:, places.first_area :]
        return self._replace(columns=sparse.hstack([before, shares, rooms], "csr"))


class Grown(NamedTuple):
    """A tree whose nodes are in the order in which they paid best, so any beginning is a tree."""

    nodes: np.ndarray
    counts: sparse.csr_array  # [vocabulary, nodes], at the leaves
    tallies: np.ndarray

    @property
    def leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    def pruned(self, leaves: int) -> Tree:
        size = min(2 * leaves - 1, len(self.nodes))
        kept = np.arange(len(self.nodes), dtype=np.int32)  # the node that takes each one's words
        for index, left in enumerate(self.nodes["left"]):
            if left >= size:
                kept[left : left + 2] = kept[index]
        counts = self.counts.copy()
        counts = sparse.csr_array((counts.data, kept[counts.indices], counts.indptr), counts.shape)
        counts.sum_duplicates()
        nodes = self.nodes[:size].copy()
        nodes["left"][nodes["left"] >= size] = LEAF
        first, leaf = counts.indptr.astype(np.int64), counts.indices.astype(np.int32)
        return Tree(
            nodes, self.tallies[:size], 0.0, 0.0, first, leaf, counts.data.astype(np.float32)
        )


def grow(examples: Examples, rows: np.ndarray, columns: np.ndarray, criterion: str) -> Grown:
    """A tree from these `columns` of these `rows` to their words."""
    inputs, words = examples.columns[rows][:, columns], examples.words[rows]
    most = min(_MOST_SAMPLES, _MOST_VALUES * len(rows) / max(inputs.nnz, 1))
    (sampled,) = np.nonzero(np.random.default_rng(0).random(len(rows)) * words.nnz < most)
    samples = words[sampled].tocoo()
    rank = np.argsort(np.argsort(-words.sum(axis=0), kind="stable"))
    classes = np.where(rank < _OWN_CLASSES, rank, _OWN_CLASSES + rank % _SHARED_CLASSES)
    classifier = DecisionTreeClassifier(
        criterion=criterion,
        max_leaf_nodes=MOST_LEAVES,
        min_samples_leaf=_FEWEST_SAMPLES_IN_A_LEAF,
        random_state=0,
    )
    features = inputs[sampled[samples.row]]
    if features.nnz > np.prod(features.shape) / 5:  # then the dense splitter is the faster
        features = features.toarray()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of many classes
        classifier.fit(features, classes[samples.col], samples.data)

    fitted = classifier.tree_
    nodes = np.zeros(fitted.node_count, NODE)
    nodes["left"], nodes["threshold"] = fitted.children_left, fitted.threshold
    nodes["column"] = columns[fitted.feature.clip(0)]
    leaf, said, sizes = classifier.apply(inputs), words.tocoo(), words.sum(axis=1, dtype=float)
    counts = sparse.csr_array((said.data, (said.col, leaf[said.row])), (words.shape[1], len(nodes)))

    in_leaf = sparse.csr_array((sizes, (leaf, np.arange(len(rows)))), (len(nodes), len(rows)))
    tallies = np.zeros((len(nodes), examples.columns.shape[1] + HOURS))
    tallies[:, columns] = (in_leaf @ inputs).toarray()
    if columns.min() < FIRST_REGION:
        hours = examples.hours[rows]
        timed = ~np.isnan(hours)
        np.add.at(tallies[:, -HOURS:], (leaf[timed], hours[timed].astype(int)), sizes[timed])
    nodes["words"] = in_leaf.sum(axis=1)
    for index, left in reversed(list(enumerate(nodes["left"]))):
        if left != LEAF:
            nodes["words"][index] = nodes["words"][left : left + 2].sum()
            tallies[index] = tallies[left : left + 2].sum(axis=0)
    return Grown(nodes, counts, tallies.astype(np.float32))

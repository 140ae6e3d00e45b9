"""What is read off a searched lattice: hypotheses, word confidences and a rescored lattice."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.lattice import Lattice
from rescorer.records import Hypothesis, Word
from rescorer.search.distinct_paths import NO_WORD, distinct_paths
from rescorer.search.graph import Graph, best_path, posteriors, sweep


@dataclass(frozen=True)
class Searched:
    """A lattice that ends in a `</s>` link, and the scored expansion of its surviving links."""

    lattice: Lattice
    keys: np.ndarray  # of each link's word
    graph: Graph
    link: np.ndarray  # of each arc

    def hypotheses(self, count: int, confidence_scale: float) -> list[Hypothesis]:
        """The first pass's own choice and the `count` best texts, each by its best path."""
        lattice = self.lattice
        totals = lattice.scale * lattice.acoustic + lattice.word_penalty * (self.keys != NO_WORD)
        totals += 0 if lattice.lm is None else lattice.lm
        choice = best_path(Graph(lattice.node_count, lattice.source, lattice.target, totals))
        arcs, stops = distinct_paths(self.graph, self.keys[self.link], count)
        links = np.concatenate([choice, self.link[arcs]])
        bounds = np.concatenate([[0, len(choice)], len(choice) + stops])

        def sums(scores: np.ndarray) -> list[float]:
            return np.add.reduceat(scores[links], bounds[:-1]).tolist()

        word_of = self._words(links, confidence_scale)
        walked = [word_of.get(link) for link in links.tolist()]
        spoken = [list(filter(None, walked[at:stop])) for at, stop in pairwise(bounds.tolist())]
        scores = [total / lattice.scale for total in sums(totals)]
        lm = [None] * len(scores) if lattice.lm is None else sums(lattice.lm)
        rows = zip(spoken, scores, sums(lattice.acoustic), lm, strict=True)
        own, *best = (
            Hypothesis(" ".join([word.word for word in words]), score, acoustic, its_lm, words)
            for words, score, acoustic, its_lm in rows
        )
        # The choice's text may have a better path under our scores, which then stands for it.
        texts = [
            keys[keys != NO_WORD].tobytes() for keys in np.split(self.keys[links], bounds[1:-1])
        ]
        if texts[0] in texts[1:]:
            own = best.pop(texts.index(texts[0], 1) - 1)
        own.score = max(scores)  # which the choice's is already, but for rounding
        return [own, *best]

    def rescored_lattice(self, first_pass_weight: float) -> Lattice:
        """The expansion, with all but the acoustic score in `lm`, so its best path is ours."""
        forward, backward = sweep(self.graph)
        _, source, target, score = self.graph
        arcs = np.flatnonzero(forward[source] + backward[target] > -np.inf)
        arcs = arcs[np.argsort(source[arcs], kind="stable")]
        nodes, ends = np.unique([source[arcs], target[arcs]], return_inverse=True)
        link, lattice = self.link[arcs], self.lattice
        source, target = ends.reshape(2, -1).astype(np.int32)
        return replace(
            lattice,
            node_count=len(nodes),
            source=source,
            target=target,
            label=lattice.label[link],
            acoustic=lattice.acoustic[link],
            lm=score[arcs] / (first_pass_weight or 1) - lattice.scale * lattice.acoustic[link],
            times=lattice.times[link],
            word_penalty=0.0,
        )

    def _words(self, links: np.ndarray, confidence_scale: float) -> dict[int, Word]:
        """The word of each of these links that has one. The last link, `</s>`, has none."""
        lattice, links = self.lattice, np.unique(links)[:-1]
        links = links[self.keys[links] != NO_WORD]
        sure = self._word_confidences(links, confidence_scale)
        times = lattice.times[links].astype(float).round(4).tolist()
        return {
            link: Word(lattice.labels[label], start, end, None, sure[link])
            if start <= end
            else Word(lattice.labels[label], confidence=sure[link])
            for link, label, (start, end) in zip(
                links.tolist(), lattice.label[links].tolist(), times, strict=True
            )
        }

    def _word_confidences(self, links: np.ndarray, scale: float) -> dict[int, float]:
        """For each word's link: the posterior of all links of that word that span its middle.

        Without times, the number of words before a node stands in for them.
        """
        lattice, spans = self.lattice, self.lattice.times
        if np.isnan(spans[links]).any():
            is_word = (self.keys != NO_WORD).astype(float)
            depth, _ = sweep(Graph(lattice.node_count, lattice.source, lattice.target, is_word))
            spans = np.column_stack([depth[lattice.source], depth[lattice.target]]).astype("f4")
        mass = np.bincount(self.link, posteriors(self.graph, scale), len(self.keys))
        links = links[np.lexsort([spans[links].sum(axis=1), self.keys[links]])]
        confidence = _mass_at_middles(links, self.keys, spans, mass).clip(0, 1).round(6)
        return dict(zip(links.tolist(), confidence.tolist(), strict=True))


@kernel
def _mass_at_middles(
    links: np.ndarray, keys: np.ndarray, spans: np.ndarray, mass: np.ndarray
) -> np.ndarray:
    """`links` are sorted by key, then by the middle of their spans."""
    middles, found = np.empty(len(links), np.float32), np.zeros(len(links))
    first_of, end_at = new_table(len(links)), np.empty(len(links), np.int64)
    for index, link in enumerate(links):
        middles[index] = (spans[link, 0] + spans[link, 1]) / 2
        end_at[set_default(first_of, keys[link], index)] = index + 1
        found[index] = 0.0 if spans[link, 0] < spans[link, 1] else mass[link]
    for rival in range(len(mass)):
        begin = get(first_of, keys[rival]) if mass[rival] > 0 else ABSENT
        if begin != ABSENT:
            index = _first_from(middles, begin, end_at[begin], spans[rival, 0])
            while index < end_at[begin] and middles[index] < spans[rival, 1]:
                found[index] += mass[rival]
                index += 1
    return found


@inner
def _first_from(ascending: np.ndarray, begin: int, end: int, least: float) -> int:
    """A binary search. With `np.searchsorted`, loading the kernel would import SciPy."""
    while begin < end:
        middle = (begin + end) // 2
        begin, end = (middle + 1, end) if ascending[middle] < least else (begin, middle)
    return begin

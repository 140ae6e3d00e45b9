"""What is read off a searched lattice: hypotheses, word confidences and a rescored lattice."""

from dataclasses import dataclass, replace

import numpy as np

from rescorer.compiled import kernel
from rescorer.hashing import ABSENT, get, new_table, set_default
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
        found = distinct_paths(self.graph, self.keys[self.link], count)
        paths = {self._text(self.link[arcs]): self.link[arcs] for arcs in found}
        totals = lattice.scale * lattice.acoustic + lattice.word_penalty * (self.keys != NO_WORD)
        totals += 0 if lattice.lm is None else lattice.lm
        choice = best_path(Graph(lattice.node_count, lattice.source, lattice.target, totals))
        ordered = [paths.pop(self._text(choice), choice), *paths.values()]
        scores = [totals[path].sum() for path in [choice, *paths.values()]]
        scores[0] = max(scores)  # which it is already, but for rounding
        confidence = self._word_confidences(np.unique(np.concatenate(ordered)), confidence_scale)
        return [
            self._hypothesis(path, float(score) / lattice.scale, confidence)
            for path, score in zip(ordered, scores, strict=True)
        ]

    def rescored_lattice(self, first_pass_weight: float) -> Lattice:
        """The expansion, with all but the acoustic score in `lm`, so its best path is ours."""
        forward, backward = sweep(*self.graph, False)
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

    def _spoken(self, path: np.ndarray) -> np.ndarray:
        return path[self.keys[path] != NO_WORD][:-1]

    def _text(self, path: np.ndarray) -> bytes:
        return self.keys[self._spoken(path)].tobytes()

    def _hypothesis(self, path: np.ndarray, score: float, sure: dict[int, float]) -> Hypothesis:
        lattice, spoken = self.lattice, self._spoken(path)
        spellings = [lattice.labels[label] for label in lattice.label[spoken].tolist()]
        times = lattice.times[spoken].astype(float).round(4).tolist()
        words = [
            Word(spelling, start, end, None, sure[link])
            if start <= end
            else Word(spelling, confidence=sure[link])
            for spelling, (start, end), link in zip(spellings, times, spoken.tolist(), strict=True)
        ]
        lm = None if lattice.lm is None else float(lattice.lm[path].sum())
        return Hypothesis(
            " ".join(spellings), score, float(lattice.acoustic[path].sum()), lm, words
        )

    def _word_confidences(self, links: np.ndarray, scale: float) -> dict[int, float]:
        """For each word's link: the posterior of all links of that word that span its middle.

        Without times, the number of words before a node stands in for them.
        """
        lattice, links = self.lattice, self._spoken(links)
        spans = lattice.times
        if np.isnan(spans[links]).any():
            is_word = (self.keys != NO_WORD).astype(float)
            depth, _ = sweep(lattice.node_count, lattice.source, lattice.target, is_word, False)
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
            index = begin + np.searchsorted(middles[begin : end_at[begin]], spans[rival, 0])
            while index < end_at[begin] and middles[index] < spans[rival, 1]:
                found[index] += mass[rival]
                index += 1
    return found

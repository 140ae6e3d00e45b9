"""Scoring a lattice with the language model.

1. A pass with one state a node estimates each link's worth, and the beam drops the hopeless.
2. The rest is expanded by LM state, which scores every path exactly under the n-gram.
3. The context parts rescore the best arcs of that expansion, as tokens.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import END_KEY, combine, encode
from rescorer.kernels.compiled import kernel
from rescorer.lattice import Lattice
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.tables import Ngram
from rescorer.search.chains import chained, word_keys
from rescorer.search.distinct_paths import NO_WORD
from rescorer.search.expansion import EMPTY, Links, Scoring, expand
from rescorer.search.graph import Graph, best_arcs_in, best_path, within_beam
from rescorer.search.searched import Searched
from rescorer.tokens import END, NO_PARENT, UNKNOWN, Sentences, Tokens

DEFAULT_BEAM = 10.0  # in units of the final score, or of `lm` where that weighs more than 1

_LEAST_LINKS = 1_000  # the beam never leaves fewer, so small lattices are searched whole
_ARC_BUDGET = 2_000_000  # sets the cap on states at a node, between the two below
_LEAST_CAP, _MOST_CAP = 4, 64
_NO_CAP = 2**31 - 1
_LEAST_ARCS, _ARCS_A_STEP = 3_000, 40  # kept for step 3: more for long paths, or many


def search(
    lattice: Lattice,
    lm: LanguageModel,
    old_lm: Ngram | None,
    weights: Mapping[str, float],
    word_bonus: Callable[[np.ndarray], np.ndarray] | None,
    moment: Moment,
    paths: int,
) -> Searched:
    """`paths` is how many texts will be asked for. A `beam` of 0 on the record prunes nothing."""
    beam = DEFAULT_BEAM if moment.record.beam is None else moment.record.beam
    lattice, labels = _in_model_words(lattice, lm.ngram, old_lm, moment.record.language)
    links = _links(lattice, labels, lm.ngram, weights, word_bonus)
    keys = links.identity
    old_weight = float(weights["old_lm"]) if old_lm else 0.0
    old_tables, span = (old_lm or lm.ngram).tables, max(lm.span, int(lm.timed))
    scoring = Scoring(lm.ngram.tables, float(weights["lm"]), old_tables, old_weight, span)

    early, kept = _words_early(links), np.arange(len(keys))
    # A word's end time is known only on its own link.
    links = links._replace(identity=_with_times(keys, lattice.times)) if lm.timed else early
    if beam and len(kept) > _LEAST_LINKS:
        graph, arcs = _expanded(early, scoring, 1)
        inside, slack = within_beam(graph, beam * max(scoring.weight, 1), _LEAST_LINKS)
        links.slack[arcs["link"][inside]] = slack
        kept = np.sort(arcs["link"][inside])
        links = Links(*(column[kept] for column in links))
    cap = min(max(_ARC_BUDGET // len(kept), _LEAST_CAP), _MOST_CAP) if beam else _NO_CAP
    graph, arcs = _expanded(links, scoring, cap)
    if beam and len(arcs) > _LEAST_ARCS:
        wanted = max(_LEAST_ARCS, _ARCS_A_STEP * (len(best_path(graph)) + paths))
        best, _ = within_beam(graph, 0, wanted)
        graph, arcs = Graph(graph.node_count, *(column[best] for column in graph[1:])), arcs[best]

    link = kept[arcs["link"]]
    if lm.parts:
        word = links.word[arcs["link"]]
        spoken = np.flatnonzero(word != EMPTY)
        tokens = Tokens(
            keys[link[spoken]] if lm.timed else links.identity[arcs["link"][spoken]],
            word[spoken],
            _parents(graph.source, best_arcs_in(graph), word),
            arcs["history"][spoken],
            arcs["logprob"][spoken].astype(float),
            lattice.times[link[spoken]],
        )
        gain = lm.logprobs(tokens, lm.predict(tokens, moment)) - tokens.logprob
        graph.score[spoken] += scoring.weight * gain
    return Searched(lattice, word_keys(labels.written)[lattice.label], graph, link)


class _Labels(NamedTuple):
    written: Sentences
    key: np.ndarray  # of the model's word
    word: np.ndarray  # its id, or EMPTY
    old_word: np.ndarray


def _in_model_words(
    lattice: Lattice, ngram: Ngram, old_lm: Ngram | None, language: str | None
) -> tuple[Lattice, _Labels]:
    """The lattice with at most one of the model's words to a link, and a last link for `</s>`."""

    def words_in(model: Ngram) -> Sentences:
        spoken = model.vocabulary.wording.spoken(texts, written, [language] * len(texts))
        return spoken.sentences if spoken else written

    def ids(model: Ngram, keys: np.ndarray) -> np.ndarray:
        return np.where(keys == NO_WORD, np.int32(EMPTY), model.vocabulary.ids(keys))

    def padded(words: Sentences) -> Sentences:
        bounds = np.pad(words.bounds, (0, len(lattice.labels) - len(texts)), "edge")
        return Sentences(np.append(words.keys, END_KEY), np.append(bounds, bounds[-1] + 1))

    texts = lattice.labels
    written = encode(texts)
    lattice, keys = chained(lattice, words_in(ngram))
    keys = np.append(keys, END_KEY)
    word = ids(ngram, keys)
    old_word = ids(old_lm, word_keys(padded(words_in(old_lm)))) if old_lm else word
    return _with_sentence_end(lattice), _Labels(padded(written), keys, word, old_word)


def _with_sentence_end(lattice: Lattice) -> Lattice:
    final = np.int32(lattice.node_count - 1)
    return replace(
        lattice,
        node_count=lattice.node_count + 1,
        source=np.append(lattice.source, final),
        target=np.append(lattice.target, final + 1),
        label=np.append(lattice.label, np.int32(len(lattice.labels))),
        labels=[*lattice.labels, ""],
        acoustic=np.append(lattice.acoustic, 0.0),
        lm=None if lattice.lm is None else np.append(lattice.lm, 0.0),
        times=np.vstack([lattice.times, np.full((1, 2), np.nan, np.float32)]),
    )


def _links(
    lattice: Lattice,
    labels: _Labels,
    ngram: Ngram,
    weights: Mapping[str, float],
    word_bonus: Callable[[np.ndarray], np.ndarray] | None,
) -> Links:
    written, label_keys, word, old_word = labels
    per_word = weights["words"] + weights.get("unigram", 0) * ngram.tables.unigrams["logprob"][word]
    per_label = np.where((word != EMPTY) & (word != END), per_word.astype(float), 0.0)
    per_label += weights["oov"] * (word == UNKNOWN)
    if word_bonus:
        bonus = np.diff(np.append(0, word_bonus(written.keys).cumsum())[written.bounds])
        excused = (bonus > 0) & (word == UNKNOWN)
        per_label += weights["phrases"] * bonus - weights["oov"] * excused
    label = lattice.label
    score = weights["first_pass"] * lattice.scale * lattice.acoustic + per_label[label]
    if lattice.lm is not None:
        score += weights["first_pass_lm"] * lattice.lm
    slack, keys = np.full(len(label), np.inf), label_keys[label]
    return Links(lattice.source, lattice.target, score, slack, word[label], old_word[label], keys)


def _words_early(links: Links) -> Links:
    """Where words belong to nodes, score each on the way into its node, not on the way out.

    The paths and their scores are the same, but the best way into a node is then chosen knowing
    its word, and histories merge before they fan out.
    """
    leaving = np.empty(links.target[-1] + 1, np.int64)  # a link out of each node
    leaving[links.source] = np.arange(len(links.source))
    leaving[-1] = leaving[0]
    if links.word[0] != EMPTY or (links.identity != links.identity[leaving[links.source]]).any():
        return links
    ahead = leaving[links.target]
    return links._replace(
        word=links.word[ahead], old_word=links.old_word[ahead], identity=links.identity[ahead]
    )


def _expanded(links: Links, scoring: Scoring, cap: int) -> tuple[Graph, np.ndarray]:
    state_count, arcs = expand(links, scoring, cap)
    score = links.score[arcs["link"]] + np.float64(scoring.weight) * arcs["logprob"]
    if scoring.old_weight:
        score += np.float64(scoring.old_weight) * arcs["old_logprob"]
    return Graph(state_count, arcs["source"].copy(), arcs["target"].copy(), score), arcs


@kernel
def _with_times(keys: np.ndarray, times: np.ndarray) -> np.ndarray:
    clock, timed = times.view(np.int32), np.empty_like(keys)
    for link in range(len(keys)):
        timed[link] = combine(combine(keys[link], clock[link, 0]), clock[link, 1])
    return timed


@kernel
def _parents(source: np.ndarray, arc_in: np.ndarray, word: np.ndarray) -> np.ndarray:
    """For each arc with a word: which of those arcs holds the word before, on its best path."""
    last_token = np.empty(len(word), np.int32)  # at or before each arc
    parent, count = np.empty(len(word), np.int32), 0
    for arc in range(len(word)):
        before = arc_in[source[arc]]
        last_token[arc] = last_token[before] if before >= 0 else NO_PARENT
        if word[arc] != EMPTY:
            parent[count], last_token[arc] = last_token[arc], count
            count += 1
    return parent[:count]

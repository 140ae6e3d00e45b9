"""Expanding a lattice by language model state: token passing, with recombination and a cap."""

from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.grouping import group_by
from rescorer.kernels.growing import with_room
from rescorer.kernels.hashing import clear, set_default
from rescorer.kernels.sorting import best_first
from rescorer.ngram.tables import Tables, advance, start_state
from rescorer.tokens import END

EMPTY = -1  # the word id of a link without a word
_HEAD_START = 0.1  # the share of the limit by which arcs may run ahead of the links passed

ARC = np.dtype(
    [(name, "i4") for name in ("source", "target", "link", "history")]
    + [(name, "f4") for name in ("logprob", "old_logprob")]
)
# `link` is that of the last word on the best path here, and `before` the state that it left.
_STATE = np.dtype(
    [(name, "f8") for name in ("score", "deficit")]
    + [(name, "i4") for name in ("history", "old_history", "link", "before")]
)


class Links(NamedTuple):
    """A lattice as the search sees it. Its last link is `</s>`."""

    source: np.ndarray
    target: np.ndarray
    score: np.ndarray  # all that does not depend on the history, weighted
    slack: np.ndarray  # how far a state may trail its node's best and still take this link
    word: np.ndarray  # int32 id, or EMPTY
    old_word: np.ndarray  # the same in the first pass's LM
    identity: np.ndarray  # int64: the word's key, with its times if the model reads them


class Scoring(NamedTuple):
    tables: Tables
    weight: float
    old_tables: Tables
    old_weight: float  # 0 leaves the first pass's LM out
    span: int  # paths merge only if this many last words are the same, besides the n-gram states


def expand(links: Links, scoring: Scoring, cap: int) -> tuple[int, np.ndarray]:
    """The number of states, and the ARCs between them. At most `cap` states stay at each node."""
    first, incoming = group_by(int(links.target[-1]) + 1, links.target)
    state_count, arcs = _expand(links, first, incoming, scoring, cap, limits.SEARCH_ARCS.most)
    if state_count < 0:
        limits.SEARCH_ARCS.check(-state_count)
    return state_count, arcs


@kernel
def _expand(
    links: Links, first: np.ndarray, incoming: np.ndarray, scoring: Scoring, cap: int, most: int
) -> tuple[int, np.ndarray]:
    """Minus the number of arcs comes back in place of the states', if it passes `most`
    or is well on the way to."""
    node_count = len(first) - 1
    states, arcs = np.empty(node_count + 64, _STATE), np.empty(len(incoming) + 64, ARC)
    states[0].score, states[0].deficit, states[0].link, states[0].before = 0.0, 0.0, -1, -1
    states[0].history = start_state(scoring.tables)
    states[0].old_history = start_state(scoring.old_tables)
    first_state = np.empty(node_count + 1, np.int64)
    first_state[0], first_state[1], arc_count = 0, 1, 0
    merged = np.empty((0, 2), np.int64)
    for node in range(1, node_count):
        begin, arriving = first_state[node], 0
        into = incoming[first[node] : first[node + 1]]
        for link in into:
            arriving += first_state[links.source[link] + 1] - first_state[links.source[link]]
        reached, share = arc_count + arriving, first[node + 1] / len(incoming)
        if reached > most * min(1, _HEAD_START + share):
            return -int(reached / share), arcs[:0]
        states = with_room(states, begin, begin + arriving)
        arcs = with_room(arcs, arc_count, arc_count + arriving)
        slots = 2 * arriving + 1 if cap > 1 else 1
        if slots > len(merged):
            merged = np.empty((2 * slots, 2), np.int64)
        new_arcs = arcs[arc_count : arc_count + arriving]
        end, arriving = _arrive(
            links, into, scoring, first_state, states, begin, new_arcs, merged[:slots]
        )
        if end - begin > cap:
            arriving, end = _keep_best(states, begin, end, new_arcs[:arriving], cap), begin + cap
        _rank_states(states[begin:end])
        arc_count += arriving
        first_state[node + 1] = end
    return first_state[node_count], arcs[:arc_count]


@inner
def _arrive(
    links: Links,
    into: np.ndarray,
    scoring: Scoring,
    first_state: np.ndarray,
    states: np.ndarray,
    begin: int,
    arcs: np.ndarray,
    merged: np.ndarray,
) -> tuple[int, int]:
    """Pass states over the links into one node. Returns the end of its states, and its arcs.

    With a single slot in `merged`, all paths merge.
    """
    clear(merged)
    end, count = begin, 0
    for link in into:
        word = links.word[link]
        for source in range(first_state[links.source[link]], first_state[links.source[link] + 1]):
            state = states[source]
            if state.deficit > links.slack[link]:
                continue
            logprob = old_logprob = 0.0
            history, old_history = state.history, state.old_history
            last, before = state.link, state.before
            if word != EMPTY:
                logprob, history = advance(scoring.tables, history, word)
                old_word = links.old_word[link]
                if scoring.old_weight != 0 and old_word != EMPTY:
                    old_logprob, old_history = advance(scoring.old_tables, old_history, old_word)
                last, before = link, source
            score = state.score + links.score[link]
            score += scoring.weight * logprob + scoring.old_weight * old_logprob
            target = begin
            if len(merged) > 1 and word != END:
                key = _recent_words(links, states, last, before, scoring.span)
                target = set_default(merged, combine(combine(key, history), old_history), end)
            if target == end or score > states[target].score:
                end += target == end
                winner = states[target]
                winner.score, winner.history, winner.old_history = score, history, old_history
                winner.link, winner.before = last, before
            arc = arcs[count]
            arc.source, arc.target, arc.link, arc.history = source, target, link, state.history
            arc.logprob, arc.old_logprob = logprob, old_logprob
            count += 1
    return end, count


@inner
def _rank_states(states: np.ndarray) -> None:
    best = -np.inf
    for index in range(len(states)):
        best = max(best, states[index].score)
    for index in range(len(states)):
        states[index].deficit = best - states[index].score


@inner
def _recent_words(links: Links, states: np.ndarray, link: int, before: int, span: int) -> int:
    key = 0
    for _ in range(span):
        if link < 0:
            break
        key = combine(key, links.identity[link])
        link, before = states[before].link, states[before].before
    return key


@kernel
def _keep_best(states: np.ndarray, begin: int, end: int, arcs: np.ndarray, cap: int) -> int:
    """Move a node's `cap` best states, and the arcs into them, to the front. Counts those arcs."""
    scores = np.empty(end - begin)
    for index in range(end - begin):
        scores[index] = states[begin + index].score
    moved_to, order = np.empty(end - begin, np.int64), best_first(scores)
    for place in range(len(order)):
        moved_to[order[place]] = 0 if place < cap else -1
    kept = begin
    for index in range(end - begin):
        if moved_to[index] == 0:
            states[kept], moved_to[index] = states[begin + index], kept
            kept += 1
    count = 0
    for index in range(len(arcs)):
        target = moved_to[arcs[index].target - begin]
        if target >= 0:
            arcs[count] = arcs[index]
            arcs[count].target = target
            count += 1
    return count

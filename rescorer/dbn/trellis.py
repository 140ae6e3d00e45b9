"""Inference over slices: forward with pruning, backward, and Viterbi.

A belief is a short list of states. Each state is one combination of the remembered values, with
a weight in each lane. An arc extends a state by one combination of the slice's hidden values.
"""

from typing import NamedTuple

import numpy as np

from rescorer.dbn.circuit import EMPTY, Circuit, evaluate, multiply_roots, new_work, probe
from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner, kernel, total_of

NO_SLOT = PRUNED = -1


class Layout(NamedTuple):
    """Which slots are given, which are enumerated, and which are remembered."""

    observed: np.ndarray  # int64 slots
    # int64 [n, 3]: a hidden variable's slot, the slot whose value narrows down its candidates
    # (or NO_SLOT), and where its lists begin in `candidate_bounds`
    hidden: np.ndarray
    candidate_bounds: np.ndarray  # int64
    candidates: np.ndarray  # int32
    remembered: np.ndarray  # int64: the slot from which each earlier value comes, a slice later
    variables: int
    restart: int  # a slot, or NO_SLOT
    change: float  # of the sticky variable


class Trellis(NamedTuple):
    """Slice t owns states `states[t]:states[t + 1]`, and likewise arcs. State 0 is the start."""

    probability: np.ndarray  # of a slice's observations given those before; NaN after a 0
    states: np.ndarray
    belief: np.ndarray  # [states, lanes]: sums to 1 in a slice; the sticky value is the next one's
    surviving: np.ndarray  # what is left of `probability` after pruning
    arcs: np.ndarray
    ends: np.ndarray  # [arcs, 2]: source and target states; the target may be PRUNED
    assignments: np.ndarray  # [arcs, slots]
    weight: np.ndarray  # [arcs, lanes]

    def sticky_after(self, index: int) -> np.ndarray:
        """The sticky variable's distribution after a slice that restarts, or has a successor."""
        return self.belief[self.states[index] : self.states[index + 1]].sum(axis=0)


@kernel
def fits(observed: np.ndarray, sizes: np.ndarray, parent: np.ndarray) -> bool:
    """Whether `forward` may be given these [variables, slices] values and parents."""
    if observed.shape[1] != len(parent):
        return False
    for now in range(len(parent)):
        if parent[now] >= now:
            return False
        for index in range(len(sizes)):
            if not 0 <= observed[index, now] < sizes[index]:
                return False
    return True


@kernel
def _with_room(array: np.ndarray, rows: int) -> np.ndarray:
    larger = np.empty((max(2 * rows, len(array)), array.shape[1]), array.dtype)
    old, new = array.reshape(-1), larger.reshape(-1)
    for index in range(len(old)):
        new[index] = old[index]
    return larger


@inner
def _candidate_span(layout: Layout, values: np.ndarray, index: int) -> tuple[int, int]:
    narrowing = layout.hidden[index, 1]
    row = layout.hidden[index, 2] + (0 if narrowing == NO_SLOT else values[narrowing])
    begin = layout.candidate_bounds[row]
    return begin, layout.candidate_bounds[row + 1] - begin


@inner
def _choose(layout: Layout, values: np.ndarray, choice: int) -> None:
    """Give the hidden variables their `choice`-th combination of candidates."""
    for index in range(len(layout.hidden)):
        begin, count = _candidate_span(layout, values, index)
        values[layout.hidden[index, 0]] = layout.candidates[begin + choice % count]
        choice //= count


@inner
def _restarts(layout: Layout, values: np.ndarray) -> bool:
    return layout.restart != NO_SLOT and values[layout.restart] == 0


@inner
def _remember(layout: Layout, values: np.ndarray, state: np.ndarray) -> int:
    """Write the state that follows an assignment, and return a non-negative key for it."""
    restarts, key = _restarts(layout, values), 0
    for index in range(len(state)):
        state[index] = 0 if restarts else values[layout.remembered[index]]
        key = combine(key, state[index])
    return key & 0x7FFFFFFFFFFFFFFF


@inner
def _prune(
    memory: np.ndarray, belief: np.ndarray, beam: float, change: float, moved: np.ndarray
) -> tuple[int, float, float]:
    """Drop the states under `beam` of the total, normalise, and let the sticky value change.

    Returns how many states are left, and the totals before and after. `moved` says where to.
    """
    total = best = 0.0
    for state in range(len(belief)):
        mass = total_of(belief[state])
        total, best = total + mass, max(best, mass)
    least = min(beam * total, best)
    kept, surviving, lanes = 0, 0.0, belief.shape[1]
    for state in range(len(belief)):
        mass = total_of(belief[state])
        moved[state] = PRUNED
        if mass >= least and mass > 0:
            for index in range(memory.shape[1]):
                memory[kept, index] = memory[state, index]
            for lane in range(lanes):
                belief[kept, lane] = (1 - change) * belief[state, lane] + change * mass / lanes
            moved[state], kept, surviving = kept, kept + 1, surviving + mass
    for state in range(kept):
        for lane in range(lanes):
            belief[state, lane] *= 1 / surviving
    return kept, total, surviving


@kernel
def forward(
    circuit: Circuit,
    layout: Layout,
    observed: np.ndarray,
    parent: np.ndarray,
    start: np.ndarray,
    beam: float,
    whole: bool,
) -> Trellis:
    """Filter along a forest of slices. Only if `whole` are the arcs and all the states kept."""
    length, lanes, first_earlier = len(parent), len(start), layout.variables
    slots = first_earlier + len(layout.remembered)
    work = new_work(circuit, slots, lanes)
    values, product = work.values, np.empty(lanes)
    probability, surviving = np.zeros(length), np.zeros(length)
    states, arcs = np.ones(length + 1, np.int64), np.zeros(length + 1, np.int64)
    room = min(2 * length + 16, 1024)
    memory, belief = np.zeros((room, slots - first_earlier), np.int32), np.empty((room, lanes))
    ends, weight = np.empty((0, 2), np.int64), np.empty((0, lanes))
    assignments = np.empty((0, slots), np.int32)
    # A hash table from each new state's key to the state, and where pruning moves each.
    keys, state_of, moved_to = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    for lane in range(lanes):
        belief[0, lane] = start[lane]
    is_needed = np.full(length, whole)
    for before in parent:
        if before >= 0:
            is_needed[before] = True

    for now in range(length):
        before = parent[now]
        sources = range(states[before], states[before + 1]) if before >= 0 else range(0, 1)
        for index in range(len(layout.observed)):
            values[layout.observed[index]] = observed[index, now]
        choices = 1
        for index in range(len(layout.hidden)):
            choices *= _candidate_span(layout, values, index)[1]

        first, arc, most = states[now], arcs[now], choices * len(sources)
        if first + most > len(belief):
            memory, belief = _with_room(memory, first + most), _with_room(belief, first + most)
        if whole and arc + most > len(ends):
            ends, weight = _with_room(ends, arc + most), _with_room(weight, arc + most)
            assignments = _with_room(assignments, arc + most)
        if 2 * most > len(keys):
            keys, state_of = np.empty(4 * most, np.int64), np.empty(4 * most, np.int64)
            moved_to = np.empty(4 * most, np.int64)
        for row in range(2 * most):
            keys[row] = EMPTY

        last = first
        for choice in range(choices):
            _choose(layout, values, choice)
            for source in sources:
                for index in range(memory.shape[1]):
                    values[first_earlier + index] = memory[source, index]
                evaluate(circuit, work)
                multiply_roots(circuit, work.result, product)
                key = _remember(layout, values, memory[last])
                row = probe(keys, 0, 2 * most, key)
                if keys[row] == EMPTY:
                    keys[row], state_of[row] = key, last
                    for lane in range(lanes):
                        belief[last, lane] = 0.0
                    last += 1
                target = state_of[row]
                for lane in range(lanes):
                    belief[target, lane] += belief[source, lane] * product[lane]
                if whole:
                    ends[arc, 0], ends[arc, 1] = source, target
                    for slot in range(slots):
                        assignments[arc, slot] = values[slot]
                    for lane in range(lanes):
                        weight[arc, lane] = product[lane]
                    arc += 1

        kept, probability[now], surviving[now] = _prune(
            memory[first:last], belief[first:last], beam, layout.change, moved_to
        )
        for made in range(arcs[now], arc):
            moved = moved_to[ends[made, 1] - first]
            ends[made, 1] = PRUNED if moved == PRUNED else first + moved
        if not len(sources):
            probability[now] = np.nan
        is_kept = is_needed[now] or _restarts(layout, values)
        states[now + 1], arcs[now + 1] = first + (kept if is_kept else 0), arc

    used = arcs[-1]
    return Trellis(
        probability,
        states,
        belief[: states[-1]],
        surviving,
        arcs,
        ends[:used],
        assignments[:used],
        weight[:used],
    )


@kernel
def backward(trellis: Trellis, change: float) -> np.ndarray:
    """The posterior of each arc of a chain, in each lane."""
    lanes = trellis.belief.shape[1]
    future, posterior = np.zeros_like(trellis.belief), np.zeros_like(trellis.weight)
    future[trellis.states[-2] :] = 1.0
    for now in range(len(trellis.probability) - 1, -1, -1):
        for arc in range(trellis.arcs[now], trellis.arcs[now + 1]):
            source, target = trellis.ends[arc, 0], trellis.ends[arc, 1]
            if target != PRUNED:
                redrawn = change * total_of(future[target]) / lanes
                for lane in range(lanes):
                    ahead = (1 - change) * future[target, lane] + redrawn
                    through = trellis.weight[arc, lane] * ahead / trellis.surviving[now]
                    future[source, lane] += through
                    posterior[arc, lane] = trellis.belief[source, lane] * through
    return posterior


@kernel
def viterbi(trellis: Trellis, change: float) -> np.ndarray:
    """The arc and the lane of each slice, on the likeliest path through a chain."""
    length, lanes = len(trellis.probability), trellis.belief.shape[1]
    stay, move = np.log(1 - change + change / lanes), np.log(change / lanes)
    best = np.full(trellis.belief.shape, -np.inf)
    back = np.zeros((len(best), lanes, 2), np.int64)  # the arc in, and the lane before it
    for arc in range(len(trellis.ends)):
        source, target = trellis.ends[arc, 0], trellis.ends[arc, 1]
        top = np.argmax(best[source])
        for lane in range(0 if target == PRUNED else lanes):
            score, previous = best[source, lane] + stay, lane
            if source == 0:
                score = np.log(trellis.belief[0, lane])
            elif best[source, top] + move > score:
                score, previous = best[source, top] + move, top  # type: ignore[assignment]
            score += np.log(trellis.weight[arc, lane])
            if score > best[target, lane]:
                best[target, lane] = score
                back[target, lane, 0], back[target, lane, 1] = arc, previous

    path = np.empty((length, 2), np.int64)
    state, lane = divmod(np.argmax(best[trellis.states[-2] :]), lanes)
    state += trellis.states[-2]
    for now in range(length - 1, -1, -1):
        path[now, 0], path[now, 1] = back[state, lane, 0], lane
        state, lane = trellis.ends[path[now, 0], 0], back[state, lane, 1]
    return path

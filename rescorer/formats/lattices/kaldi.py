"""Kaldi's text lattices, compact or not. Their weights are costs: graph first, then acoustic."""

import re
from collections.abc import Mapping

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.features.keys import span_key
from rescorer.formats.conventions import KALDI_FRAME_SHIFT, KALDI_SCALE
from rescorer.formats.lattices.graph import (
    TextError,
    compact_numbers,
    connect,
    spell_words,
)
from rescorer.formats.scan import (
    NEWLINE,
    NO_NUMBER,
    SPACE,
    byte_at,
    count_lines,
    is_digit,
    read_index,
    read_number,
    skip_spaces,
    token_end,
)
from rescorer.formats.symbols import words_of
from rescorer.kernels.compiled import inner, kernel
from rescorer.lattice import Lattice

# The first line is a key unless it is an arc, a final state with a weight, or all there is.
_KEY_LINE = re.compile(rb"\s*+(?!\d+[ \t]+[-+.\d])[^\n]*+\n(?=\s*\S)")
_FINAL = -1  # the target of a final state's line
_COMMA, _UNDERSCORE = b",_"

_FINE, _FULL, _BAD_LINE, _BAD_WEIGHT = range(4)
_CAUSES = {
    _BAD_LINE: "expected `from to word weight` or a final state; a record holds one lattice",
    _BAD_WEIGHT: "expected a weight as `graph,acoustic` or `graph,acoustic,transition_ids`",
}


def parse(text: bytes, symbols: Mapping[int, str] | None, frame_shift: float | None) -> Lattice:
    if b"\0" in text:
        raise InputError("a record's lattice must be text; give a binary archive as the input")
    key = _KEY_LINE.match(text)
    room = min(count_lines(text), limits.LINKS.most)
    arcs, words = np.empty((3, room), np.int32), np.empty((room, 3), np.int64)
    costs = np.empty((2, room))
    problem, position, count, compact = _scan(text, key.end() if key else 0, arcs, words, costs)
    if problem == _FULL:
        limits.LINKS.check(room + 1)
    if problem != _FINE:
        raise TextError(_CAUSES[problem], position)
    (source, target, frames), (lm, acoustic) = arcs[:, :count], 0.0 - costs[:, :count]

    is_final = target == _FINAL
    if not is_final.any():
        raise InputError("the lattice has no final state; is it cut off?")
    final, (source, target) = compact_numbers(source, np.where(is_final, source, target))
    target[is_final] = final
    graph = connect(final + 1, source, target, [acoustic, lm], (int(source[0]), final))

    spellings, label = spell_words(text, words[graph.links])
    if "<eps>" not in spellings:  # 0 is no word even among words that are spelled out
        spellings = ["" if spelling == "0" else spelling for spelling in spellings]
    labels = words_of(spellings, symbols)
    times = np.full((len(label), 2), np.nan, np.float32)
    if frames.any():
        is_empty = np.array([word in ("", "<eps>") for word in labels])[label]
        spans = _spans(graph.source, graph.target, frames[graph.links], is_empty & (not compact))
        times[:] = spans * (frame_shift or KALDI_FRAME_SHIFT)
    return Lattice(
        node_count=len(graph.nodes),
        source=graph.source,
        target=graph.target,
        label=label,
        labels=labels,
        acoustic=acoustic[graph.links],
        lm=lm[graph.links] if lm.any() else None,
        times=times,
        scale=KALDI_SCALE,
    )


@kernel
def _scan(
    text: bytes, at: int, arcs: np.ndarray, words: np.ndarray, costs: np.ndarray
) -> tuple[int, int, int, bool]:
    """Returns a problem and its position, the number of lines, and whether they are compact."""
    count, compact = 0, True
    begins, ends = np.empty(5, np.int64), np.empty(5, np.int64)
    while at < len(text):
        columns = 0
        at = skip_spaces(text, at)
        while byte_at(text, at) != NEWLINE:
            if columns == len(begins):
                return _BAD_LINE, at, 0, compact
            begins[columns], ends[columns] = at, token_end(text, at)
            at = skip_spaces(text, ends[columns])
            columns += 1
        at += 1
        if columns == 0:
            continue
        if count == len(words):
            return _FULL, at, 0, compact

        graph, acoustic, frames = 0.0, 0.0, 0
        last = columns - 1
        if columns == 2 or columns == 5 or (columns == 4 and _is_weight(text, begins[last])):
            graph, acoustic, frames = _read_weight(text, begins[last])
            if np.isnan(graph) or np.isnan(acoustic):
                return _BAD_WEIGHT, begins[0], 0, compact
            last -= 1
        source, target, word_begin, word_end = read_index(text, begins[0])[0], _FINAL, 0, 0
        if last > 0:
            target, word_begin, word_end = read_index(text, begins[1])[0], begins[last], ends[last]
        if last == 3:  # the third column is one frame's transition id, or 0
            transition = read_index(text, begins[2])[0]
            frames, compact = min(transition, 1), False
        if source == NO_NUMBER or frames == NO_NUMBER or (last > 0 and target == NO_NUMBER):
            return _BAD_LINE, begins[0], 0, compact
        arcs[0, count], arcs[1, count], arcs[2, count] = source, target, frames
        words[count, 0] = span_key(text, word_begin, word_end)
        words[count, 1], words[count, 2] = word_begin, word_end
        costs[0, count], costs[1, count] = graph, acoustic
        count += 1
    return _FINE, at, count, compact


@inner
def _is_weight(text: bytes, at: int) -> bool:
    """Whether a fourth column is meant as a weight, rather than as the word of a plain arc."""
    if read_index(text, at)[0] == NO_NUMBER and np.isfinite(read_number(text, at)[0]):
        return True
    while byte_at(text, at) > SPACE and byte_at(text, at) != _COMMA:
        at += 1
    return byte_at(text, at) == _COMMA


@inner
def _read_weight(text: bytes, at: int) -> tuple[float, float, int]:
    """The two costs, NaN if malformed, and how many transition ids follow them."""
    graph, at = read_number(text, at)
    if byte_at(text, at) != _COMMA:
        return np.nan, np.nan, 0
    acoustic, at = read_number(text, at + 1)
    frames = 0
    if byte_at(text, at) == _COMMA:
        at += 1
        frames = int(byte_at(text, at) > SPACE)
        while is_digit(text, at) or byte_at(text, at) == _UNDERSCORE:
            frames += byte_at(text, at) == _UNDERSCORE
            at += 1
    return (graph if byte_at(text, at) <= SPACE else np.nan), acoustic, frames


@kernel
def _spans(
    source: np.ndarray, target: np.ndarray, frames: np.ndarray, continues: np.ndarray
) -> np.ndarray:
    """Each link's first and last frame. A link that `continues` the only one before it, and is
    the only way on, is counted into that link too: a word has many links unless it is compact."""
    node_count = source[-1] + 2
    reached_at = np.zeros(node_count, np.int64)
    degree, way_on = np.zeros(node_count, np.int32), np.zeros(node_count, np.int64)
    spans = np.empty((len(source), 2), np.int64)
    for link in range(len(source)):
        spans[link, 0] = reached_at[source[link]]
        spans[link, 1] = reached_at[target[link]] = spans[link, 0] + frames[link]
        degree[source[link]] += 1
        degree[target[link]] += 1
        way_on[source[link]] = link
    for link in range(len(source) - 1, -1, -1):
        node = target[link]
        if node < node_count - 1 and degree[node] == 2 and continues[way_on[node]]:
            spans[link, 1] = spans[way_on[node], 1]
    return spans

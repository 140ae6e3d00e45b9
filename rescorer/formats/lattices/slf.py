"""HTK Standard Lattice Format, in the dialects of HTK, Sphinx, SRILM and others."""

import math
import re

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.formats.lattices import slf_lines
from rescorer.formats.lattices.graph import compact_numbers, connect, decode_words, spell_words
from rescorer.formats.lattices.slf_header import Header, read_header
from rescorer.formats.lattices.slf_lines import Lines
from rescorer.lattice import Lattice
from rescorer.text.normalisation import normalise

# PocketSphinx states neither in its lattices. These are its default search's.
_POCKETSPHINX_SCALE = 1 / 9.5
_POCKETSPHINX_WORD_PENALTY = math.log(0.65) / 6.5

_SENTENCE_ENDS = ("</s>", "!SENT_END", "!EXIT")
_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)")
_QUOTING = re.compile(r"^[\"']|\\")
_LONGEST_SECONDS = 1e9


def parse(text: bytes) -> Lattice:
    header = read_header(text)
    limits.LINKS.check(header.number("L", 0))
    lines = slf_lines.read_lines(text, header.size)
    _check_counts(header, lines)
    spellings, word_label = spell_words(text, lines.words)
    labels = [_unquote(word) if _QUOTING.search(word) else word for word in spellings]
    no_word = word_label[slf_lines.NO_WORD]

    named = np.array([header.node("start") or 0, header.node("end") or 0], np.int32)
    count, (node, source, target, named) = compact_numbers(
        lines.node, lines.source, lines.target, named
    )
    _check_nodes(header, lines, count, node, source, target)
    node_label, time = np.full(count + 2, no_word), np.full(count + 2, np.nan)
    node_label[node] = word_label[lines.node_word]
    time[node] = lines.node_time * header.number("tscale", 1.0)
    if (np.abs(time) > _LONGEST_SECONDS).any():
        raise InputError("a node's time is out of range")

    start = named[0] if header.node("start") is not None else _find_start(source, target, time)
    # PocketSphinx alone gives a node the time at which its word begins, and scores the word on
    # the links that leave it.
    words_lead = header.from_pocketsphinx or (
        labels[node_label[start]] == "!SENT_START" and named[0] > named[1]
    )
    label = node_label.take(source if words_lead else target)
    on_link = lines.link_word != slf_lines.NO_WORD
    label[on_link] = word_label[lines.link_word[on_link]]
    finals = named[1:]
    if header.node("end") is None:
        closes = np.array([spelling in _SENTENCE_ENDS for spelling in labels])[label]
        finals = _find_finals(source, target, closes, time)

    # Outer links join several final nodes, and carry the word of a node that no link scores.
    outer = []
    final = finals[0]
    if not words_lead and normalise(labels[node_label[start]]):
        outer.append((count, start, node_label[start]))
        start = count
    if len(finals) > 1 or start == final or (words_lead and normalise(labels[node_label[final]])):
        outer += [(one, count + 1, node_label[one] if words_lead else no_word) for one in finals]
        time[count + 1] = np.nan if words_lead else time[final]
        final = count + 1
    acoustic, lm = _scores(header, lines, source)
    if outer:
        extra = np.array(outer, np.int32).T
        source, target, label = map(np.append, (source, target, label), extra)
        acoustic, lm = (np.append(score, np.zeros(len(outer))) for score in (acoustic, lm))

    graph = connect(count + 2, source, target, [acoustic, lm], (int(start), int(final)))
    scale, word_penalty = _weights(header, words_lead)
    return Lattice(
        node_count=len(graph.nodes),
        source=graph.source,
        target=graph.target,
        label=label.take(graph.links),
        labels=labels,
        acoustic=acoustic.take(graph.links),
        lm=lm.take(graph.links) if lm.any() else None,
        times=_link_times(time[graph.nodes], graph.source, graph.target),
        scale=scale,
        word_penalty=word_penalty,
    )


def _check_counts(header: Header, lines: Lines) -> None:
    if len(lines.source) < (stated := header.number("L", 0)):
        raise InputError(
            f"the header promises {stated:.0f} links, but {len(lines.source)} follow; "
            "is the lattice cut off?"
        )
    if not len(lines.source) and len(lines.node) != 1:
        raise InputError("the lattice has no links (J= lines); is it SLF?")


def _check_nodes(
    header: Header, lines: Lines, count: int, node: np.ndarray, *link_ends: np.ndarray
) -> None:
    definitions = np.bincount(node, minlength=count)
    if definitions.max() > 1:
        raise InputError(f"node {lines.node[definitions[node].argmax()]} is defined twice")
    if len(node) == count:
        return
    for dense, written in zip(link_ends, (lines.source, lines.target), strict=True):
        missing = definitions[dense] == 0 if len(node) else written >= header.number("N", math.inf)
        if missing.any():
            raise InputError(f"a link names node {written[missing.argmax()]}, which is missing")


def _find_start(source: np.ndarray, target: np.ndarray, time: np.ndarray) -> int:
    """The earliest node that no link enters."""
    roots = _only_in(source, target, len(time))
    return int(roots[np.nan_to_num(time[roots]).argmin()])


def _find_finals(
    source: np.ndarray, target: np.ndarray, closes: np.ndarray, time: np.ndarray
) -> np.ndarray:
    """Of the nodes that no link leaves: those after a sentence end, else the latest."""
    leaves = _only_in(target, source, len(time))
    if len(leaves) == 1:
        return leaves
    if len(closed := np.intersect1d(leaves, target[closes])):
        return closed
    if np.isnan(time[leaves]).any():
        return leaves[-1:]
    return leaves[time[leaves] == time[leaves].max()]


def _only_in(these: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    if not len(these):
        raise InputError("the lattice has no links (J= lines)")
    chosen = np.zeros(count, bool)
    chosen[these] = True
    chosen[others] = False
    if not chosen.any():
        raise InputError("the lattice has a cycle")
    return chosen.nonzero()[0]


def _scores(header: Header, lines: Lines, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Acoustic and LM scores as natural logs."""
    given = lines.given

    def natural_log(row: int) -> np.ndarray:
        return header.natural_log(lines.scores[row]) if given[row] else np.zeros(len(source))

    acoustic = natural_log(slf_lines.ACOUSTIC)
    lm = natural_log(slf_lines.LANGUAGE if given[slf_lines.LANGUAGE] else slf_lines.NGRAM)
    if given[slf_lines.PRONUNCIATION]:
        weight = header.number("prscale", 1.0) / header.weight("acscale")
        acoustic += weight * natural_log(slf_lines.PRONUNCIATION)
    if given[slf_lines.POSTERIOR] and not given[: slf_lines.PRONUNCIATION].any():
        # With posteriors alone, a link is as likely as its share of those that leave its node.
        posterior = lines.scores[slf_lines.POSTERIOR]
        if (posterior < 0).any():
            raise InputError("a posterior (p=) is below 0")
        acoustic = np.log(posterior / np.bincount(source, posterior)[source].clip(1e-300))
    return acoustic, lm


def _weights(header: Header, pocketsphinx: bool) -> tuple[float, float]:
    """The acoustic scale and the word penalty, both relative to the LM's weight."""
    if pocketsphinx and "lmscale" not in header.fields:
        return _POCKETSPHINX_SCALE, _POCKETSPHINX_WORD_PENALTY
    lm_weight = header.weight("lmscale")
    return header.weight("acscale") / lm_weight, header.word_penalty / lm_weight


def _link_times(node_time: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    times = np.empty((len(source), 2), np.float32)
    node_time = node_time.astype(np.float32)
    times[:, 0], times[:, 1] = node_time.take(source), node_time.take(target)
    if not node_time.any():  # some writers put t=0 for unknown
        times[:] = np.nan
    times[~(times[:, 0] <= times[:, 1])] = np.nan
    return times


def _unquote(word: str) -> str:
    if word[0] == word[-1] and word[0] in "\"'" and len(word) > 1:
        word = word[1:-1]
    return decode_words(_ESCAPE.sub(_unescape, word.encode()))


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1]

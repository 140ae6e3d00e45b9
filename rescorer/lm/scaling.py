"""Scaling the n-gram by context factors, renormalised exactly.

In a back-off model, the mass of a history is its stored successors' surplus plus the back-off
weight times the mass of the shorter history. So normalising never visits the whole vocabulary.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import arithmetic, dot, inner, kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.lm.part import GroupScaling, WordScaling
from rescorer.ngram.tables import ROOT, Ngram
from rescorer.tokens import END, Tokens

_NO_WORDS = WordScaling(np.zeros(0, np.int32), np.zeros(0, np.float32))
_NO_ROWS = np.zeros((0, 0), np.int32)


class _Grouped(NamedTuple):
    """An n-gram's probability by groups of words, with some words scaled."""

    states: np.ndarray
    first: np.ndarray  # this and the next two are `Successors`
    successor: np.ndarray
    surplus: np.ndarray
    groups: np.ndarray  # of each word
    unigram_mass: np.ndarray  # of each group
    scaled_words: np.ndarray
    word_factors: np.ndarray


class Scaler:
    """Scales one n-gram, and keeps what does not change between utterances."""

    def __init__(self, ngram: Ngram) -> None:
        self._ngram = ngram
        self._grouped: tuple[np.ndarray, np.ndarray] | None = None

    def probabilities(
        self, tokens: Tokens, by_word: Sequence[WordScaling], by_group: GroupScaling | None
    ) -> np.ndarray:
        by_group = by_group or self._one_group
        groups, factors = by_group.groups, by_group.factors
        if self._grouped is None or self._grouped[0] is not groups:
            self._grouped = groups, np.bincount(groups, self._ngram.unigram, factors.shape[1])
        scaled = by_word[0] if len(by_word) == 1 else _joined(by_word)
        ngram, (_, at_root) = self._ngram, self._grouped
        grouped = _Grouped(ngram.tables.states, *ngram.successors, groups, at_root, *scaled)
        return _scale(grouped, by_group, tokens.word, tokens.history, tokens.logprob)

    @cached_property
    def _one_group(self) -> GroupScaling:
        groups = np.zeros(len(self._ngram.vocabulary), np.int32)
        return GroupScaling(groups, np.ones((0, 1), np.float32), _NO_ROWS, _NO_ROWS)


def group_masses(
    ngram: Ngram, groups: np.ndarray, history: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A table of each group's probability under the n-gram, and each history's row in it."""
    at_root = np.bincount(groups, ngram.unigram)
    grouped = _Grouped(ngram.tables.states, *ngram.successors, groups, at_root, *_NO_WORDS)
    return _masses(grouped, history)[:2]


def _joined(scalings: Sequence[WordScaling]) -> WordScaling:
    if not scalings:
        return _NO_WORDS
    return WordScaling(*map(np.concatenate, zip(*scalings, strict=True)))


@kernel
def _scale(
    grouped: _Grouped,
    by_group: GroupScaling,
    word: np.ndarray,
    history: np.ndarray,
    logprob: np.ndarray,
) -> np.ndarray:
    groups, factors, rows, onset_rows = by_group
    mass, mass_row, scale = _masses(grouped, history)
    probability = np.empty(len(word))
    factor = np.empty(len(grouped.unigram_mass), np.float32)
    for token in range(len(word)):
        masses, own, end = mass[mass_row[token]], word[token], groups[END]
        factor[:] = 1
        if rows.shape[1]:
            _multiply(factor, factors, rows[token])
        total = dot(masses, factor)
        if own != END and onset_rows.shape[1]:
            words_share = 1 - masses[end] * factor[end] / total
            _multiply(factor, factors, onset_rows[token])
            factor[end] = 0
            total = dot(masses, factor) / words_share
        probability[token] = np.exp(logprob[token]) * scale[own] * factor[groups[own]] / total
    return probability


@kernel
def _masses(grouped: _Grouped, history: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A table of the groups' scaled masses, each history's row in it, and each word's scale."""
    states, first, successor, surplus, groups, unigram_mass, scaled_words, word_factors = grouped
    needed, row_of = _needed_states(states, history)
    mass = np.zeros((len(needed), len(unigram_mass)))  # of each group, after each needed state
    mass[0] = unigram_mass
    scale = np.ones(len(groups), np.float32)
    for index, scaled in enumerate(scaled_words):  # the root's surplus is the unigram, by word
        mass[0, groups[scaled]] += surplus[scaled] * scale[scaled] * (word_factors[index] - 1.0)
        scale[scaled] *= word_factors[index]
    for row in range(1, len(needed)):
        stored = slice(first[needed[row]], first[needed[row] + 1])
        state = states[needed[row]]
        shorter = mass[get(row_of, combine(0, state.shorter))]
        _add_stored(mass[row], successor[stored], surplus[stored], scale, groups)
        weight = np.exp(np.float64(state.backoff))
        for group in range(len(shorter)):
            mass[row, group] += weight * shorter[group]
    return mass, np.array([get(row_of, combine(0, state)) for state in history]), scale


@kernel
def _needed_states(states: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The histories and their suffixes, each after its own suffixes, and a table of their rows."""
    most = 1
    for state in history:
        while state != ROOT:
            most, state = most + 1, states[state].shorter
    needed, row_of, count = np.empty(most, np.int32), new_table(most), 1
    needed[0] = ROOT
    set_default(row_of, combine(0, ROOT), 0)
    for longest in history:
        while get(row_of, combine(0, longest)) == ABSENT:
            state = longest
            while get(row_of, combine(0, states[state].shorter)) == ABSENT:
                state = states[state].shorter
            needed[count] = state
            set_default(row_of, combine(0, state), count)
            count += 1
    return needed[:count], row_of


@inner
def _add_stored(
    mass: np.ndarray, words: np.ndarray, surplus: np.ndarray, scale: np.ndarray, groups: np.ndarray
) -> None:
    if len(mass) == 1:
        mass[0] += _scaled_sum(words, surplus, scale)
        return
    for index in range(len(words)):
        word = np.uint32(words[index])  # unsigned, so Numba does not test for wrap-around
        mass[np.uint32(groups[word])] += surplus[index] * scale[word]


@arithmetic
def _scaled_sum(words: np.ndarray, surplus: np.ndarray, scale: np.ndarray) -> float:
    """With one group the sum can stay in a register, which is several times as quick."""
    total = 0.0
    for index in range(len(words)):
        total += surplus[index] * scale[np.uint32(words[index])]
    return total


@inner
def _multiply(factor: np.ndarray, factors: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        if row >= 0:
            for group in range(len(factor)):
                factor[group] *= factors[row, group]

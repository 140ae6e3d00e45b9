"""Fit the letter-to-sound trees to the dictionary: python -m fitting.letter_to_sound

Every twentieth word is held out, to measure them.
"""

import re

import numpy as np
from scipy.sparse import csc_matrix
from sklearn.tree import DecisionTreeClassifier

from rescorer.kernels.compiled import kernel
from rescorer.sounds.dictionary import entries
from rescorer.sounds.letter_to_sound import (
    FILE,
    LEAF,
    LONGEST_WORD,
    QUESTIONS,
    Rules,
    describe,
    predict_phones,
)
from rescorer.sounds.phones import LETTERS, PHONES, numbered

_BASE = len(PHONES) + 1  # a sound is two digits in this base, each a phone plus 1, or 0
_ROUNDS = 4
_LEAST_USES = 30  # of a sound; words that need a rarer one are abbreviations and the like

Entry = tuple[np.ndarray, np.ndarray]  # letters and phones


def main() -> None:
    words = [
        (np.frombuffer(word.encode(), np.uint8) - ord("a"), np.array(numbered(phones)))
        for word, phones in re.findall(r"^([a-z]{2,}) (.+)$", entries().decode(), re.MULTILINE)
    ]
    rules = fit([word for at, word in enumerate(words) if at % 20])
    np.savez_compressed(FILE, **rules._asdict())
    right = np.mean([_says(rules, letters) == phones.tolist() for letters, phones in words[::20]])
    print(f"{len(rules.asks):,} nodes; {right:.1%} of held-out words have every phone right")


def fit(words: list[Entry]) -> Rules:
    aligned = _aligned([word for word in words if len(word[1]) <= 2 * len(word[0])])
    uses = np.bincount(np.concatenate([sounds for _, sounds in aligned]))
    kinds = np.flatnonzero(uses >= _LEAST_USES)
    kept = [
        (letters, np.searchsorted(kinds, sounds))
        for letters, sounds in aligned
        if uses[sounds].min() >= _LEAST_USES
    ]
    answers = np.concatenate([_described(*word) for word in kept])
    letters, sounds = (np.concatenate(column) for column in zip(*kept, strict=True))
    trees = [_tree(answers[letters == at], sounds[letters == at]) for at in range(len(LETTERS))]
    asks, values, skips = np.concatenate(trees).T
    return Rules(
        np.cumsum([0, *map(len, trees[:-1])]),
        asks.astype(np.uint8),
        values.astype(np.uint8),
        skips.astype(np.uint16),
        (np.stack([kinds % _BASE, kinds // _BASE], axis=1) - 1).astype(np.uint8),
    )


def _aligned(words: list[Entry]) -> list[Entry]:
    """Each word's letters with their sounds, by Viterbi training."""
    counts = np.full((len(LETTERS), _BASE**2), 0.01)
    for letters, phones in words:
        if len(letters) == len(phones):
            counts[letters, phones + 1] += 1
    counts[:, 0] = counts.sum(axis=1) / 10
    for _ in range(_ROUNDS):
        logprobs = np.log(counts / counts.sum(axis=1, keepdims=True))
        aligned = [(letters, _align(letters, phones, logprobs)) for letters, phones in words]
        counts[:] = 0.01
        np.add.at(counts, tuple(map(np.concatenate, zip(*aligned, strict=True))), 1)
    return aligned


@kernel
def _align(letters: np.ndarray, phones: np.ndarray, logprobs: np.ndarray) -> np.ndarray:
    best = np.full((len(letters) + 1, len(phones) + 1), -np.inf)
    came_by = np.zeros(best.shape, np.int64)
    best[0, 0] = 0
    for at in range(len(letters)):
        for used in range(len(phones) + 1):
            sound = 0
            for count in range(min(used, 2) + 1):
                if count:
                    sound = sound * _BASE + phones[used - count] + 1
                score = best[at, used - count] + logprobs[letters[at], sound]
                if score > best[at + 1, used] + 1e-9:
                    best[at + 1, used], came_by[at + 1, used] = score, sound
    sounds, used = np.empty(len(letters), np.int64), len(phones)
    for at in range(len(letters), 0, -1):
        sounds[at - 1] = came_by[at, used]
        used -= (sounds[at - 1] > 0) + (sounds[at - 1] >= _BASE)
    return sounds


@kernel
def _described(letters: np.ndarray, sounds: np.ndarray) -> np.ndarray:
    answers = np.empty((len(letters), QUESTIONS), np.uint8)
    for at in range(len(letters)):
        describe(letters, sounds, at, answers[at])
    return answers


def _tree(answers: np.ndarray, sounds: np.ndarray) -> list[tuple[int, int, int]]:
    """Rows of (asks, value, skip), as `Rules` holds them."""
    questions, columns = np.unique(answers + 256 * np.arange(QUESTIONS), return_inverse=True)
    rows = np.repeat(np.arange(len(answers)), QUESTIONS)
    is_so = csc_matrix((np.ones(len(rows), np.float32), (rows, columns.ravel())))
    fitted = DecisionTreeClassifier(criterion="entropy", min_samples_split=5, random_state=0)
    tree = fitted.fit(is_so, sounds).tree_
    likeliest = fitted.classes_[tree.value[:, 0].argmax(axis=1)]

    def nodes(at: int) -> list[tuple[int, int, int]]:
        if tree.children_left[at] < 0:
            return [(LEAF, likeliest[at], 0)]
        if_so, if_not = nodes(tree.children_right[at]), nodes(tree.children_left[at])
        if if_so == if_not:
            return if_so
        return [(*divmod(questions[tree.feature[at]], 256), 1 + len(if_so)), *if_so, *if_not]

    return nodes(0)


def _says(rules: Rules, letters: np.ndarray) -> list[int]:
    work, phones = (
        np.empty(LONGEST_WORD + QUESTIONS, np.uint8),
        np.empty(2 * len(letters), np.uint8),
    )
    return phones[: predict_phones(rules, letters, work, phones, 0)].tolist()


if __name__ == "__main__":
    main()

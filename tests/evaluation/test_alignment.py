import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.errors import LimitError
from rescorer.features.keys import Sentences, encode
from rescorer.text import alignment

seeded = settings(derandomize=True, deadline=None, max_examples=150)
# Lengths on both sides of the 64 rows that the kernel fills at once.
lengths = st.sampled_from([0, 1, 2, 3, 7, 63, 64, 65, 128, 140])
sequences = st.builds(
    lambda length, kinds, seed: np.random.default_rng(seed).integers(kinds, size=length),
    lengths,
    st.sampled_from([2, 5, 50]),
    st.integers(0, 1000),
)


def edit_distance(a, b):
    return alignment.distances(a, Sentences(b, np.array([0, len(b)])))[0]


def textbook_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]


@seeded
@given(sequences, sequences)
def test_distance_equals_the_textbook_table(a, b):
    assert edit_distance(a, b) == textbook_distance(a.tolist(), b.tolist())


@seeded
@given(sequences, sequences)
def test_alignment_uses_every_word_once_at_least_cost(a, b):
    pairs = alignment.align(a, b).tolist()
    assert [i for i, _ in pairs if i != alignment.GAP] == list(range(len(a)))
    assert [j for _, j in pairs if j != alignment.GAP] == list(range(len(b)))
    cost = sum(alignment.GAP in (i, j) or a[i] != b[j] for i, j in pairs)
    assert cost == edit_distance(a, b)


def test_distances_to_and_within_a_list():
    sentences = encode(["turn on lights", "turn off lights", "", "on"])
    assert alignment.distances(encode(["turn on"]).keys, sentences).tolist() == [1, 2, 2, 1]
    assert alignment.pairwise_distances(sentences).tolist() == [
        [0, 1, 3, 2],
        [1, 0, 3, 3],
        [3, 3, 0, 1],
        [2, 3, 1, 0],
    ]


@pytest.mark.parametrize("compare", [edit_distance, alignment.align])
def test_work_past_the_limit_is_refused(compare):
    with pytest.raises(LimitError, match="pairs of words"):
        compare(np.arange(150_000), -np.arange(150_000))

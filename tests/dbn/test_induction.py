import numpy as np
import pytest
from scipy import sparse
from scipy.special import xlogy

from rescorer.dbn.counting import UNLABELLED
from rescorer.lm.topic import exchange
from rescorer.lm.topic.clusters import cluster_documents, lemmas


def test_exchange_recovers_planted_classes():
    rng = np.random.default_rng(0)
    slots = [1 + 5 * slot + rng.integers(5, size=400) for slot in range(3)]
    words = np.column_stack([*slots, np.zeros(400, int)]).ravel()
    classes = exchange.induce_classes(words, 16, 4)
    assert classes[0] == 0
    assert sorted(map(tuple, classes[1:].reshape(3, 5))) == [(1,) * 5, (2,) * 5, (3,) * 5]


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_improves_on_exchange(seed):
    words = np.random.default_rng(seed).zipf(1.5, 300) % 12  # with many repeated words

    def likelihood(classes):
        pairs = np.bincount(4 * classes[np.roll(words, 1)] + classes[words])
        totals = np.bincount(classes[words])
        return xlogy(pairs, pairs).sum() - 2 * xlogy(totals, totals).sum()

    found = exchange.induce_classes(words, 12, 4)
    moves = [np.where(np.arange(12) == w, c, found) for w in range(1, 12) for c in range(1, 4)]
    assert max(map(likelihood, moves)) == pytest.approx(likelihood(found))


def test_lemmas_join_inflections_in_any_language():
    words = ["huis", "boek", "boeken", "deur", "deuren", "deurens", "en", "ten"]
    groups = [
        [w for w, own in zip(words, lemmas(words), strict=True) if own == n] for n in range(5)
    ]
    assert groups == [["boek", "boeken"], ["deur", "deuren", "deurens"], ["en"], ["huis"], ["ten"]]


def test_only_the_closer_half_of_each_cluster_is_labelled():
    about = np.array([[5, 5, 0, 0], [5, 5, 0, 0], [5, 0, 9, 0], [0, 5, 0, 9]])
    labels = cluster_documents(sparse.csr_array(np.kron(np.eye(2), about)), 2)
    none = UNLABELLED
    assert labels.tolist() == [0, 0, none, none, 1, 1, none, none]

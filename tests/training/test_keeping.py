import numpy as np
import pytest

from rescorer.training.reranking import is_worth_keeping


@pytest.mark.parametrize(
    ("lists", "won", "lost", "has_weight", "is_kept"),
    [
        (200, 10, 12, True, True),
        (200, 10, 9, False, False),
        (200, 2, 20, True, False),
        (600, 12, 10, True, False),
        (600, 20, 10, True, True),
    ],
)
def test_only_many_lists_must_prove_the_gain_of_a_reranker(lists, won, lost, has_weight, is_kept):
    gains = np.repeat([1, -1, 0], [won, lost, lists - won - lost])
    assert is_worth_keeping(gains, has_weight) == is_kept

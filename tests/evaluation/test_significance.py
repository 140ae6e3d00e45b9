import numpy as np
import pytest
from scipy import stats

from rescorer.evaluation.significance import paired_gain, verdict


def gain_of(removed, groups=None):
    removed = np.array(removed)
    groups = np.arange(len(removed)) if groups is None else np.array(groups)
    return paired_gain(np.full(len(removed), 5), 5 - removed, np.full(len(removed), 10), groups)


def test_interval_and_p_value_agree_with_normal_theory():
    removed = np.random.default_rng(0).choice(
        [-2, -1, 0, 1, 2], 2000, p=[0.1, 0.19, 0.4, 0.2, 0.11]
    )
    expected, gain = stats.ttest_1samp(removed / 10, 0), gain_of(removed)
    assert gain.interval == pytest.approx(tuple(expected.confidence_interval()), abs=3e-4)
    assert gain.p_value == pytest.approx(expected.pvalue, abs=0.02)


def test_a_gain_from_one_conversation_is_not_significant():
    removed = [1] * 50 + [0] * 450
    assert gain_of(removed).significant
    assert not gain_of(removed, np.arange(500) // 50).significant


def test_a_few_groups_that_agree_prove_no_more_than_coins():
    assert gain_of([1, 1, 1, 1, 1, 0]).p_value == 2 / 2**5


def test_systems_that_differ_by_chance_are_seldom_called_different():
    rng = np.random.default_rng(1)
    called = sum(gain_of(rng.integers(-2, 3, 60)).significant for _ in range(100))
    assert 1 <= called <= 10


@pytest.mark.parametrize(
    "removed, words",
    [
        ([1] * 20, "A significant gain."),
        ([-1] * 20, "A significant loss."),
        ([1, -1] * 10, "No gain."),
        ([1, -1] * 10 + [1], "The gain is not significant."),
        ([1, -1] * 10 + [-1], "A loss, though not significant."),
        ([1, 1], "too few conversations"),
    ],
)
def test_the_verdict_is_in_plain_words(removed, words):
    assert words in verdict(gain_of(removed), "Rescoring", "the first pass", "conversations")

"""Scores that are not log probabilities, and lists that are not in the order of their scores."""

import math

import pytest

from rescorer.engine.first_pass import decoder_order
from rescorer.records import parse_record
from tests.support.toy import nbest, texts

TEXTS = ["ring Oyelaran", "ring your lawyer", "bring a lantern", "ring"]


def listed(*scores, **fields):
    return nbest(*zip(TEXTS, scores, strict=False), **fields)


def first_pass(result):
    ranked = sorted(result.hypotheses, key=lambda one: one.first_pass_rank)
    return {one.text: one.scores["first_pass"] for one in ranked}


@pytest.mark.parametrize("scores", [(0.7, 0.2, 0.05), (0.1, 0.9), (0.02, 0.01)])
def test_probabilities_become_logs(builtin, scores):
    result = builtin.rescore(listed(*scores))
    assert first_pass(result) == pytest.approx(
        dict(zip(TEXTS, map(math.log, scores), strict=False))
    )
    assert "probabilities" in result.warnings[0]


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ((3, 8), "costs"),
        ((0, 4, 4, 9), "costs"),
        ((0.1, 0.2, 0.3), "costs"),
        ((12, 30, 21), "costs"),
        ((0.93, 0.92, 0.9), "confidences"),
        ((-3, None, -9), "only some"),
    ],
)
@pytest.mark.parametrize("field", ["score", "acoustic"])
def test_other_numbers_leave_the_lists_order(builtin, scores, cause, field):
    hypotheses = [{"text": text, field: score} for text, score in zip(TEXTS, scores, strict=False)]
    result = builtin.rescore({"hypotheses": hypotheses})
    assert (result.text, list(first_pass(result))) == (TEXTS[0], TEXTS[: len(scores)])
    assert cause in result.warnings[0]


def test_the_scored_part_of_a_list_is_sorted_in_its_own_places(toy):
    assert decoder_order(parse_record(listed(-90, None, -2))) == [TEXTS[2], TEXTS[1], TEXTS[0]]


@pytest.mark.parametrize("scores", [(210.5, 208), (0, -2), (-4, -1), (0, 0), (-1, -1, -1)])
def test_log_scores_are_left_as_they_are(builtin, scores):
    result = builtin.rescore(listed(*scores))
    assert first_pass(result) == dict(zip(TEXTS, scores, strict=False))
    assert not [warning for warning in result.warnings if "scores" in warning]


def test_means_for_each_token_are_brought_to_the_scale_of_sums(builtin):
    result = builtin.rescore(listed(-0.1, -0.2, -0.3))
    assert list(first_pass(result).values()) == pytest.approx([-0.2, -0.4, -0.6])
    assert "means" in result.warnings[0]


def test_an_ordered_list_keeps_the_decoders_choice(toy):
    record = nbest(("turn on lights", -3.5), ("turn on", -3), ("turn off", -5), ordered=True)
    assert decoder_order(parse_record(record)) == ["turn on lights", "turn on", "turn off"]
    result = toy.rescore(record | {"weights": {"lm": 0}})
    assert texts(result) == ["turn on lights", "turn on", "turn off"]
    assert list(first_pass(result).values()) == [-3.5, -4, -5]
    assert decoder_order(parse_record(record | {"ordered": False}))[0] == "turn on"

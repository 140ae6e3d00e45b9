import math
import pickle
from datetime import datetime

import numpy as np
import pytest

from rescorer import Hypothesis, InputError, Record, Rescorer
from tests.support.toy import LN10, PLAIN, nbest, texts


def test_the_lm_outvotes_the_first_pass(toy):
    result = toy.rescore(
        nbest(("turn off lights", -10), ("turn on lights", -12), weights=PLAIN, id=7)
    )
    assert (result.id, result.text) == (7, "turn on lights")
    assert [one.score for one in result.hypotheses] == pytest.approx([-15.684, -16.447], abs=1e-3)
    best = result.hypotheses[0]
    assert (best.first_pass_rank, best.origin) == (2, "decoder")
    assert best.scores == pytest.approx(
        {"first_pass": -12, "lm": -1.6 * LN10, "words": 3, "oov": 0}
    )


def test_an_unknown_word_is_no_bargain(toy):
    result = toy.rescore(nbest(("turn on zzz", -1), ("turn on sconce", -1)))
    assert texts(result) == ["turn on sconce", "turn on zzz"]
    assert result.hypotheses[1].scores["oov"] == 1


def test_huge_scores_do_not_overflow(toy):
    result = toy.rescore(nbest(("turn off", 3001), ("turn on", 3000), weights=PLAIN | {"lm": 0}))
    assert [one.confidence for one in result.hypotheses] == pytest.approx([0.731, 0.269], abs=1e-3)


def test_without_scores_rank_is_the_prior(toy):
    record = {"hypotheses": [{"text": "turn off"}, {"text": "turn on"}], "weights": {"lm": 0}}
    result = toy.rescore(record)
    assert texts(result) == ["turn off", "turn on"]
    assert [one.scores["first_pass"] for one in result.hypotheses] == [0, -math.log(2)]


def test_a_list_scored_in_part_says_so(toy):
    result = toy.rescore({"hypotheses": [{"text": "turn off", "score": -9}, {"text": "turn on"}]})
    assert "rank" in result.warnings[0]


def test_duplicates_merge_into_the_best_scored(toy):
    result = toy.rescore(nbest(("turn on", -2.1), ("Turn  on!", -2.0), ("turn off", -1.5)))
    merged = {
        one.text: (one.scores["first_pass"], one.first_pass_rank) for one in result.hypotheses
    }
    assert merged == {"Turn  on!": (-2.0, 2), "turn off": (-1.5, 1)}


def test_ties_keep_the_decoders_order(toy):
    tied = [("turn scones", -1), ("turn sconce", -1)]
    assert texts(toy.rescore(nbest(*tied))) == ["turn scones", "turn sconce"]
    assert texts(toy.rescore(nbest(*tied[::-1]))) == ["turn sconce", "turn scones"]


def test_the_first_pass_lm_is_not_counted_twice(toy):
    hypothesis = {"text": "turn on lights", "acoustic": -100, "lm": -3.684, "score": -136.84}
    for weights in (PLAIN, None):
        result = toy.rescore({"hypotheses": [hypothesis], "scale": 0.1, "weights": weights})
        assert result.hypotheses[0].score == pytest.approx(-13.684, abs=1e-3)


def test_a_known_first_pass_lm_is_taken_out_and_the_rest_kept(toy_path):
    model = Rescorer.load(toy_path, first_pass_lm=toy_path)
    hypothesis = {"text": "turn on lights", "acoustic": -10, "lm": -1.6 * LN10 - 2}
    best = model.rescore({"hypotheses": [hypothesis]}).hypotheses[0]
    assert best.scores["old_lm"] == pytest.approx(-1.6 * LN10)
    assert best.score == pytest.approx(-10 - 2 - 1.6 * LN10)


def test_the_decoders_spelling_comes_back(toy):
    best = toy.rescore(nbest(("[noise] Turn on, LIGHTS.", 0))).hypotheses[0]
    assert best.text == "[noise] Turn on, LIGHTS."
    assert (best.scores["lm"], best.scores["oov"]) == (pytest.approx(-1.6 * LN10), 0)


def test_a_model_for_another_language_keeps_the_decoders_order(toy):
    result = toy.rescore(nbest(("mach das licht an bitte", -1), ("mach on", -1.1)))
    assert result.text == "mach das licht an bitte"
    assert "86% of the words are unknown" in result.warnings[0]


def test_explain_adds_up(toy):
    result = toy.rescore(nbest(("Turn zzz on", -1), prompt="turn it on?", explain=True))
    best = result.hypotheses[0]
    assert [(t.word, t.oov) for t in best.tokens] == [
        ("turn", False), ("zzz", True), ("on", False), ("</s>", False)
    ]  # fmt: skip
    assert sum(token.logprob for token in best.tokens) == pytest.approx(best.scores["lm"])
    for token in best.tokens:
        assert token.ngram + token.context["prompt"] == pytest.approx(token.logprob)
    weights = result.explanation.weights
    assert best.score == pytest.approx(sum(weights[name] * best.scores[name] for name in weights))


def test_top_trims_the_list_but_not_the_confidences(toy):
    record = nbest(("turn on", -1), ("turn off", -1))
    assert toy.rescore(record | {"top": 1}).hypotheses == toy.rescore(record).hypotheses[:1]


def test_the_reference_is_never_read(toy):
    record = nbest(("turn on", -1), ("turn off", -1), conversation="c")
    told = list(toy.rescore_many([record | {"text": "turn off"}] * 2))
    assert told == list(toy.rescore_many([record] * 2))


def test_times_are_lent_and_marked(toy):
    words = [{"word": "turn", "start": 0.5, "end": 0.8}, {"word": "off", "start": 0.8, "end": 1.2}]
    hypotheses = [{"words": words, "score": -1}, {"text": "turn on lights", "score": -1}]
    winner, donor = toy.rescore({"hypotheses": hypotheses}).hypotheses
    assert (winner.times_borrowed, donor.times_borrowed) == (True, False)
    assert (winner.words[0].start, winner.words[-1].end) == (0.5, 1.2)
    assert all(word.start < word.end for word in winner.words)


def test_unused_context_and_misspelt_names_draw_warnings(toy):
    result = toy.rescore(nbest(("on", 0), room="hall", timestmap="x", weights={"lmm": 1}))
    assert result.context_used == []
    for name in ("room", "timestmap", "lmm"):
        assert any(name in warning for warning in result.warnings)


def test_typed_records_and_numpy_numbers(toy):
    expected = toy.rescore(nbest(("turn on", -1.5)))
    assert toy.rescore(Record(hypotheses=[Hypothesis("turn on", -1.5)])) == expected
    assert toy.rescore(nbest(("turn on", np.float32(-1.5)))) == expected


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({}, "needs `hypotheses`"),
        ({"hypotheses": []}, "needs `hypotheses`"),
        (nbest(("on", math.nan)), r"finite number.*hypotheses\[0\].score"),
        (Record(hypotheses=[Hypothesis("on", math.inf)]), "finite"),
        ('{"hypotheses": [{"text": "on", "score": NaN}]}', "not NaN"),
        ('{"hypotheses": [', "not valid JSON"),
        ({"hypotheses": [{"words": [{"word": "on", "start": 2, "end": 1}]}]}, "before it starts"),
        (nbest(("on", 0), timestamp="01/02/2024 07:30"), "more than one date"),
        (nbest(*[("on", 0)] * 10_001), "limit of 10,000 hypotheses"),
    ],
)
def test_bad_records_name_their_fault(toy, record, cause):
    with pytest.raises(InputError, match=cause):
        toy.rescore(record)


def test_score_takes_any_number_of_texts(toy):
    assert toy.score([]).shape == (0,)
    many = toy.score(["turn on lights", "on\noff"] * 500)
    assert many == pytest.approx([-1.6 * LN10, -3.5 * LN10] * 500)


def test_a_model_pickles_without_its_arrays(builtin):
    model = builtin.without("memory")
    assert len(pickle.dumps(model)) < 2000
    assert pickle.loads(pickle.dumps(model)).describe() == model.describe()


def test_python_callers_slips_are_mended_or_named(toy):
    assert toy.score(text for text in ["turn on"]) == toy.score(["turn on"])
    with pytest.raises(InputError, match="not a string"):
        toy.score(["on", None])
    result = toy.rescore(
        nbest(("on", 0), timestamp=datetime(2026, 1, 1, 7), room=101, explain=None)
    )
    with pytest.raises(InputError, match="`state` of an earlier result"):
        toy.rescore(nbest(("on", 0)), state=result)

import logging

import numpy as np
import pytest

from rescorer import InputError, tune
from tests.support.toy import nbest

OFF_THEN_ON = [("turn off lights", -10), ("turn on lights", -12)]


def test_tuning_finds_weights_that_fix_the_list(toy):
    record = nbest(*OFF_THEN_ON, text="turn on lights")
    assert toy.rescore(record).text == "turn off lights"
    assert tune(toy, [record]).rescore(record).text == "turn on lights"


def test_the_first_pass_is_kept_when_rescoring_hurts(toy, caplog):
    caplog.set_level(logging.INFO)
    tuned = tune(toy, [nbest(*OFF_THEN_ON, text="turn off lights")])
    assert tuned.weights["total"]["lm"] < 0.724
    assert "no gain" in caplog.text


def test_the_first_pass_is_kept_with_the_decoders_own_lm_weight(toy):
    def record(acoustic, lm):
        parts = [("turn off", 0, 0), ("turn on", acoustic, lm)]
        hypotheses = [{"text": t, "acoustic": a, "lm": g, "score": a + 10 * g} for t, a, g in parts]
        return {"hypotheses": hypotheses, "text": "turn off"}

    dev = [record(9, -1), record(-11, 1)]
    tuned = tune(toy, dev)
    assert [tuned.rescore(one).text for one in dev] == ["turn off", "turn off"]


def test_only_the_kind_given_is_tuned(toy):
    tuned = tune(toy, [nbest(*OFF_THEN_ON, text="turn on lights")])
    assert [kind for kind in toy.weights if toy.weights[kind] != tuned.weights[kind]] == [
        "total",
        "posterior",
    ]


def test_an_unknown_word_stays_no_bargain_even_if_dev_would_like_it(toy):
    dev = [nbest(*OFF_THEN_ON, text="turn on lights")] * 3
    dev += [nbest(("turn on sconce", 0), ("turn on zzz", -0.1), text="turn on zzz")]
    assert (
        tune(toy, dev)
        .rescore(nbest(("turn on zzz", 0), ("turn on sconce", 0)))
        .text.endswith("sconce")
    )


def test_one_wild_score_does_not_spoil_the_fit(toy):
    fixable = nbest(*OFF_THEN_ON, ("on", -5e9), text="turn on lights")
    clear = nbest(("turn off lights", -1), ("turn on lights", -9), text="turn off lights")
    tuned = tune(toy, [fixable, clear] * 5)
    assert [tuned.rescore(one).text for one in (fixable, clear)] == [fixable["text"], clear["text"]]


def test_a_few_records_that_show_no_clear_gain_leave_the_weights_alone(toy):
    fixable = nbest(*OFF_THEN_ON, text="turn on lights")
    fixed_already = nbest(("turn on zzz", -1), ("turn on lights", -1.1), text="turn on lights")
    tuned = tune(toy, [fixable, *[fixed_already] * 30])
    assert tuned.weights["total"]["lm"] == toy.weights["total"]["lm"]


def test_lattices_tune(toy):
    data = "N=3 L=3\nJ=0 S=0 E=1 W=turn a=0\nJ=1 S=1 E=2 W=off a=-1\nJ=2 S=1 E=2 W=on a=-9\n"
    record = {"lattice": {"format": "slf", "data": data}, "scale": 1, "text": "turn on"}
    assert toy.rescore(record).text == "turn off"
    assert tune(toy, [record]).rescore(record).text == "turn on"


def test_confidences_match_how_often_the_top_is_right(toy):
    random = np.random.default_rng(0)

    def record():
        margin = random.uniform(0, 200)  # a decoder whose scores are 50 times too sharp
        right = "turn sconce" if random.random() < 1 / (1 + np.exp(-margin / 50)) else "turn scones"
        said = right if random.random() < 0.7 else "lights"
        return nbest(("turn sconce", 0), ("turn scones", -margin), text=said)

    tuned, test = tune(toy, [record() for _ in range(1000)]), [record() for _ in range(1000)]
    results = list(tuned.rescore_many(test))
    confidence = np.array([result.hypotheses[0].confidence for result in results])
    right = np.array(
        [result.text == one["text"] for result, one in zip(results, test, strict=True)]
    )
    for half in np.array_split(np.argsort(confidence), 2):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.06)


@pytest.mark.parametrize(
    ("dev", "cause"), [([], "is empty"), ([nbest(("on", 0), id=3)], "record 3")]
)
def test_tuning_needs_references(toy, dev, cause):
    with pytest.raises(InputError, match=cause):
        tune(toy, dev)


def test_weights_are_fitted_to_the_errors_of_the_normalisation_asked_for(toy):
    """Only by Whisper's rules are fillers no errors, so that the second text is the better."""
    texts = ("turn off lights um um", -10), ("turn on lights", -12)
    record = nbest(*texts, text="turn on lights um um")
    assert tune(toy, [record]).rescore(record).text == texts[0][0]
    assert tune(toy, [record], normalisation="whisper").rescore(record).text == texts[1][0]
    with pytest.raises(InputError, match="standard or whisper"):
        tune(toy, [record], normalisation="sclite")

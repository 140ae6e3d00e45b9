from dataclasses import replace

import numpy as np
import pytest

from rescorer import Hypothesis, Rescorer, train
from rescorer.columns.weights import Tuning
from rescorer.features.keys import encode
from rescorer.proposals.corrections import Corrections
from rescorer.proposals.editing import Editor
from rescorer.proposals.mining import Rule
from tests.support.toy import nbest

THINGS = ["lamp", "fan", "radio", "oven", "heater", "kettle"]


def logs(numbers, habits=True):
    """A synthetic decoder that prefers "on" when "off" was said, and never hears "dim"."""
    for number in numbers:
        random = np.random.default_rng(number)
        thing, verb = random.choice(THINGS), random.choice(["turn on", "turn off", "dim"])
        heard = {
            "turn on": [(f"turn on the {thing}", -1.0), (f"turn on a {thing}", -2.0)],
            "turn off": [(f"turn on the {thing}", -1.0), (f"turn off the {thing}", -3.0)],
            "dim": [(f"them the {thing}", -1.0), (f"then the {thing}", -1.5)],
        }[verb]
        said = f"{verb} the {thing}"
        if verb == "turn on" and random.random() < 0.8:  # so that no LM weight can mend "off"
            heard.append((f"turn off the {thing}", -1.5))
        yield nbest(*(heard if habits else [(said, -1.0), (f"{said} uh", -2.0)]), text=said)


def errors(model, records):
    records = list(records)
    results = model.rescore_many(records)
    return sum(
        result.text != record["text"] for result, record in zip(results, records, strict=True)
    )


def fit(habits=True, **settings):
    return train(
        logs(range(300), habits), logs(range(300, 400), habits), context="none", settings=settings
    )


@pytest.fixture(scope="module")
def correcting():
    return fit(corrections=True)


def test_the_reranker_learns_a_habit_that_weights_cannot():
    test = [record for record in logs(range(400, 500)) if "dim" not in record["text"]]
    reranked = fit()
    assert errors(reranked, test) == 0 < errors(fit(reranker=False), test)
    results = reranked.rescore_many(logs(range(400, 420)))
    assert {one.origin for result in results for one in result.hypotheses} == {"decoder"}


def test_it_is_dropped_where_there_is_nothing_to_learn():
    assert fit(habits=False).columns == ()


def test_corrections_bring_words_that_the_decoder_never_offers(correcting, tmp_path):
    assert errors(correcting, logs(range(400, 500))) == 0
    correcting.save(tmp_path / "model")
    record = nbest(("THEM THE FAN", -1.0), ("THEN THE FAN", -1.5))
    best = Rescorer.load(tmp_path / "model").rescore(record).hypotheses[0]
    assert (best.text, best.origin, best.first_pass_rank) == ("DIM THE FAN", "correction", None)


def test_nothing_is_proposed_while_the_reranker_has_no_weight(correcting):
    record = nbest(("them the fan", -1.0), weights={"reranker": 0})
    assert len(correcting.rescore(record).hypotheses) == 1


def test_rules_cover_substitutions_insertions_and_deletions():
    lists = [(["i want tie food"], "i want thai food"), (["uh yes"], "yes"), (["good"], "good bye")]
    rules = Corrections.mine(lists * 3)
    for heard, meant in [
        ("tie please", "thai please"),
        ("uh no", "no"),
        ("very good", "very good bye"),
    ]:
        editor = Editor(Hypothesis(heard))
        proposals = rules.propose([heard], encode([heard]), np.ones(1))
        assert meant in [editor.edited(one.edits)[0].text for one in proposals]


@pytest.mark.parametrize(("heard", "places"), [("<s> a", [0]), ("a </s>", [2]), ("a", [0, 1, 2])])
def test_a_rule_can_tell_the_ends_of_a_text(heard, places):
    rules = Corrections([Rule(heard, heard.replace("a", "b"), 5, 0.5)])
    proposals = rules.propose(["a a a"], encode(["a a a"]), np.ones(1))
    assert [one.edits[0].start for one in proposals[: len(places)]] == places
    assert len(proposals) == 1 or len(places) > 1


def test_no_rules_propose_nothing():
    assert Corrections([]).propose(["a", ""], encode(["a", ""]), np.ones(2)) == []


def test_a_correction_keeps_the_punctuation_and_reports_its_edit(correcting):
    best = correcting.rescore(nbest(("Them the fan!", -1.0), ("Then the fan!", -1.5))).hypotheses[0]
    assert best.text == "Dim the fan!"
    assert [(edit.before, edit.after) for edit in best.edits] == [("Them", "Dim")]


def test_every_mistake_of_a_long_transcript_is_corrected_on_its_own(correcting):
    said = " ".join(f"Turn on the {thing}, dim the {thing}." for thing in THINGS * 10)
    (column,) = correcting.columns
    trusting = replace(
        column,
        corrections=Corrections([Rule("them", "dim", 100, 0.9)]),
        measure_weights=0 * column.measure_weights,
        pattern_weights=0 * column.pattern_weights,
    )
    model = correcting.with_column(trusting).with_tunings({"total": Tuning({"reranker": 1})})
    best = model.rescore(nbest((said.replace("dim", "them"), -1.0))).hypotheses[0]
    assert (best.text, len(best.edits)) == (said, 60)

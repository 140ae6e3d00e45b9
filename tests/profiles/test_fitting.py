"""The heavier fitting, and replaying a log."""

import json

import msgspec
import pytest

from rescorer.cli import main
from rescorer.evaluation.wer import word_errors
from rescorer.profiles import Profile
from rescorer.profiles.fit import Fit
from tests.support.feedback import orders


def errors(profile, records):
    texts = [result.text for result in profile.model.rescore_many(records)]
    return word_errors([record["text"] for record in records], texts).errors


@pytest.fixture(scope="module")
def unfitted(builtin):
    return Profile(builtin).with_feedback(orders(100))


@pytest.fixture(scope="module")
def fitted(unfitted):
    return unfitted.fitted()


def test_a_fit_that_wins_takes_effect(unfitted, fitted):
    unseen = orders(60, seed=1)
    assert fitted.fit.errors_with < fitted.fit.errors_without
    assert errors(fitted, unseen) < errors(unfitted, unseen) / 4


def test_a_stored_fit_scores_the_same(unfitted, fitted):
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(fitted.fit), type=Fit)
    (record,) = orders(1, seed=2)
    again = unfitted.with_fit(stored).model.rescore(record)
    assert again.to_json() == fitted.model.rescore(record).to_json()


def test_a_fit_is_not_used_over_another_model(fitted, toy):
    assert Profile(toy).with_fit(fitted.fit).fit is None


def test_a_fit_that_cannot_win_changes_nothing(builtin):
    noise = orders(60, right_at=(0, 0, 1, 2), prompted=False)
    assert not Profile(builtin).with_feedback(noise).fitted().fit.tunings


def test_feedback_of_mistakes_alone_does_not_teach_that_all_is_wrong(builtin):
    traffic = orders(400, right_at=(0,) * 5 + (1,), prompted=False)
    wrong = [one for one in traffic if one["hypotheses"][0]["text"] != one["text"]]
    profile, unseen = (
        Profile(builtin).with_feedback(wrong),
        orders(100, seed=1, right_at=(0,), prompted=False),
    )
    assert errors(profile.fitted(), unseen) <= errors(profile, unseen) + 5


def test_single_transcripts_can_be_fitted(builtin):
    alone = [one | {"hypotheses": [{"text": one["hypotheses"][0]["text"]}]} for one in orders(60)]
    assert Profile(builtin).with_feedback(alone).fitted().fit.held_out == 60


@pytest.mark.parametrize("apart", [False, True])
def test_eval_replays_a_log(tmp_path, capsys, apart):
    log, test = tmp_path / "log.jsonl", tmp_path / "test.jsonl"
    for path, records in ((log, orders(80)), (test, orders(30, seed=1))):
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    arguments = [test, "--feedback", log] if apart else [log, "--replay"]
    main(["eval", *map(str, arguments), "--json"])
    found = json.loads(capsys.readouterr().out)
    curve = found["learning_curve"]
    assert [step["feedback"] for step in curve] == [0, 10, 20, 40, 80 if apart else 64]
    assert curve[-1]["wer"] == found["rescored"]["wer"] < curve[0]["wer"]
    assert curve[0]["wer"] == found["compared"]["counts"]["wer"]

import json

import pytest

from rescorer import InputError, Rescorer, train
from rescorer.columns.weights import Tuning
from tests.support.toy import nbest

RECORD = nbest(("turn on", -1), ("turn off", -1))


@pytest.fixture
def saved(tmp_path):
    train(["turn on", "turn off"], context="none").save(tmp_path / "model")
    return tmp_path / "model"


def test_results_name_their_model_and_new_weights_change_the_name(saved, tmp_path):
    loaded = Rescorer.load(saved)
    assert loaded.rescore(RECORD).model == Rescorer.load(saved).describe()["fingerprint"]
    loaded.with_tunings({"total": Tuning({"lm": 3.0})}).save(tmp_path / "tuned")
    assert Rescorer.load(tmp_path / "tuned").rescore(RECORD).model != loaded.fingerprint


@pytest.mark.parametrize(
    "tuning", [{"weights": {"lm": 1e308}}, {"weights": {}, "confidence_scale": 0}]
)
def test_a_weight_that_would_overflow_is_refused_at_load(saved, tuning):
    manifest = json.loads((saved / "model.json").read_text())
    (saved / "model.json").write_text(json.dumps(manifest | {"tunings": {"total": tuning}}))
    with pytest.raises(InputError, match=r"model.json: .*must be"):
        Rescorer.load(saved)

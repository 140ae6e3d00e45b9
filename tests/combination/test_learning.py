import pickle

import pytest

from rescorer import Rescorer, train, tune
from tests.support.transcripts import misheard, sentences


def corpus(count, seed):
    """Two sources share their mistakes, so only transcripts can show that the third is right."""
    return [
        {
            "text": text,
            "hypotheses": [
                {"source": "twin", "text": misheard(text, 1, at % 2)},
                {"source": "other twin", "text": misheard(text, 1, at % 2)},
                {"source": "good", "text": text},
            ],
        }
        for at, text in enumerate(sentences(count, seed))
    ]


def share_right(model, records):
    results = model.rescore_many(records)
    return sum(a.text == b["text"] for a, b in zip(results, records, strict=True)) / len(records)


@pytest.fixture(scope="module")
def tuned(builtin):
    return tune(builtin, corpus(150, 1))


def test_tuning_learns_which_source_to_believe(builtin, tuned):
    unseen = corpus(40, 2)
    assert share_right(builtin, unseen) < 0.7
    assert share_right(tuned, unseen) == 1
    assert tuned.describe()["sources"] == ["good", "other twin", "twin"]
    assert tuned.fingerprint != builtin.fingerprint


def test_training_does_too_and_it_is_saved(tmp_path):
    model = train(corpus(150, 1), context="none")
    model.save(tmp_path / "model")
    loaded = pickle.loads(pickle.dumps(Rescorer.load(tmp_path / "model")))
    unseen = corpus(40, 2)
    assert share_right(loaded, unseen) == 1
    assert loaded.rescore(unseen[0]).hypotheses == model.rescore(unseen[0]).hypotheses


def test_topics_are_not_fitted_for_combinations_alone(caplog):
    with caplog.at_level("INFO", "rescorer"):
        train(corpus(60, 1))
        assert "topic" not in caplog.text
        train([*corpus(60, 1), {"text": "hello"}])
        assert "topic" in caplog.text


def test_unknown_sources_are_combined_as_if_untuned(tuned):
    text = sentences(1, 3)[0]
    heard = zip("xyz", (misheard(text, 1, 0), text, text), strict=True)
    assert tuned.rescore({"hypotheses": [{"source": a, "text": b} for a, b in heard]}).text == text


def test_lists_and_combinations_may_share_a_dev_set(builtin):
    lists = [
        {
            "text": text,
            "hypotheses": [{"text": f"{text} the", "score": 0}, {"text": text, "score": -1}],
        }
        for text in sentences(30)
    ]
    model = tune(builtin, [*corpus(1, 1), *lists])
    assert model.combiner
    assert share_right(model, lists) == 1

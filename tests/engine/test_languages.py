import pytest

from rescorer import Rescorer, train
from rescorer.columns.weights import Tuning
from tests.support.toy import nbest

PLAIN_ENGLISH = nbest(("what time as it", -1), ("what time is it", -1.2))


@pytest.mark.parametrize("tag", [None, "", "en", "EN_gb", "eng", "English", "und", "auto"])
def test_the_english_model_judges_english(builtin, tag):
    result = builtin.rescore(PLAIN_ENGLISH | {"language": tag})
    assert (result.text, result.warnings) == ("what time is it", [])


@pytest.mark.parametrize("tag", ["de", "pt-BR", "cmn-Hans", "german"])
def test_it_stands_aside_for_another_language(builtin, tag):
    result = builtin.rescore(PLAIN_ENGLISH | {"language": tag, "prompt": "what time is it"})
    assert result.text == "what time as it"
    assert repr(tag) in result.warnings[0]


@pytest.mark.parametrize(
    ("choice", "rival"),
    [
        ("sehr gerne", "say again"),
        ("merci beaucoup", "mercy book"),
        ("dove siete", "do you"),
        ("спасибо", "thank you"),
        ("谢谢", "see you"),
        ("▁we ▁are ▁la ter", "▁we ▁are ▁la te"),
        ("it is on the ta ##ble", "it is on the table"),
    ],
)
def test_with_no_tag_it_changes_nothing_that_is_not_english(builtin, choice, rival):
    result = builtin.rescore(nbest((choice, -1), (rival, -1.01)))
    assert (result.text, len(result.warnings)) == (choice, 1)


def test_a_trained_model_keeps_the_language_of_its_records(tmp_path):
    corpus = [{"text": "mach das licht an", "language": "de-AT"}] * 5
    train(corpus, context="none").save(tmp_path / "model")
    model = Rescorer.load(tmp_path / "model")
    record = nbest(("mach an licht an", -1), ("mach das licht an", -1.1))
    assert model.rescore(record | {"language": "de"}).text == "mach das licht an"
    assert model.rescore(record | {"language": "nl"}).text == "mach an licht an"


def test_a_model_of_no_known_language_judges_any(toy):
    assert toy.rescore(nbest(("turn off", -1), ("turn on", -1), language="fr")).text == "turn on"


def test_no_tuning_lets_a_model_of_words_judge_pieces(builtin):
    model = builtin.with_tunings({"total": Tuning({"lm": 1})})
    record = nbest(("▁it ▁is ▁no on", -1), ("▁it ▁is ▁no ▁one", -1.1))
    assert model.rescore(record).text == "▁it ▁is ▁no on"

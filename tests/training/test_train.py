import logging
from itertools import permutations

import numpy as np
import pytest

from rescorer import InputError, Record, Rescorer, train
from rescorer.evaluation.perplexity import perplexity
from rescorer.training.split import folds
from tests.support.toy import nbest

FOODS = ["thai", "greek", "french", "indian", "korean", "polish"]
AREAS = ["north", "south", "east", "west"]


def calls(numbers):
    """Synthetic: each caller sticks to one food, and the room says nothing."""
    for number in numbers:
        random = np.random.default_rng(number)
        food = random.choice(FOODS)
        for _ in range(8):
            asked = random.choice(["what food would you like", "which part of town"])
            yield {
                "conversation": number,
                "room": str(random.choice(["hall", "den"])),
                "prompt": str(asked),
                "text": f"{food if 'food' in asked else random.choice(AREAS)} please",
            }


@pytest.fixture(scope="module")
def model():
    return train(calls(range(80)), calls(range(80, 140)))


def test_auto_keeps_what_helps_and_drops_the_rest(model):
    assert {"memory", "replies"} <= set(model.contexts)
    assert "time_place" not in model.contexts
    plain, test = train(calls(range(80)), context="none"), list(calls(range(200, 230)))
    assert perplexity(model, test).perplexity < 0.85 * perplexity(plain, test).perplexity


def test_a_prompt_brings_up_what_answers_it(model):
    record = nbest(("greek please", -1), ("east please", -1))
    assert (
        model.rescore(record | {"prompt": "So, what food would you like?"}).text == "greek please"
    )
    assert model.rescore(record | {"prompt": "Which part?"}).text == "east please"


def test_training_says_what_each_context_gained(caplog):
    caplog.set_level(logging.INFO)
    train(calls(range(40)), context="memory")
    assert "% perplexity, beside the others" in caplog.text


def test_a_saved_model_keeps_all_its_parts(model, tmp_path):
    model.save(tmp_path / "model")
    test = list(calls(range(200, 205)))
    assert perplexity(Rescorer.load(tmp_path / "model"), test) == perplexity(model, test)


def test_without_dev_the_ngram_still_learns_from_every_record():
    corpus = [f"word{number} please" for number in range(50)]
    expected = train(corpus, context="none").score(corpus)
    assert train(corpus, context="memory").score(corpus) == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"reranker": False}], ids=["folds", "share"])
def test_held_out_words_are_unknown_while_weights_are_tuned(settings, caplog):
    """Each synthetic list has two names that never recur. Only a vocabulary that held the
    reference's own words could tell which is right."""
    names = map("".join, permutations("bdgkaeo"))
    records = []
    for at in range(600):
        first, second = (f"please call {next(names)} now" for _ in range(2))
        records.append(nbest((first, -1.0), (second, -1.5), text=first if at % 3 else second))
    with caplog.at_level(logging.INFO, "rescorer"):
        model = train(records, context="none", settings=settings)
    assert "no gain from rescoring" in caplog.text
    assert perplexity(model, records).oov == 0


def test_a_context_that_the_data_lacks_is_named(caplog):
    train([f"word{number} please" for number in range(50)], context="time")
    assert "no time context" in caplog.text


def test_folds_keep_speakers_whole():
    records = [Record(conversation=number // 3, speaker=number // 6) for number in range(60)]
    by_speaker = folds(records, 5).reshape(-1, 6)
    assert (by_speaker == by_speaker[:, :1]).all()
    assert np.bincount(by_speaker[:, 0]).tolist() == [2] * 5


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([], {}, "the corpus is empty"),
        ([{"id": "u1"}], {}, "record 'u1' has no reference"),
        (["a b"], {"context": "weather"}, "unknown context 'weather'"),
        (["a b"], {"settings": {"corrections": True}}, "records with decoder output"),
        (["a b"], {"settings": {"prosody_recipy": "paper"}}, "unknown setting 'prosody_recipy'"),
    ],
)
def test_what_cannot_be_trained_says_why(records, options, cause):
    with pytest.raises(InputError, match=cause):
        train(records, **options)


def test_a_file_is_read_and_not_taken_for_a_sentence(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("turn on\n")
    for corpus in (path, str(path), [path]):
        assert train(corpus).lm.ngram.vocabulary.words[3:] == ["on", "turn"]
    with pytest.raises(InputError, match="give a file as a Path"):
        train([str(path)])


def test_many_blank_references_must_be_marked_as_silence():
    with pytest.raises(InputError, match="20 of the 40 references"):
        train([{"text": "turn on"}, {"text": " "}] * 20)
    silent = train([{"text": "turn on"}, {"text": "[silence]"}] * 20, context="none")
    assert silent.score([""]) > -1.5


def test_chinese_trains_the_same_with_or_without_spaces():
    spaced, unspaced = (train([text] * 3) for text in ("请 打开 厨房 的 灯", "请打开厨房的灯"))
    assert spaced.score(["打开灯"]) == unspaced.score(["打开 灯"]) > unspaced.score(["灯开打"])

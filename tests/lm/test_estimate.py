import math
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer import InputError, train
from rescorer.ngram.estimate import estimate
from rescorer.ngram.interpolate import interpolate
from rescorer.ngram.levels import list_levels
from rescorer.ngram.running_text import RunningText
from tests.support.distributions import next_word_total
from tests.support.toy import BIGRAMS, LN10, UNIGRAMS, arpa

words = st.lists(st.sampled_from("abcde"), max_size=6)
corpora = st.lists(words.map(" ".join), min_size=1, max_size=25).filter(any)


@given(
    corpora,
    words,
    st.integers(1, 7),
    st.sampled_from(["kneser-ney", "witten-bell"]),
    st.integers(1, 3),
)
def test_probabilities_sum_to_one(corpus, prefix, order, smoothing, min_count):
    model = train(corpus, order=order, smoothing=smoothing, min_count=min_count, context="none")
    assert next_word_total(model, prefix) == pytest.approx(1, abs=1e-5)


def test_two_sentences_train_with_the_defaults():
    model = train(["turn on sconce", "turn off sconce"])
    assert next_word_total(model, ["turn"]) == pytest.approx(1, abs=1e-5)
    seen, unseen = model.score(["turn on sconce", "sconce on turn"])
    assert seen > unseen


def test_kneser_ney_by_hand():
    # Distinct predecessors: a 1, b 1, </s> 2. The discounts are 0.5 for once and 1 for twice.
    model = train(["a", "a b"], order=2, context="none")
    unigram_a = unigram_b = 0.5 / 4 + (2 / 4) / 4
    unigram_end = 1 / 4 + (2 / 4) / 4
    a, b, end = 1 / 2 + unigram_a / 2, 0.5 / 2 + unigram_b / 2, 0.5 + unigram_end / 2
    assert model.score(["a b"]) == pytest.approx([math.log(a * b * end)])


def test_witten_bell_by_hand():
    model = train(["a", "a b"], order=2, smoothing="witten-bell", context="none")
    assert model.score(["a b"]) == pytest.approx([math.log(2 / 3 * 1 / 4 * 1 / 2)])


def test_mixing_averages_probabilities_not_logs(load_arpa):
    first, second = (load_arpa(arpa(UNIGRAMS | {"off": p}, BIGRAMS)).lm.ngram for p in (-1.5, -0.5))
    mixed = interpolate(first, second, 0.5)
    off = mixed.vocabulary.words.index("off")
    assert list_levels(mixed)[0].logprob[off] / LN10 == pytest.approx(-0.760, abs=1e-3)


@given(corpora, words)
def test_a_model_mixed_with_a_base_knows_both_and_sums_to_one(tmp_path, corpus, prefix):
    train(["a b x", "x y a", "y y"], order=2, context="none").save(tmp_path / "base")
    model = train(corpus, ["a x"], base=tmp_path / "base", context="none")
    assert {"x", "y", *" ".join(corpus).split()} <= set(model.lm.ngram.vocabulary.words)
    assert next_word_total(model, ["x", *prefix]) == pytest.approx(1, abs=1e-4)


def test_the_mixing_weight_follows_dev(tmp_path):
    train(["x y"] * 5, context="none").save(tmp_path / "base")
    like_base, like_corpus = (
        train(["a b"] * 5, [dev], base=tmp_path / "base", context="none").score(["x y", "a b"])
        for dev in ("x y", "a b")
    )
    assert like_base[0] > like_base[1] + 1
    assert like_corpus[1] > like_corpus[0] + 1


@pytest.mark.parametrize(
    ("texts", "order", "cause"), [(["", "?"], 3, "no words"), (["a"], 17, "16")]
)
def test_what_cannot_be_trained(texts, order, cause):
    with pytest.raises(InputError, match=cause):
        estimate(RunningText(texts), order=order)


def synthetic_sentences(count):
    random = np.random.default_rng(0)
    return [
        " ".join(
            f"w{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}"
            for n in random.zipf(1.3, random.integers(1, 9))
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell"])
def test_a_corpus_taken_in_pieces_and_on_threads_gives_the_same_model(monkeypatch, smoothing):
    texts = synthetic_sentences(600)
    options = {"context": "none", "order": 4, "smoothing": smoothing, "min_count": 2}
    whole = train(texts, **options)
    for name, value in {
        "kernels.threads._ROWS_A_TASK": 7,
        "ngram.counting._PLACES_A_TASK": 50,
        "ngram.building._BLOCK": 100,
        "ngram.running_text._TEXTS_A_PIECE": 9,
        "training.reading._RECORDS_AT_ONCE": 9,
        "training.reading._MOST_HELD_CHARACTERS": 300,
    }.items():
        module, _, constant = name.rpartition(".")
        monkeypatch.setattr(import_module(f"rescorer.{module}"), constant, value)
    pieces = train(texts, **options)
    assert pieces.lm.ngram.counts == whole.lm.ngram.counts
    queries = synthetic_sentences(700)
    assert pieces.score(queries) == pytest.approx(whole.score(queries), abs=1e-5)

import gzip
import io

import kenlm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer import InputError, Rescorer, train
from rescorer.ngram.files.arpa_writing import write_arpa
from tests.support.toy import BIGRAMS, LN10, UNIGRAMS, arpa

sentences = st.lists(st.sampled_from("abcdef"), max_size=8).map(" ".join)


def exported(model):
    output = io.StringIO()
    write_arpa(model.lm.ngram, output)
    return output.getvalue()


def test_scores_are_natural_logs(toy):
    assert toy.score(["turn on lights", ""]) == pytest.approx([-1.6 * LN10, -LN10])


@given(
    corpus=st.lists(sentences, min_size=1, max_size=30).filter(any),
    queries=st.lists(st.lists(st.sampled_from("abcdefz"), max_size=8).map(" ".join), min_size=1),
    order=st.integers(2, 5),
    smoothing=st.sampled_from(["kneser-ney", "witten-bell"]),
)
def test_kenlm_agrees_on_what_we_export(tmp_path, corpus, queries, order, smoothing):
    model = train(["a b c d e", *corpus], order=order, smoothing=smoothing, context="none")
    path = tmp_path / "model.arpa"
    path.write_text(exported(model))
    peer = kenlm.Model(str(path))
    expected = [peer.score(query) * LN10 for query in queries]
    assert model.score(queries) == pytest.approx(expected, abs=1e-4)
    assert Rescorer.load(path).score(queries) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "Made by a toolkit.\nThe \\data\\ mark follows.\n\n" + text,
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.upper(),
        lambda text: text.rstrip(),
        lambda text: text.replace("-99", "-inf").replace("-0.2", "-2e-1"),
    ],
)
def test_dialects_read_alike(load_arpa, resave):
    assert load_arpa(resave(arpa())).score(["Turn on lights."]) == pytest.approx([-1.6 * LN10])


def test_gzip(tmp_path):
    (tmp_path / "toy.arpa.gz").write_bytes(gzip.compress(arpa().encode()))
    assert Rescorer.load(tmp_path / "toy.arpa.gz").score(["turn on lights"])[0] == pytest.approx(
        -1.6 * LN10
    )


def test_unigrams_alone(load_arpa):
    assert load_arpa(arpa(UNIGRAMS)).score(["turn on"]) == pytest.approx([-3 * LN10])


def test_order_seven_with_its_prefixes_pruned_away(load_arpa):
    seven = {"<s> turn on turn on turn off": -0.01}
    model = load_arpa(arpa(UNIGRAMS, BIGRAMS, {}, {}, {}, {}, seven))
    expected = -0.2 - 0.3 - 1 - 0.3 - 1 - 0.01 - 1
    assert model.score(["turn on turn on turn off"]) == pytest.approx([expected * LN10])


def test_a_back_off_weight_counts_even_without_successors(load_arpa):
    model = load_arpa(arpa(UNIGRAMS | {"off": (-1.5, -0.7)}, BIGRAMS))
    assert model.score(["off"]) == pytest.approx([(-1.5 - 0.7 - 1) * LN10])


def test_an_unlisted_unknown_word_is_rarer_than_any(load_arpa):
    listed = {word: logprob for word, logprob in UNIGRAMS.items() if word != "<unk>"}
    unknown, rarest = load_arpa(arpa(listed, BIGRAMS)).score(["zzz", "sconce"])
    assert -50 < unknown < rarest


def test_verbatim_scoring_keeps_case_and_punctuation(load_arpa):
    model = load_arpa(arpa(UNIGRAMS | {".": -0.5, "On": -4}, BIGRAMS))
    assert model.score(["On ."], normalise=False) == pytest.approx([-5.5 * LN10])
    assert model.score(["On ."]) == pytest.approx([-2 * LN10])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (arpa()[:-40], "cut off"),
        ("turn on the lights\n", "not an ARPA file"),
        (arpa().replace("2=3", "2=4"), "lists 4 2-grams, but 3 follow"),
        (arpa().replace("2=3", "2=999999999999999"), "999 2-grams, but 3 follow"),
        (arpa().replace("2=3", "2=2"), "lists 2 2-grams, but more follow"),
        (arpa().replace("turn on", "turn up"), "line 18: a word here is not among the 1-grams"),
        (arpa().replace("-0.3", "nan"), "line 18: expected a log probability"),
        (arpa().replace("turn on", "turn"), "line 18: too few words"),
        (arpa().replace("turn on", "turn on off"), "line 18: only a back-off"),
        (arpa().replace("2-grams", "3-grams"), "do not match"),
        (arpa(UNIGRAMS, *[{}] * 16), "limit of 16"),
        (arpa({"turn": -1}), "no </s>"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(load_arpa, text, cause):
    with pytest.raises(InputError, match=f"model.arpa: .*{cause}"):
        load_arpa(text)


def test_a_large_file_is_converted_once_and_again_when_it_changes(load_arpa, tmp_path, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", str(tmp_path / "cache"))
    many = {f"word{number}": -6 for number in range(90_000)}
    for logprob in (-1.0, -1.0, -2.0):
        model = load_arpa(arpa(UNIGRAMS | many | {"on": logprob}))
        assert model.score(["on"]) == pytest.approx([(logprob - 1) * LN10])
        assert isinstance(model.lm.ngram.grams.base, np.memmap)
    assert len(list((tmp_path / "cache").iterdir())) == 2


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_read_in_many_blocks_gives_the_same_scores_and_line_numbers(
    load_arpa, monkeypatch, line_end
):
    monkeypatch.setattr("rescorer.ngram.files.arpa._BLOCK_BYTES", 5)
    monkeypatch.setattr("rescorer.ngram.files.arpa._GROWTH", 2)
    text = arpa().replace("\n", line_end)
    assert load_arpa(text).score(["turn on lights"]) == pytest.approx([-1.6 * LN10])
    with pytest.raises(InputError, match="line 18: a word here"):
        load_arpa(text.replace("turn on", "turn up"))


def test_of_an_ngram_listed_twice_the_later_counts(load_arpa):
    twice = arpa(UNIGRAMS, BIGRAMS | {"turn  on": -0.9}, {"turn on lights": -0.4})
    model = load_arpa(twice)
    assert model.lm.ngram.counts[1:] == [3, 1]
    assert model.score(["turn on lights"]) == pytest.approx([(-0.2 - 0.9 - 0.4 - 0.1) * LN10])

"""The pretrained column. Tests that need a network use distilgpt2, or a tiny random one."""

import copy
import json
import sys
from itertools import pairwise

import numpy as np
import pytest

from rescorer import Rescorer, limits
from rescorer.cli import main
from rescorer.columns.pretrained import Pretrained
from rescorer.columns.pretrained import column as pretrained
from rescorer.columns.pretrained.column import as_prose
from rescorer.columns.pretrained.packing import common_length, pack
from rescorer.errors import InputError, LimitError
from rescorer.training.train import train

NAME = "distilbert/distilgpt2"
TEXTS = ["It is hard to wreck a nice beach.", "It is hard to recognize speech.", "It is.", "Yes."]


def listed(*scored, **fields):
    return {"hypotheses": [{"text": text, "score": score} for text, score in scored], **fields}


def column_of(result):
    return {one.text: one.scores["pretrained"] for one in result.hypotheses}


@pytest.fixture(scope="module")
def base():
    return train(["the sconce is broken", "turn on the lights"], context="none")


@pytest.fixture
def shown(monkeypatch):
    """What the column asks of its model, which here prefers short texts."""
    calls = []

    class Brief:
        def compare(self, lists):
            calls.extend(lists)
            return [-np.array([len(text) for text in texts], float) for texts in lists]

    monkeypatch.setattr(pretrained, "load_model", lambda source: Brief())
    return calls


def test_any_spelling_becomes_the_same_prose():
    assert as_prose(["I'M HERE", "so i said, Hi!", "i-beam"]) == "I'm here. So I said hi. I-beam."


def test_shared_beginnings_are_read_once():
    sequences = [[0, 1, 2, 3, 9], [0, 1, 2, 4, 9], [0, 1, 5]]
    (tree,) = pack(sequences, common_length(sequences), 100)
    assert tree.tokens() == [0, 1, 2, 3, 4]
    assert tree.visibility()[4].tolist() == [True, True, True, False, True]
    assert sorted(token for _, token, _ in tree.questions) == [2, 2, 3, 4, 5, 9, 9]


@pytest.mark.parametrize("window", [4, 7, 64])
def test_each_token_is_asked_for_once_whatever_the_window(window):
    sequences = [list(range(length)) for length in (3, 4, 5, 23, 40)]
    trees = list(pack(sequences, 3, window))
    assert max(len(tree.nodes) for tree in trees) <= window
    asked = [(owner, token) for tree in trees for _, token, owner in tree.questions]
    assert sorted(asked) == [(at, token) for at, one in enumerate(sequences) for token in one[3:]]
    assert all(t.tokens()[node] == token - 1 for t in trees for node, token, _ in t.questions)


def test_texts_that_match_again_share_their_nodes_again():
    sequences = [[0, 1, 2, 3, 4, 5, 6, 7], [0, 9, 2, 3, 4, 5, 6, 8]]
    (tree,) = pack(sequences, 1, 100, rejoin=3)
    assert tree.tokens() == [0, 1, 2, 3, 4, 5, 6, 9, 2, 3]
    assert [(tree.tokens()[node], token) for node, token, owner in tree.questions if owner] == list(
        pairwise(sequences[1])
    )


def test_candidates_out_of_reach_are_skipped_and_stay_behind(base, shown):
    model = base.with_column(Pretrained(source="brief"))
    record = listed(("aaa", 0), ("bb", -0.5), ("c", -50), weights={"pretrained": 1})
    assert column_of(model.rescore(record)) == {"bb": 0, "aaa": -1, "c": -1}
    assert shown == [["Aaa.", "Bb."]]
    assert next(model.walk([record], tuning=True))[1].scores["pretrained"].tolist() == [-2, -1, 0]


@pytest.mark.parametrize("second, weight", [(-50, 1), (0, 0)])
def test_a_settled_list_is_not_scored(base, shown, second, weight):
    record = listed(("aaa", 0), ("c", second), weights={"pretrained": weight})
    assert base.with_column(Pretrained(source="brief")).rescore(record).text == "aaa"
    assert not shown


def test_the_conversation_and_the_prompt_come_first(base, shown):
    model = base.with_column(Pretrained(source="brief"))
    state = model.remember(None, 1, "a", "The zzz sconce is broken")
    model.rescore(listed(("YES", 0), ("NO", 0), prompt="Shall I call?"), state)
    assert shown == [[f"The sconce is broken. Shall I call. {word}." for word in ("Yes", "No")]]


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install .*\[pretrained\]"):
        Pretrained.open("never loaded")


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(InputError, match="gone: no such folder"):
        Pretrained.open(tmp_path / "gone")


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", reason="needs the `pretrained` extra")


@pytest.fixture(scope="module")
def exact(transformers):
    from rescorer.columns.pretrained.model import CausalModel

    return CausalModel.load(NAME, int8=False)


def one_by_one(model, texts):
    import torch

    rows = [torch.tensor([model.opening + ids]) for ids in model.tokenizer(texts).input_ids]
    rows = [row.to(model.network.device) for row in rows]
    with torch.no_grad():
        losses = [model.network.module(row, labels=row).loss * (row.shape[1] - 1) for row in rows]
    return -np.array(list(map(float, losses)))


def test_a_packed_list_scores_as_its_texts_do_alone(exact):
    alone = one_by_one(exact, TEXTS)
    assert exact.logprobs(TEXTS) == pytest.approx(alone, abs=1e-2)


def test_texts_are_compared_by_what_differs_and_no_token_is_ruled_out(exact):
    ((likely, absurd),) = exact.compare([["Thank you very much", "Thank you veryetheless"]])
    assert likely > -1
    assert absurd == pytest.approx(np.log(0.1 / 50257), abs=0.1)


def test_lists_score_in_a_batch_as_they_do_alone(exact):
    lists = [TEXTS, TEXTS[2:], [TEXTS[0] * 2, "No."], ["Same.", "Same."]]
    for together, texts in zip(exact.compare(lists), lists, strict=True):
        assert together == pytest.approx(exact.compare([texts])[0], abs=1e-2)


def test_int8_stays_close(exact):
    from rescorer.columns.pretrained.int8 import supports_int8

    model = pretrained.load_model(NAME)
    assert model.is_int8 == (supports_int8() and model.network.device.type == "cpu")
    assert model.logprobs(TEXTS) == pytest.approx(exact.logprobs(TEXTS), abs=1.0)


def test_too_many_tokens_are_refused(exact):
    with pytest.raises(LimitError, match="pretrained"):
        exact.compare([["a " * limits.PRETRAINED_TOKENS.most, "b c"]])


def saved(transformers, exact, folder, config):
    transformers.set_seed(0)
    config.vocab_size = len(exact.tokenizer)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    exact.tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_llama(transformers):
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": 32}
    layers = {"num_hidden_layers": 1, "num_attention_heads": 2}
    return transformers.LlamaConfig(**sizes, **layers, initializer_range=0.5)


def test_another_architecture_and_texts_longer_than_its_window(transformers, exact, tmp_path):
    model = type(exact).load(saved(transformers, exact, tmp_path, tiny_llama(transformers)), False)
    assert model.logprobs(TEXTS) == pytest.approx(one_by_one(model, TEXTS), abs=1e-2)
    ((short, long),) = model.compare([["so " * 100 + "yes", "so " * 200 + "yes"]])
    assert -np.inf < long < short


@pytest.mark.parametrize("told", [True, False])
def test_a_local_window_is_found_and_kept_to(transformers, exact, tmp_path, monkeypatch, told):
    if not told:
        monkeypatch.setattr("rescorer.columns.pretrained.model._WINDOW_SETTINGS", ("other",))
    sizes = {"hidden_size": 16, "num_layers": 1, "num_heads": 2, "initializer_range": 0.5}
    config = transformers.GPTNeoConfig(**sizes, attention_types=[[["local"], 1]], window_size=32)
    model = type(exact).load(saved(transformers, exact, tmp_path, config), False)
    texts = [
        f"It is {word} to recognize speech."
        for word in ["hard", "easy", "fun", "odd", "new", "slow"]
    ]
    assert model.window == 32
    assert model.logprobs(texts) == pytest.approx(one_by_one(model, texts), abs=1e-2)


def test_text_opens_with_the_token_after_which_prose_is_likeliest(exact):
    tokenizer = copy.deepcopy(exact.tokenizer)
    tokenizer.bos_token = tokenizer.eos_token = "etheless"
    assert type(exact)(exact.network, tokenizer).opening == exact.opening


def test_a_model_that_cannot_read_a_tree_is_refused(transformers, exact, tmp_path):
    config = transformers.BloomConfig(hidden_size=16, n_layer=1, n_head=2)
    with pytest.raises(InputError, match="must be a causal transformer"):
        Pretrained.open(saved(transformers, exact, tmp_path, config))


@pytest.mark.parametrize("fault", ["pickle", "own code", "no tokenizer", "cut short"])
def test_an_unsafe_or_broken_folder_gets_one_line(transformers, exact, tmp_path, fault):
    import torch
    from safetensors.torch import load_file

    saved(transformers, exact, tmp_path, tiny_llama(transformers))
    weights = tmp_path / "model.safetensors"
    if fault == "pickle":
        torch.save(load_file(weights), tmp_path / "pytorch_model.bin")
        weights.unlink()
    elif fault == "own code":
        (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
        (tmp_path / "config.json").write_text(
            json.dumps({"model_type": "own", "auto_map": classes})
        )
    elif fault == "no tokenizer":
        for file in tmp_path.glob("tokenizer*"):
            file.unlink()
    else:
        weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(InputError, match=r"^pretrained model [^\n]+$"):
        Pretrained.open(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("command", ["train", "tune"])
def test_the_commands_add_and_tune_the_column(transformers, tmp_path, command):
    pairs = [
        ("she opened the door", "she opened the dour"),
        ("he drank a cup of tea", "he drank a cup of tee"),
        ("they won the game", "they one the game"),
    ]
    records = [listed((wrong, 0), (right, -1), text=right) for right, wrong in pairs * 4]
    dev, corpus, out = tmp_path / "dev.jsonl", tmp_path / "corpus.txt", tmp_path / "out"
    dev.write_text("\n".join(map(json.dumps, records)))
    words = " ".join([*map(" ".join, pairs), "we saw sore ship"]).split()
    corpus.write_text("\n".join(sorted(set(words))))  # so the n-gram knows them, and no more
    train(sorted(set(words)), context="none").save(tmp_path / "base")
    inputs = [corpus, "--dev", dev] if command == "train" else [dev, "--model", tmp_path / "base"]
    main(list(map(str, [command, *inputs, "--pretrained", NAME, "--out", out])))
    result = Rescorer.load(out).rescore(listed(("we sore a ship", 0), ("we saw a ship", -1)))
    assert result.text == "we saw a ship"

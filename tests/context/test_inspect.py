import json

import pytest

from examples import household
from rescorer.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The household, trained on from the command line as the tutorial does."""
    folder = tmp_path_factory.mktemp("household")
    household.write_household(folder)
    options = ["--dev", folder / "dev.jsonl", "--region-rooms", folder / "region-rooms.json"]
    options += ["--context", "time,place,prosody", "--out", folder / "model"]
    assert main(list(map(str, ["train", folder / "train.jsonl", *options]))) == 0
    return folder


def run(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_the_household_s_requests_resolve_by_their_context(folder, capsys):
    lines = run(capsys, "rescore", folder / "requests.jsonl", "--model", folder / "model")
    last_words = [json.loads(line)["text"].split()[-1] for line in lines.splitlines()]
    assert last_words == ["coffee", "cocoa", "stop", "stay"]


def test_a_model_alone_shows_each_context_s_words(folder, capsys):
    lines = run(capsys, "inspect", folder / "model").splitlines()
    most, least = lines[lines.index("    room bathroom:") + 1 :][:2]
    assert "soap" in most
    assert "soap" not in least


def test_a_corpus_shows_gains_by_word_and_perplexity_by_alpha(folder, capsys):
    model, corpus, plot = folder / "model", folder / "test.jsonl", folder / "alpha.svg"
    found = json.loads(run(capsys, "inspect", model, corpus, "--json", "--plot", plot))["corpus"]
    measured = json.loads(run(capsys, "perplexity", corpus, "--model", model, "--json"))
    assert found["perplexity"] == pytest.approx(measured["perplexity"], abs=0.01)
    assert found["perplexity by alpha"]["1.00"] == found["n-gram perplexity"]
    assert set(list(found["words by context"]["prosody"]["most"])[:2]) == {"stop", "stay"}
    assert "alpha" in plot.read_text()


@pytest.mark.parametrize(
    ("has_corpus", "plot", "cause"),
    [
        (False, "a.png", "needs a corpus"),
        (True, "a.doc", "name the plot"),
        (True, "a.png", "nothing to plot"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(folder, toy_path, capsys, has_corpus, plot, cause):
    corpus = [str(folder / "test.jsonl")] * has_corpus
    assert main(["inspect", str(toy_path), *corpus, "--plot", str(folder / plot)]) == 1
    assert cause in capsys.readouterr().err

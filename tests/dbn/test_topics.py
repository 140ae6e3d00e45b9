"""The topic part through training and rescoring, on synthetic conversations."""

import re
from pathlib import Path

import numpy as np
import pytest

from rescorer import Rescorer
from rescorer.dbn.em import mean_logprob
from rescorer.errors import InputError
from rescorer.evaluation.perplexity import perplexity
from rescorer.lm.corpus import Corpus, Fitting
from rescorer.lm.topic import paper
from rescorer.lm.topic.text import Text
from rescorer.ngram.estimate import estimate
from rescorer.ngram.running_text import RunningText
from rescorer.records import parse_record
from rescorer.training.train import train
from tests.support.distributions import next_word_total

SUBJECTS = ("food", "boat", "song")


def conversations(count, seed, tagged=True):
    """Each keeps to one subject's nouns. A question ends in `then`, a statement in `now`."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        for _ in range(20):
            first, last = ("why", "then") if rng.random() < 0.5 else ("so", "now")
            nouns = [f"{SUBJECTS[number % 3]}{index}" for index in rng.integers(15, size=2)]
            verb, article = f"verb{rng.integers(4)}", str(rng.choice(["a", "the"]))
            words = [first, "the", nouns[0], verb, article, nouns[1], "as", "of", "just", last]
            tags = ["RB", "DT", "NN", "VB", "DT", "NN", "IN", "IN", "RB", "RB"]
            labelled = [
                {"word": w, "pos": t if tagged else None} for w, t in zip(words, tags, strict=True)
            ]
            yield parse_record({"conversation": f"{seed} {number}", "words": labelled})


TRAIN, DEV, TEST = (list(conversations(count, seed)) for seed, count in enumerate((24, 6, 6)))


@pytest.fixture(scope="module")
def model():
    return train(TRAIN, DEV, context="topic")


def text_of(records):
    ngram = estimate(RunningText([record.reference for record in records]))
    return Text(Fitting(ngram, Corpus.of(records, ngram), Corpus.of(DEV, ngram), frozenset()))


def choice(model, state, **fields):
    hypotheses = [{"text": f"so the {subject}1", "score": 0} for subject in SUBJECTS]
    return model.rescore({"hypotheses": hypotheses, **fields}, state)


@pytest.mark.parametrize("tagged", [True, False])
def test_it_beats_the_ngram(tagged):
    corpus = list(conversations(24, 0, tagged))
    ours, plain = (train(corpus, DEV, context=context) for context in ("topic", "none"))
    assert perplexity(ours, TEST).perplexity < 0.85 * perplexity(plain, TEST).perplexity


@pytest.mark.parametrize("prefix", [[], ["so", "the"], ["zzz", "the", "boat3", "boat3"]])
def test_probabilities_sum_to_one(model, prefix):
    state = model.remember(None, 1, None, "so the song1")
    assert next_word_total(model, prefix, state=state) == pytest.approx(1, abs=1e-5)


def test_words_that_only_the_base_has_share_the_rare_words_probability(toy_path):
    adapted = train(TRAIN, DEV, context="topic", base=toy_path)
    (part,) = adapted.lm.parts
    assert np.bincount(part.lexicon.number, part.lexicon.share) == pytest.approx(1)
    assert part.lexicon.share[adapted.lm.ngram.vocabulary.words.index("sconce")] > 0


@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_topic_carries_to_the_next_turn(model, subject):
    said = model.rescore({"hypotheses": [{"text": f"so the {subject}5 verb1 a {subject}9"}]})
    result = choice(model, said.state, explain=True)
    assert result.text == f"so the {subject}1"
    assert "topic" in result.context_used
    assert result.explanation.context["topic"][0]["words"].startswith(subject)


def test_it_is_the_winner_that_carries(model):
    texts = ["so the food1 verb1 a food2", "so the boat1 verb1 a boat2"]
    hypotheses = [{"text": text, "score": 50 * rank - 60} for rank, text in enumerate(texts)]
    assert choice(model, model.rescore({"hypotheses": hypotheses}).state).text == "so the boat1"


def test_a_lattice_follows_the_topic(model):
    arcs = [f"2 3 {subject}1 0,0," for subject in SUBJECTS]
    lattice = {"format": "kaldi", "data": "\n".join(["0 1 so 0,0,", "1 2 the 0,0,", *arcs, "3"])}
    for subject in SUBJECTS:
        state = model.remember(None, 1, None, f"so the {subject}5 verb1 a {subject}9")
        result = model.rescore({"lattice": lattice}, state)
        assert result.text == choice(model, result.state).text == f"so the {subject}1"


def test_each_topic_lists_one_subjects_words(model):
    topics = model.lm.parts[0].describe(model.lm.ngram.vocabulary.words)["topics"]
    subjects = {frozenset(word[:4] for word in topic.split()[:5]) for topic in topics}
    assert subjects == {frozenset([subject]) for subject in SUBJECTS}


def test_a_saved_model_scores_the_same(model, tmp_path):
    model.save(tmp_path)
    assert perplexity(Rescorer.load(tmp_path), TEST) == perplexity(model, TEST)


def test_pos_gives_the_tags_and_tells_content_words():
    text = text_of(TRAIN)
    sentence = text.tags[:11]
    assert text.tag_size == 6
    assert sentence[1] == sentence[4] != sentence[2]
    assert text.is_content[sentence[[1, 2, 6, 10]]].tolist() == [0, 1, 0, 0]


def test_records_without_pos_take_their_words_usual_tags():
    text = text_of([*TRAIN, parse_record({"text": "so the food1 novel novel"})])
    assert text.tags[-6:-3].tolist() == text.tags[:3].tolist()
    assert text.tags[-3] not in text.tags[:11]


@pytest.mark.parametrize(
    "corpus",
    [
        ["turn on sconce", "turn off sconce"],
        ["yes"] * 300,
        ["yes no " * 200, ""],
        [f"word{number}" for number in range(300)],
    ],
)
def test_odd_corpora_train(corpus):
    odd = train(corpus, ["yes no", "zzz", ""], context="topic")
    assert next_word_total(odd, ["yes"]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("records", "worse", "better"),
    [
        (TRAIN, paper.bigram, paper.trigram),
        (TRAIN[:60], paper.trigram, paper.tags_and_trigram),  # tags help where words are sparse
        (TRAIN, paper.tag_classes, paper.tags_and_trigram),
        (TRAIN, paper.tags_and_trigram, paper.topic_model),
    ],
)
def test_the_papers_models_improve_in_turn(records, worse, better):
    text = text_of(records)
    models, dev = (worse(text), better(text)), text.dev.words
    assert mean_logprob(models[0], [{"word": dev}]) < mean_logprob(models[1], [{"word": dev}])
    for one in models:
        assert one.predict("word", {"word": dev[:13]}).sum() == pytest.approx(1, abs=1e-5)


def test_the_manuals_own_variable(model, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/models/topics.md").read_text(encoding="utf-8")
    (tmp_path / "moods.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    moody = train(TRAIN, DEV, context="topic", settings={"networks": "moods:networks"})

    def then_over_now(one):
        asked = "why the food1 verb1 a food2 as of just "
        return np.subtract(*one.score([asked + "then", asked + "now"]))

    assert abs(then_over_now(model)) < 0.5
    assert then_over_now(moody) > 1
    assert next_word_total(moody, ["why", "the"]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("setting", "message"),
    [("no_such_module:f", "No module"), (3, "expected a function"), (str, "must return")],
)
def test_a_wrong_networks_setting_is_explained(setting, message):
    with pytest.raises(InputError, match=f"`networks` setting: .*{message}"):
        train(TRAIN, DEV, context="topic", settings={"networks": setting})

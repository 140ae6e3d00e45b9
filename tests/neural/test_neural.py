"""Training and using the recurrent LM, on synthetic dialogues."""

import json
import random
import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pytest

from rescorer import Rescorer
from rescorer.errors import InputError
from rescorer.lm.corpus import Corpus, Fitting
from rescorer.lm.neural import part as part_module
from rescorer.lm.neural.part import Neural
from rescorer.ngram.estimate import estimate
from rescorer.ngram.running_text import RunningText
from rescorer.records import parse_record
from rescorer.training.train import CONTEXTS, train

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the `neural` extra")

# Each context settles one word of a turn. No such word is ever in the context itself.
ANSWERS = {"anything else": "yes", "shall i stop": "no"}
THINGS = {"kitchen": "kettle", "study": "lamp"}
HOURS = {"2026-01-05T07:30:00": "morning", "2026-01-05T21:30:00": "night"}
AFTER_WORD_LASTING = {0.1: "now", 1.0: "um"}
REPLIES = {"ping": "pong", "tick": "tock"}


def timed(text, first_lasts=0.3):
    edges = [0, *(first_lasts + 0.3 * index for index in range(len(text.split())))]
    spans = zip(text.split(), pairwise(edges), strict=True)
    return [{"word": word, "start": start, "end": end} for word, (start, end) in spans]


def dialogues(count, seed):
    draw, records = random.Random(seed), []
    for name in range(count):
        tables = (ANSWERS, THINGS, HOURS, AFTER_WORD_LASTING, REPLIES)
        prompt, room, hour, lasts, call = (draw.choice(list(table)) for table in tables)
        text = (
            f"so {AFTER_WORD_LASTING[lasts]} {ANSWERS[prompt]} {THINGS[room]} {HOURS[hour]} {call}"
        )
        moment = {"conversation": name, "prompt": prompt, "room": room, "timestamp": hour}
        records.append({"text": text, "words": timed(text, lasts), "speaker": "a", **moment})
        records.append({"text": REPLIES[call], "conversation": name, "speaker": "b"})
    return list(map(parse_record, records))


def job_for(records, dev, contexts=CONTEXTS):
    ngram = estimate(RunningText([record.text for record in records]))
    corpora = Corpus.of(records, ngram), Corpus.of(dev, ngram)
    return Fitting(ngram, *corpora, frozenset(contexts), {"neural": True})


@pytest.fixture(scope="module")
def job():
    return job_for(dialogues(300, 0), dialogues(40, 1))


@pytest.fixture(scope="module")
def model(job):
    """The n-gram and the network alone, so that whatever is learned is the network's."""
    from rescorer.training.mixing import combine

    pytest.importorskip("torch")
    return Rescorer(combine(job.ngram, [Neural.fit(job)], job.dev, []))


def chance(model, text, word, state=None, words=None, **moment):
    record = {"hypotheses": [{"text": text, "words": words}], "explain": True, **moment}
    tokens = model.rescore(record, state).hypotheses[0].tokens
    return np.exp(next(token.logprob for token in tokens if token.word == word))


@pytest.mark.parametrize(
    "field, table, word",
    [("prompt", ANSWERS, "yes"), ("room", THINGS, "kettle"), ("timestamp", HOURS, "morning")],
)
def test_each_cue_settles_its_word_and_its_absence_leaves_it_open(model, field, table, word):
    text = "so now yes kettle morning ping"
    fitting, other = table
    assert chance(model, text, word, **{field: fitting}) > 0.9
    assert chance(model, text, word, **{field: other}) < 0.1
    assert 0.1 < chance(model, text, word) < 0.9


def test_an_uncertain_room_lies_between_the_certain_ones(model):
    rooms = ("study", {"Kitchen": 1, "study": 1}, " Kitchen")
    low, middle, high = (chance(model, "so now yes kettle", "kettle", room=room) for room in rooms)
    assert low < middle < high


def test_the_previous_word_s_duration_counts(model):
    assert chance(model, "so um", "um", words=timed("so um", 1.0)) > 0.9
    assert chance(model, "so um", "um", words=timed("so um", 0.1)) < 0.1
    assert 0.1 < chance(model, "so um", "um") < 0.9


def test_a_word_s_own_times_say_nothing_about_it(model):
    early, late = timed("so um"), timed("so um")
    late[1] |= {"start": 2.0, "end": 5.0}
    assert chance(model, "so um", "um", words=early) == chance(model, "so um", "um", words=late)


def test_the_winning_hypothesis_is_what_the_next_turn_remembers(model):
    for call, other in (("ping", "tick"), ("tick", "ping")):
        hypotheses = [
            {"text": f"so now yes kettle morning {other}", "score": -30},
            {"text": f"so now yes kettle morning {call}", "score": 0},
        ]
        state = model.rescore({"hypotheses": hypotheses, "speaker": "a"}).state
        assert chance(model, REPLIES[call], REPLIES[call], state, speaker="b") > 0.9
        assert len(state.to_bytes()) < 1500


def test_explained_probabilities_sum_to_one(model):
    words = model.lm.ngram.vocabulary.words[3:]
    texts = {f"so {word}": word for word in [*words, "zzz"]} | {"so": "</s>"}
    chances = [
        model.rescore(
            {"hypotheses": [{"text": text, "words": timed(text)}], "explain": True, "room": "study"}
        )
        .hypotheses[0]
        .tokens[1]
        .logprob
        for text in texts
    ]
    assert np.exp(chances).sum() == pytest.approx(1, abs=1e-5)


def test_the_result_names_what_the_network_used(model):
    record = {"hypotheses": [{"text": "so"}], "prompt": "anything else", "room": "attic"}
    assert model.rescore(record).context_used == ["neural", "prompt"]


def test_it_stands_aside_from_a_huge_record(model):
    result = model.rescore({"hypotheses": [{"text": "so " * 100_001}]})
    assert result.context_used == []
    assert "neural model was not used" in result.warnings[0]


def test_a_lattice_is_scored_as_its_paths_are(model):
    data = "0 1 so 0,1,\n1 2 now 0,1,\n2 3 yes 0,1,\n2 3 no 0,1,\n3\n"
    moment = {"prompt": "shall i stop"}
    best = model.rescore({"lattice": {"format": "kaldi", "data": data}, **moment}).hypotheses[0]
    listed = model.rescore({"hypotheses": [{"text": "so now no"}], **moment}).hypotheses[0]
    assert best.text == "so now no"
    assert best.scores["lm"] == pytest.approx(listed.scores["lm"], abs=1e-4)


def test_a_saved_model_serves_without_pytorch(model, tmp_path):
    model.save(tmp_path)
    record = {"hypotheses": [{"text": "so now yes"}, {"text": "so now no"}], "room": "study"}
    program = (
        "import sys, json; sys.modules['torch'] = None; from rescorer import Rescorer;"
        "print(Rescorer.load(sys.argv[1]).rescore(json.loads(sys.argv[2])).hypotheses[0].score)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path, json.dumps(record)])
    assert float(printed) == pytest.approx(model.rescore(record).hypotheses[0].score)


@needs_torch
def test_serving_computes_what_training_did():
    import torch

    from rescorer.lm.combined import LanguageModel
    from rescorer.lm.neural.examples import Examples
    from rescorer.lm.neural.inputs import Inputs
    from rescorer.lm.neural.learning import Learner, total_loss

    filler = " ".join(f"w{number}" for number in range(1100))  # enough for a second band
    records = [*dialogues(20, 0), *(parse_record({"text": filler}) for _ in range(2))]
    job = job_for(records, records)
    inputs = Inputs.fit(job, job.train.conversations)
    examples = Examples.of(job.train, job.train.conversations, inputs)
    torch.manual_seed(0)
    learner = Learner(examples, inputs.symbols.cuts, 16).eval()
    learner.cues.data.normal_()
    learner.prosody.data[1:].normal_()

    model = Rescorer(LanguageModel(job.ngram, (Neural(inputs=inputs, network=learner.export()),)))
    served, states = 0.0, {}
    for record in records:
        state = states.get(record.conversation) if record.conversation is not None else None
        _, predictions, states[record.conversation] = model.read(record, state)
        served -= np.log(predictions["neural"].effects[0].probability).sum()
    assert served == pytest.approx(total_loss(learner, examples.batches(1)), abs=0.02)


@needs_torch
def test_training_is_repeatable_and_sees_only_the_contexts_asked_for():
    job = job_for(dialogues(10, 0), dialogues(2, 1), ["place"])
    first, second = Neural.fit(job), Neural.fit(job)
    assert np.array_equal(first.network.gates, second.network.gates)
    assert {cue.source for cue in first.inputs.cues} == {"room"}
    assert not first.timed and not first.inputs.remembers


@needs_torch
def test_a_corpus_larger_than_the_budget_is_sampled(job, monkeypatch):
    from rescorer.lm.neural.learning import Learner

    read, forward = [], Learner.forward

    def counted(self, batch, state):
        read.append(self.training * np.count_nonzero(~batch.reset))
        return forward(self, batch, state)

    monkeypatch.setattr(Learner, "forward", counted)
    monkeypatch.setattr(part_module, "_TRAINING_TOKENS", 500)
    Neural.fit(job)
    assert 500 <= sum(read) < 510


@needs_torch
@pytest.mark.parametrize("texts", [["a"], ["", "a"], ["turn on sconce", "turn off sconce"]])
def test_tiny_corpora_train(texts):
    model = train(texts, texts, settings={"neural": True})
    assert np.isfinite(model.score(["turn on sconce", "", "zzz"])).all()


def test_training_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .*\[neural\]"):
        train(["turn on"], settings={"neural": True})

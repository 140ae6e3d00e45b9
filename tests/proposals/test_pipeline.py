import copy
import pickle
import sys
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from rescorer import InputError, Record, Rescorer, train
from rescorer.cli import main
from rescorer.columns.column import Column
from rescorer.proposals.candidates import Edit, Proposal
from rescorer.proposals.proposer import Proposer
from rescorer.records import Hypothesis
from rescorer.text.normalisation import normalise
from tests.support.toy import nbest


@dataclass(frozen=True, kw_only=True)
class Swap(Proposer):
    name: ClassVar[str] = "swap"
    judges: ClassVar[bool] = True

    swaps: list[tuple[str, str, float | None]]

    def propose(self, candidates, moment, lm):
        words = normalise(candidates.hypotheses[0].text).split()
        return [
            Proposal(0, (Edit(at, at + len(heard.split()), meant, self.name),), self.name, (), odds)
            for heard, meant, odds in self.swaps
            for at in range(len(words))
            if words[at : at + len(heard.split())] == heard.split()
        ]


class Guess(Swap):
    name = "guess"
    judges = False


@dataclass(frozen=True, kw_only=True)
class Shortness(Column):
    name: ClassVar[str] = "shortness"
    default_weight: ClassVar[float] = 0.01
    slow: ClassVar[bool] = True
    calls: ClassVar[list[int]] = []

    def score(self, candidates, moment, weights):
        return -np.array([len(one.text) for one in candidates.hypotheses], float)

    def score_many(self, questions):
        self.calls.append(len(questions))
        return super().score_many(questions)


def test_a_judged_edit_leads_its_source_by_its_odds(builtin):
    model = builtin.with_proposer(Swap(swaps=[("lights", "Zzqx", 2.0), ("turn", "burn", -1.0)]))
    result = model.rescore(nbest(("Turn on the lights.", -1), explain=True))
    best, source = result.hypotheses
    assert (best.text, best.origin, best.first_pass_rank) == ("Turn on the Zzqx.", "swap", None)
    assert best.score - source.score == pytest.approx(2 / model.tuning("total").confidence_scale)
    weights = result.explanation.weights
    assert best.score == pytest.approx(
        sum(weights[name] * one for name, one in best.scores.items())
    )
    assert b'"edits":[{"from":"lights","to":"Zzqx","reason":"swap"}]' in result.to_json()


def test_overlapping_edits_compete_and_the_others_all_apply(builtin):
    swaps = [("a b", "X", 3.0), ("b", "Y", 1.0), ("b c", "Z", 3.5), ("c", "W", 1.0)]
    result = builtin.with_proposer(Swap(swaps=swaps)).rescore(nbest(("a b c d " * 500, -1)))
    assert result.text == "X W d " * 500
    assert len(result.hypotheses) == 2


def test_two_proposers_work_together_and_equal_texts_are_merged(builtin):
    guesses = [("lice", "lights", None), ("lice", "lights", None), ("on", "off", None)]
    model = builtin.with_proposer(Guess(swaps=guesses))
    model = model.with_proposer(Swap(swaps=[("kitten", "kitchen", 5.0)]))
    heard = nbest(("turn on the kitten lice", -1), ("turn off the kitten lice", -2))
    origins = {one.text: one.origin for one in model.rescore(heard).hypotheses}
    assert origins == {
        "turn on the kitten lice": "decoder",
        "turn off the kitten lice": "decoder",
        "turn on the kitten lights": "guess",
        "turn on the kitchen lice": "swap",
        "turn on the kitchen lights": "guess",
        "turn off the kitchen lice": "guess",
    }


def test_an_edit_that_leads_to_another_of_the_decoders_texts_lifts_that_one(builtin):
    model = builtin.with_proposer(Swap(swaps=[("on", "off", 2.0)]))
    best, _ = model.rescore(nbest(("turn on", -1), ("Turn off!", -30))).hypotheses
    assert (best.text, best.origin, best.first_pass_rank) == ("Turn off!", "decoder", 2)


def test_a_slow_column_takes_a_list_in_batches_with_the_same_results(builtin):
    model = builtin.with_column(Shortness())
    records = [
        nbest((f"call zorvik {n}", -1), ("call sore vic", -1.1), conversation=n % 3 or None)
        for n in range(9)
    ]
    one_by_one = list(model.rescore_many(iter(records)))
    Shortness.calls.clear()
    assert list(model.rescore_many(records)) == one_by_one
    assert Shortness.calls == [5, 2, 2]
    assert model.slow and not builtin.slow


def test_a_bad_record_of_a_batch_fails_alone_and_in_its_turn(builtin):
    model, good = builtin.with_column(Shortness()), Record(hypotheses=[Hypothesis("yes")])
    first, bad, last = model.rescore_batch([(good, None), (Record(), None), (good, None)])
    assert first.text == last.text == "yes" and isinstance(bad, InputError)
    for faulty in ({}, {"top": "many"}):
        results = model.rescore_many([good, faulty, good])
        assert next(results).text == "yes"
        with pytest.raises(InputError):
            next(results)


def test_a_result_keeps_its_state_whatever_becomes_of_it_or_its_record(builtin):
    expected = builtin.rescore(nbest(("call zorvik", -1), id=1, speaker="a")).state
    for duplicate in (copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))):
        record = Record(id=1, speaker="a", hypotheses=[Hypothesis("call zorvik", -1)])
        result = builtin.rescore(record)
        record.id, record.speaker = 2, "b"
        assert (duplicate(result), duplicate(result).state) == (result, expected)


def test_a_partial_result_reads_memory_writes_none_and_scores_no_sentence_end(builtin):
    state = builtin.remember(None, 1, None, "call zorvik")
    record = nbest(("turn on the", -1), id=2, explain=True)
    whole = builtin.rescore(record, state)
    partial = builtin.rescore(record | {"partial": True}, state)
    assert partial.state == state != whole.state
    assert partial.context_used == ["memory"]
    tokens = partial.hypotheses[0].tokens
    assert tokens == whole.hypotheses[0].tokens[:-1]
    assert partial.hypotheses[0].scores["lm"] == pytest.approx(sum(one.logprob for one in tokens))


def test_a_users_own_column_and_proposer_load_through_entry_points(tmp_path, monkeypatch):
    model = train(["turn on", "turn off"], context="none").with_column(Shortness())
    model.with_proposer(Swap(swaps=[("on", "up", 9.0)])).save(tmp_path / "model")
    with pytest.raises(InputError, match=r"'shortness'.*entry points of 'rescorer.columns'"):
        Rescorer.load(tmp_path / "model")
    package = tmp_path / "mine-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[rescorer.columns]\nshortness = mine:Shortness\n[rescorer.proposers]\nswap = mine:Swap\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])
    best = Rescorer.load(tmp_path / "model").rescore(nbest(("turn on", -1))).hypotheses[0]
    assert (best.text, best.scores["shortness"]) == ("turn up", -7)


@pytest.mark.parametrize("command", ["rescore", "eval"])
def test_commands_give_a_slow_column_a_file_in_batches(builtin, command, tmp_path, monkeypatch):
    monkeypatch.setattr(Rescorer, "load", lambda *_, **__: builtin.with_column(Shortness()))
    file = tmp_path / "lists.jsonl"
    file.write_text('{"text": "yes", "hypotheses": [{"text": "yes"}, {"text": "yet"}]}\n' * 7)
    Shortness.calls.clear()
    assert main([command, str(file)]) == 0
    assert set(Shortness.calls) == {7}


def test_states_that_the_caller_changes_between_results_are_heeded(builtin):
    states, turn = {}, nbest(("call zorvik", -1), conversation="c")
    results = builtin.rescore_many([turn, turn], states)
    next(results)
    states.clear()
    assert "memory" not in next(results).context_used

"""Where work runs, and how records reach a slow column together."""

import asyncio
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import ClassVar

import msgspec
import numpy as np
import pytest

from rescorer import InputError, Rescorer
from rescorer.columns.column import Column
from rescorer.records import parse_record
from rescorer_service.api import examples
from rescorer_service.http.call import Call
from rescorer_service.profiles.copies import Profiles
from rescorer_service.profiles.opening import open_profile_store
from rescorer_service.settings import Settings
from rescorer_service.stores.memory import MemoryStore
from rescorer_service.work.conversations import Conversations
from rescorer_service.work.queues import Queues, is_quick
from rescorer_service.work.rescoring import Rescoring
from tests.service.toy import LIGHTS, sconce_or_scones


@dataclass(frozen=True, kw_only=True)
class Slow(Column):
    name: ClassVar[str] = "slow"
    slow: ClassVar[bool] = True
    calls: list = field(default_factory=list)  # the number of records in each

    def score(self, candidates, moment, weights):
        raise AssertionError("a slow column is asked for many records at once")

    def score_many(self, jobs):
        assert threading.current_thread() is not threading.main_thread()
        self.calls.append(len(jobs))
        if any(moment.record.id == "breaks" for _, moment, _ in jobs):
            raise RuntimeError
        time.sleep(0.01)
        return [np.zeros(len(candidates.hypotheses)) for candidates, *_ in jobs]


@pytest.fixture
def model(toy_arpa):
    return Rescorer.load(toy_arpa).with_column(Slow())


def served(model, route, bodies):
    """The answers to requests that arrive at once."""

    async def scenario():
        conversations = Conversations(MemoryStore(60, 99))
        models = SimpleNamespace(current=model)
        profiles = Profiles(open_profile_store(Settings(data="unused")), models)
        rescoring = Rescoring(Settings(), models, conversations, profiles, Queues(64))
        calls = [Call("id", body=msgspec.json.encode(body)) for body in bodies]
        return await asyncio.gather(*map(getattr(rescoring, route), calls), return_exceptions=True)

    answers = asyncio.run(scenario())
    return [msgspec.json.decode(one) if isinstance(one, bytes) else one for one in answers]


def two_turns(names):
    told = [{"id": 1, "conversation": n, "hypotheses": [{"text": "the sconce"}]} for n in names]
    return [*told, *map(sconce_or_scones, names)]


def test_concurrent_requests_share_calls_and_keep_their_order(model):
    answers = served(model, "one", [LIGHTS] * 10 + two_turns("abcde"))
    texts = ["turn on lights"] * 10 + ["the sconce"] * 5 + ["turn on sconce"] * 5
    assert [answer["text"] for answer in answers] == texts
    assert model.columns[-1].calls == [15, 5]


def test_a_batch_takes_a_call_for_each_round_of_turns(model):
    records = [*two_turns("abcde"), {"id": "bad"}, LIGHTS, LIGHTS]
    (answers,) = served(model, "batch", [records])
    assert sorted(model.columns[-1].calls) == [5, 7]
    assert [one.get("text") for one in answers[5:]] == (
        ["turn on sconce"] * 5 + [None] + ["turn on lights"] * 2
    )


def test_a_record_that_fails_among_others_fails_alone(model):
    too_long = {"hypotheses": [{"text": "a"}], "phrases": ["a " * 101]}
    *failed, good = served(model, "one", [LIGHTS | {"id": "breaks"}, too_long, LIGHTS])
    assert isinstance(failed[0], RuntimeError) and isinstance(failed[1], InputError)
    assert good["text"] == "turn on lights"


def test_what_may_take_long_is_kept_off_the_event_loop(toy_arpa):
    def quick(record):
        return is_quick(Rescorer.load(toy_arpa), parse_record(record))

    page = {"text": "turn on " * 1000}
    assert quick(LIGHTS) and quick(LIGHTS | {"phrases": ["lights"]})
    assert quick({"hypotheses": [page]})
    assert not quick({"hypotheses": [page] * 4})
    assert not quick({"hypotheses": [page], "phrases": ["lights"]})
    assert not quick({"hypotheses": [page | {"source": "a"}, {"text": "on", "source": "b"}]})
    assert not quick(LIGHTS | {"phrases": ["lights"] * 1000})
    assert not quick(examples.LATTICE)
    assert not quick(LIGHTS | {"phrases": [{"text": "a", "sounds_like": ["ab " * 300] * 20}]})
    assert not quick({"hypotheses": [{"text": " ".join(map(str, range(1000, 1200)))}]})


def test_no_kernel_is_left_for_a_first_request_to_compile():
    script = """
import json, sys
from rescorer import Rescorer
from rescorer.kernels.cache import KernelCache
model = Rescorer.load()
model.warm_up()
KernelCache.load_overload = lambda cache, *_: sys.exit(f"not warm: {cache._function}")
for record in json.load(sys.stdin):
    model.remember(model.rescore(record).state, None, None, "Ask Zorvik.")
"""
    texts = ["Call Catherine about the $25.50, “ok”?", "call kathrin about 25", "打开客厅的灯"]
    listed = [{"text": text, "score": -rank} for rank, text in enumerate(texts)]
    records = [
        *examples.RECORDS.values(),
        {"hypotheses": listed, "phrases": ["Kathryn", "C++"], "partial": True},
        {"hypotheses": listed[2:], "phrases": ["克厅"], "language": "zh"},
        {"hypotheses": listed, "prompt": "Is it Kathryn?", "language": "de"},
        {"hypotheses": [one | {"source": one["text"][0]} for one in listed]},
    ]
    subprocess.run([sys.executable, "-c", script], input=msgspec.json.encode(records), check=True)

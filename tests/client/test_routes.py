"""The clients against a running service."""

import asyncio
import json
from datetime import datetime

import numpy as np
import pytest

from rescorer.acoustics.audio import example_audio
from rescorer.client import AsyncClient, Client, ServiceError
from rescorer.client.replies import Failure
from rescorer.records import Phrase, parse_record
from tests.service.toy import LIGHTS, new_name, sconce_or_scones, write_arpa
from tests.support.serving import serving

KEY = "a-long-enough-key"
VOSK = {
    "alternatives": [
        {"text": "turn on scones", "confidence": 100.0},
        {"text": "turn on sconce", "confidence": 99.9},
    ]
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    options = "--model", write_arpa(folder / "toy.arpa"), "--data", folder / "data"
    with serving(*options, env={"RESCORER_API_KEYS": KEY}) as running:
        yield running


@pytest.fixture
def client(service):
    with Client(service.url, KEY) as connected:
        yield connected


def test_a_record_may_be_typed_or_hold_pythons_and_numpys_values(client):
    hypotheses = [one | {"score": np.float32(one["score"])} for one in LIGHTS["hypotheses"]]
    loose = LIGHTS | {"hypotheses": hypotheses, "timestamp": datetime(2026, 3, 22, 7, 30)}
    for record in (LIGHTS, parse_record(LIGHTS), loose):
        assert client.rescore(record).hypotheses[0].first_pass_rank == 2
        assert client.best_text(record, timeout=30) == "turn on lights"


def test_audio_arrives(client):
    assert "`audio` was not used" in client.rescore(LIGHTS, example_audio()["base64"]).warnings[0]


def test_a_bad_record_fails_alone(client):
    bad = {"id": "bad", "hypotheses": [{"text": "on", "score": float("nan")}]}
    good, failure = client.rescore_many(iter([LIGHTS, bad]))
    assert good.text == "turn on lights"
    assert isinstance(failure, Failure) and "finite" in failure.error
    with pytest.raises(ServiceError, match="finite") as caught:
        client.rescore(bad)
    assert caught.value.status == 422


def test_a_decoders_own_output_takes_context(client):
    assert client.rescore_output(VOSK, "vosk").text == "turn on scones"
    assert client.rescore_output(VOSK, "vosk", {"phrases": ["sconce"]}).text == "turn on sconce"
    results = client.rescore_segments(f"{json.dumps(VOSK)}\n" * 2, "vosk", top=1)
    assert [len(result.hypotheses) for result in results] == [1, 1]


def test_a_conversation_is_told_and_forgotten(client):
    name = f"calls/{new_name()} ?#%"
    assert client.add_turn(name, "the sconce is broken", id=1).kept
    assert client.rescore(sconce_or_scones(name)).text == "turn on sconce"
    client.delete_conversation(name)
    assert client.rescore(sconce_or_scones(name)).text == "turn on scones"


def test_a_profile_is_filled_read_and_erased(client):
    record = sconce_or_scones(None, None) | {"profile": "ward 7"}
    assert client.set_phrases("ward 7", ["Anneke", Phrase("Joost", 2)]).phrases == 2
    assert client.phrases("ward 7") == ["Anneke", Phrase("Joost", 2)]
    assert client.set_document("ward 7", "day 1.txt", "Ask Zorvik.").documents == ["day 1.txt"]
    client.delete_document("ward 7", "day 1.txt")
    client.add_feedback("ward 7", record | {"text": "turn on sconce"})
    assert client.rescore(record).text == "turn on sconce"
    [kept] = client.feedback("ward 7")
    assert kept.text == "turn on sconce" and kept.id
    held = client.profile("ward 7")
    assert (held.documents, held.feedback) == ([], 1)
    client.delete_profile("ward 7")
    with pytest.raises(ServiceError) as caught:
        client.profile("ward 7")
    assert caught.value.status == 404


def test_error_rates_and_status(client):
    counts = client.wer(["turn on lights"], ["turn off lights"], speakers=["ana"], terms=["on"])
    assert (counts.errors, counts.speakers["ana"].words, counts.terms.recall) == (1, 3, 0)
    assert client.model()["order"] == 2
    assert (client.health()["status"], client.readiness()["status"]) == ("ok", "ready")
    assert "rescorer_" in client.metrics()


def test_the_key_comes_from_the_environment(service, monkeypatch):
    with pytest.raises(ServiceError, match="set RESCORER_API_KEY"):
        Client(service.url).model()
    monkeypatch.setenv("RESCORER_API_KEY", KEY)
    assert Client(service.url).model()["order"] == 2


def test_async_calls_run_together(service):
    async def texts():
        async with AsyncClient(service.url, KEY) as client:
            results = await asyncio.gather(*(client.rescore(LIGHTS | {"id": n}) for n in range(8)))
        return [(result.id, result.text) for result in results]

    assert asyncio.run(texts()) == [(n, "turn on lights") for n in range(8)]

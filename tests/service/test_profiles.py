"""Profiles over HTTP, with two workers and two keys."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from rescorer import train
from tests.service.toy import new_name, tell
from tests.support.feedback import orders
from tests.support.serving import serving, wait_for_workers, wait_until, worker_of

TOLD = {"id": "u1", "hypotheses": [{"text": "call shivon"}], "text": "call Siobhan"}
STRANGER = {"X-API-Key": "second"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("profiles") / "data"


@pytest.fixture(scope="module")
def client(data):
    with serving("--data", data, "--workers", 2, "--api-keys", "first,second") as service:
        wait_for_workers(service, 2)
        service.client.headers.update({"X-API-Key": "first", "Connection": "close"})
        yield service.client


@pytest.fixture
def home():
    return f"{new_name()}/flat 1"


def ask(client, profile, text="tell shivon to come", **options):
    record = {"profile": profile, "hypotheses": [{"text": text}]}
    return client.post("/v1/rescore", json=record, **options).raise_for_status()


def on_both_workers(client, profile):
    answers = {}

    def ask_again():
        response = ask(client, profile)
        answers[worker_of(response)] = response.json()["text"]
        return len(answers) == 2

    wait_until(ask_again, 60, pause=0)
    return set(answers.values())


def test_feedback_counts_from_the_next_request_on_any_worker(client, home):
    client.put(f"/v1/profiles/{home}/phrases", json=[]).raise_for_status()
    assert on_both_workers(client, home) == {"tell shivon to come"}
    held = client.post(f"/v1/profiles/{home}/feedback", json=TOLD).raise_for_status().json()
    assert (held["feedback"], held["pending"], held["terms"]) == (1, 0, ["Siobhan"])
    assert on_both_workers(client, home) == {"tell Siobhan to come"}
    batch = [{"hypotheses": [{"text": "ask shivon"}], "profile": one} for one in (home, None, 7)]
    results = client.post("/v1/rescore/batch", json=batch).json()
    assert [one["text"] for one in results] == ["ask Siobhan", "ask shivon", "ask shivon"]
    assert "profile is not known" in results[2]["warnings"][0]


def test_a_profile_belongs_to_its_key(client, home):
    client.post(f"/v1/profiles/{home}/feedback", json=TOLD).raise_for_status()
    assert ask(client, home, headers=STRANGER).json()["text"] == "tell shivon to come"
    for ending in ("", "/feedback", "/phrases"):
        assert client.get(f"/v1/profiles/{home}{ending}", headers=STRANGER).status_code == 404
    client.delete(f"/v1/profiles/{home}", headers=STRANGER).raise_for_status()
    assert client.get(f"/v1/profiles/{home}").json()["feedback"] == 1


def test_phrases_and_documents_are_set_and_replaced(client, home):
    route, dose = f"/v1/profiles/{home}", "she takes zarelto every day"
    client.put(f"{route}/phrases", json=["Xarelto"]).raise_for_status()
    assert "Xarelto" in ask(client, home, dose).json()["text"]
    client.put(f"{route}/phrases", json=[{"text": "Zorvik"}]).raise_for_status()
    assert client.get(f"{route}/phrases").json() == [{"text": "Zorvik"}]
    assert ask(client, home, dose).json()["text"] == dose
    note = {"text": "We began with Xarelto in May. The dose of Xarelto is low."}
    assert client.put(f"{route}/documents/a/b", json=note).json()["documents"] == ["a/b"]
    assert "Xarelto" in ask(client, home, dose).json()["text"]
    client.delete(f"{route}/documents/a/b").raise_for_status()
    assert ask(client, home, dose).json()["text"] == dose


def test_only_feedback_is_stored_and_deleting_erases_it(client, home, data):
    def on_disk(word):
        return any(word in file.read_bytes() for file in data.iterdir())

    client.post(f"/v1/profiles/{home}/feedback", json=TOLD | {"prompt": "quagga"})
    ask(client, home, "the okapi is out")
    assert on_both_workers(client, home) == {"tell Siobhan to come"}
    assert (on_disk(b"quagga"), on_disk(b"okapi")) == (True, False)
    assert not any(path.stat().st_mode & 0o077 for path in (data, *data.iterdir()))
    assert client.delete(f"/v1/profiles/{home}").status_code == 204
    assert not on_disk(b"quagga")
    assert on_both_workers(client, home) == {"tell shivon to come"}


@pytest.mark.parametrize(
    ("method", "ending", "body", "cause"),
    [
        ("POST", "/feedback", [TOLD, {"hypotheses": [{"text": "a"}]}], "record 2: feedback needs"),
        ("POST", "/feedback", [TOLD, {"text": 5}], "record 2"),
        ("POST", "/feedback", TOLD | {"audio": {"path": "a.wav"}}, "opens no"),
        ("POST", "/feedback", {"text": "a " * 20_001}, "limit of 20,000"),
        ("PUT", "/phrases", {"phrases": []}, "array"),
        ("PUT", "/phrases", ["a " * 101], "limit"),
        ("PUT", "/documents/a", {"txt": "a"}, "txt"),
        ("DELETE", "/feedback", None, "method"),
    ],
)
def test_a_bad_write_is_refused_whole(client, home, method, ending, body, cause):
    response = client.request(method, f"/v1/profiles/{home}{ending}", json=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]
    assert client.get(f"/v1/profiles/{home}").status_code == 404


def test_fitting_runs_by_itself_and_the_feedback_trains_a_model(client, home, tmp_path):
    route, feedback = f"/v1/profiles/{home}", orders(100)
    assert client.post(f"{route}/feedback", json=feedback + feedback[:5]).json()["pending"] == 100
    wait_until(lambda: client.get(route).json()["pending"] == 0, 600, pause=0.2)
    assert client.get(route).json()["fit"]["in_use"]
    (record,) = orders(1, seed=3, right_at=(1,))
    result = client.post("/v1/rescore", json=record | {"profile": home}).json()
    assert result["text"] == record["text"]
    assert result["model"] == client.get("/v1/model").json()["fingerprint"]
    (log := tmp_path / "log.jsonl").write_bytes(client.get(f"{route}/feedback").content)
    assert list(map(json.loads, log.read_text().splitlines())) == feedback
    model = train(log, context="none", settings={"reranker": False})
    assert "jam" in model.lm.ngram.vocabulary.words


def test_format_1_opens_and_outlives_a_kill_and_a_change_of_model(tmp_path, toy_arpa):
    with closing(sqlite3.connect(tmp_path / "profiles.db")) as database:
        database.executescript(Path(__file__).with_name("profiles-format-1.sql").read_text())
    with serving("--data", tmp_path) as service:
        held = service.client.get("/v1/profiles/home").json()
        assert (held["phrases"], held["documents"], held["feedback"]) == (2, ["note"], 1)
        assert ask(service.client, "home").json()["text"] == "tell Siobhan to come"
        stored = service.client.get("/v1/profiles/home/feedback").json()
        again = service.client.post("/v1/profiles/home/feedback", json=[stored, {"text": "hello"}])
        assert again.json()["feedback"] == 2
        service.process.kill()
        with pytest.raises(httpx.TransportError):
            wait_until(lambda: not service.client.get("/healthz"))
    with serving("--data", tmp_path, "--model", toy_arpa) as service:
        assert service.client.get("/v1/profiles/home").json()["feedback"] == 2
        assert ask(service.client, "home").json()["text"] == "tell Siobhan to come"


def test_without_a_data_folder_or_a_memory_no_success_is_reported(tmp_path):
    (tmp_path / "file").touch()
    train(["turn on the lights"], context="none").save(tmp_path / "model")
    with serving("--data", tmp_path / "file" / "data", "--model", tmp_path / "model") as service:
        refused = service.client.post("/v1/profiles/home/feedback", json=TOLD)
        assert (refused.status_code, "--data" in refused.json()["error"]) == (503, True)
        assert ask(service.client, "home").json()["text"] == "tell shivon to come"
        receipt = tell(service.client, "call").json()
        assert not receipt["kept"]
        assert "/feedback" in receipt["warnings"][0]

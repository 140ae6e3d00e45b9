"""Workers, replacing the model, starting and stopping."""

import argparse
import errno
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from rescorer import InputError, Rescorer
from rescorer.cli import serve
from rescorer_service import server
from rescorer_service.settings import Settings
from rescorer_service.work.models import NamedModel, PublishedModel
from tests.service.toy import LIGHTS, metric, new_name, sconce_or_scones, tell, write_arpa
from tests.support.serving import is_listening, serving, wait_for_workers, wait_until, worker_of

FRESH = {"Connection": "close"}  # so that any worker may take the next request


def save_model(folder, off):
    Rescorer.load(write_arpa(folder.with_suffix(".arpa"), off)).save(folder)
    return folder


def best(client):
    return client.post("/v1/rescore", json=LIGHTS, headers=FRESH).raise_for_status().json()["text"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("served") / "model", off=-1.5)


@pytest.fixture(scope="module")
def workers(model):
    with serving("--model", model, "--workers", 2) as service:
        wait_for_workers(service, 2)
        yield service


def test_a_second_turn_scores_the_same_on_any_worker(workers):
    name = new_name()
    tell(workers.client, name)
    answers = {}

    def heard_from_both():
        response = workers.client.post("/v1/rescore", json=sconce_or_scones(name), headers=FRESH)
        answers[worker_of(response)] = response.json()
        return len(answers) == 2

    wait_until(heard_from_both, pause=0)
    one, other = answers.values()
    assert one == other and one["text"] == "turn on sconce"


def test_concurrent_turns_lose_no_update_and_are_counted_across_workers(workers):
    client, name = workers.client, new_name()
    words = [f"zz{first}{second}" for first in "abcde" for second in "abcdef"]
    before = metric(client, "rescorer_records_total")

    def say(word):
        record = {"id": word, "conversation": name, "hypotheses": [{"text": word}]}
        client.post("/v1/rescore", json=record, headers=FRESH).raise_for_status()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(say, words))
    assert metric(client, "rescorer_records_total") == before + len(words)
    probe = {"conversation": name, "hypotheses": [{"text": " ".join([*words, "zzunheard"])}]}
    assert client.post("/v1/rescore", json=probe).json()["hypotheses"][0]["scores"]["oov"] == 1


def test_the_shared_files_are_private(workers):
    (folder,) = workers.log_file.parent.glob("rescorer-*")
    assert folder.stat().st_mode & 0o077 == 0


def test_a_bad_model_is_refused_and_a_good_one_goes_live(workers, model, tmp_path):
    client = workers.client
    for array in model.glob("*.npy"):
        array.write_bytes(b"")  # in place, as an interrupted copy would leave it

    def reloads(outcome):
        assert best(client)
        return metric(client, f'rescorer_model_reloads_total{{outcome="{outcome}"}}')

    wait_until(lambda: reloads("refused"))
    assert {best(client) for _ in range(10)} == {"turn on lights"}
    assert any(str(model) in line.get("message", "") for line in workers.log())

    shutil.copytree(save_model(tmp_path / "new", off=-0.1), model, dirs_exist_ok=True)
    wait_until(lambda: reloads("loaded"))
    wait_until(lambda: {best(client) for _ in range(20)} == {"turn off lights"})


def test_sigterm_finishes_the_request_in_flight_and_cleans_up(toy_arpa):
    body = json.dumps(LIGHTS).encode()
    head = b"POST /v1/rescore HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: %d"
    with (
        serving("--model", toy_arpa) as service,
        socket.create_connection(("127.0.0.1", service.port), timeout=20) as connection,
    ):
        connection.sendall(head % len(body) + b"\r\n\r\n")
        assert b"100 Continue" in connection.recv(100)
        service.process.terminate()
        wait_until(lambda: not is_listening(service.port))
        connection.sendall(body)
        assert b'"text":"turn on lights"' in connection.makefile("rb").read()
        assert service.process.wait(20) == 0
        assert not list(service.log_file.parent.glob("rescorer-*"))


def test_a_paused_worker_is_spared_and_none_outlives_a_killed_parent(toy_arpa):
    with serving("--model", toy_arpa, "--workers", 2) as service:
        wait_for_workers(service, 2)
        children = psutil.Process(service.process.pid).children()
        paused = next(child for child in children if child.net_connections())
        try:
            paused.suspend()
            time.sleep(6.5)  # Uvicorn's own patience is 5 s
            assert is_alive(paused)
            paused.resume()
            service.process.kill()
            wait_until(lambda: not is_listening(service.port))
            wait_until(lambda: not any(map(is_alive, children)))
        finally:
            for child in filter(is_alive, children):
                child.kill()
        assert not list(service.log_file.parent.glob("rescorer-*"))
        assert "Traceback" not in service.log_file.read_text()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("free", [0, 1 << 40])
def test_workers_find_the_model_without_links_or_room_for_a_copy(free, tmp_path, monkeypatch):
    model = save_model(tmp_path / "model", off=-1.5)
    (private := tmp_path / "private").mkdir()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    settings = Settings(model=str(model))
    parent, worker = NamedModel(settings, private), PublishedModel(settings, private)
    assert worker.current.fingerprint == parent.current.fingerprint
    assert len(list(private.glob("copy-*"))) == bool(free)
    assert not any(file.is_symlink() for file in private.rglob("*"))


def test_one_worker_needs_no_writable_folder(model, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    listening = []
    monkeypatch.setattr(tempfile, "mkdtemp", read_only)
    monkeypatch.setattr(server.signal, "signal", lambda *_: None)
    monkeypatch.setattr(server.logs, "configure", lambda: None)
    monkeypatch.setattr(NamedModel, "watch", lambda _: None)
    monkeypatch.setattr(server.uvicorn, "run", lambda app, **_: listening.append(app))
    server.serve(Settings(model=str(model), port=0))
    assert listening
    with pytest.raises(InputError, match="TMPDIR"):
        server.serve(Settings(model=str(model), port=0, workers=2))


def test_with_no_room_for_a_copy_writing_over_the_files_changes_no_result(model, tmp_path):
    served = shutil.copytree(model, tmp_path / "served")
    live = NamedModel(Settings(model=str(served)), None).current
    record = {"hypotheses": [{"text": "turn on the lights"}, {"text": "turn on the lice"}]}
    before = live.rescore(record)
    for file in served.glob("*unigrams*.npy"):
        with file.open("r+b") as written:
            written.write(bytes(file.stat().st_size))
    assert live.rescore(record) == before


def test_the_variable_that_kubernetes_sets_for_a_service_is_not_the_port(monkeypatch):
    ports = []
    monkeypatch.setattr(server, "serve", lambda settings: ports.append(settings.port))
    parser = argparse.ArgumentParser()
    serve.configure(parser)
    for value in ("tcp://127.0.0.1:80", "81"):
        monkeypatch.setenv("RESCORER_PORT", value)
        serve.run(parser.parse_args([]))
    assert ports == [8000, 81]


def test_it_listens_on_loopback_by_default(service):
    sockets = psutil.Process(service.process.pid).net_connections()
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_beyond_loopback_takes_a_key_or_a_flag(monkeypatch):
    monkeypatch.setattr(server.socket, "create_server", lambda *_, **__: socket.socket())
    with pytest.raises(InputError, match="--allow-anonymous"):
        server.check_address(Settings(host="0.0.0.0"))
    server.check_address(Settings(host="0.0.0.0", api_keys=("key",)))
    server.check_address(Settings(host="0.0.0.0", allow_anonymous=True))


def test_a_bad_start_is_one_line(service, tmp_path):
    cases = [
        (["--port", service.port], {}, "cannot listen"),
        (["--port", 0], {"RESCORER_WORKERS": "many"}, "RESCORER_WORKERS"),
        (["--port", 0, "--workers", 2, "--model", tmp_path], {}, "not a model"),
    ]
    for options, variables, cause in cases:
        command = [sys.executable, "-m", "rescorer", "serve", *map(str, options)]
        ran = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, timeout=60
        )
        (line,) = ran.stderr.splitlines()
        assert ran.returncode == 1 and cause in line

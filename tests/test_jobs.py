import itertools
import json
import os
import random
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest
from distributed import LocalCluster

from rescorer import InputError, Record, Rescorer
from rescorer.cli import main
from rescorer.jobs import spreading as jobs
from rescorer.jobs.spilling import SpillingStates
from rescorer.records import parse_record
from tests.service.toy import write_arpa
from tests.support.serving import free_port, wait_until


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(jobs, "WINDOW_RECORDS", 10)


@pytest.fixture(scope="module")
def arpa(tmp_path_factory):
    return write_arpa(tmp_path_factory.mktemp("toy") / "toy.arpa")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, scheduler_kwargs=scheduler, **options) as local:
        yield local.scheduler_address


def interleaved(count=120):
    """Long conversations that cross windows, mixed with each other and with lone records."""
    rng = random.Random(0)
    words = ["turn", "on", "off", "lights", "sconce", "scones", "zzz", "qqq"]
    for number in range(count):
        texts = [" ".join(rng.choices(words, k=3)) for _ in range(3)]
        yield {
            "id": number,
            "conversation": rng.choice(["a", "b", 7, None]),
            "hypotheses": [{"text": text, "score": -rng.random()} for text in texts],
            "text": texts[1],
        }


@pytest.mark.parametrize("where", ["processes", "dask"])
def test_results_are_those_of_one_process(arpa, where, request):
    model, records = Rescorer.load(arpa), list(map(parse_record, interleaved()))
    expected = [result.to_json() for result in model.rescore_many(records)]
    assert expected != [model.rescore(record).to_json() for record in records]  # memory matters
    how = {"jobs": 2} if where == "processes" else {"cluster": request.getfixturevalue("cluster")}
    results = jobs.spread(Rescorer.rescore_many, model, records, **how)
    assert [result.to_json() for result in results] == expected


def ids_until_negative(model, records, states):
    for record in records:
        if record.id < 0:
            raise InputError(f"record {record.id}")
        yield record.id


def die(model, records, states):
    os._exit(1)


def test_the_first_bad_record_is_named_after_all_before_it():
    records = [Record(number) for number in (0, 1, 2, 3, 4, -1, 6, -2, -3)]
    outputs = jobs.spread(ids_until_negative, None, records, jobs=2)
    assert list(itertools.islice(outputs, 5)) == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match="record -1"):
        next(outputs)


def test_input_is_read_only_a_window_ahead():
    numbers = itertools.count()
    outputs = jobs.spread(ids_until_negative, None, map(Record, numbers), jobs=2)
    assert list(itertools.islice(outputs, 100)) == list(range(100))
    outputs.close()
    assert next(numbers) <= 100 + 2 * 2 * jobs.WINDOW_RECORDS


def test_a_dead_worker_is_reported():
    with pytest.raises(OSError, match="worker process died"):
        list(jobs.spread(die, None, [Record()], jobs=2))


def test_a_missing_cluster_is_reported(monkeypatch):
    monkeypatch.setattr(jobs, "CONNECT_SECONDS", 0.3)
    with pytest.raises(InputError, match="no Dask scheduler"):
        list(jobs.spread(die, None, [], cluster=f"tcp://127.0.0.1:{free_port()}"))


def test_spilled_states_behave_as_a_dict():
    rng, states, expected = random.Random(0), SpillingStates(in_memory=3), {}
    for step in range(300):
        name = rng.choice([1, "1", 2**70, "a", "b", "c", "d"])
        assert states.get(name) == expected.get(name)
        if rng.random() < 0.2:
            assert states.pop(name, None) == expected.pop(name, None)
        else:
            states[name] = expected[name] = [step]
    assert dict(states) == expected and len(states) == len(expected)
    states.close()


@pytest.fixture(scope="module")
def input_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "lists.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in interleaved()))
    return path


@pytest.mark.parametrize("command", ["rescore", "eval", "perplexity", "tune"])
def test_commands_give_the_same_on_a_cluster(command, arpa, input_file, cluster, tmp_path, capsys):
    def output(name, *options):
        extra = {"rescore": [], "tune": ["--out", tmp_path / name]}.get(command, ["--json"])
        assert main(list(map(str, [command, input_file, "--model", arpa, *extra, *options]))) == 0
        printed = capsys.readouterr().out
        return Rescorer.load(tmp_path / name).weights if command == "tune" else printed

    alone = output("alone")
    assert alone and output("spread", "--cluster", cluster) == alone


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_output_and_no_workers(stop, arpa, input_file, tmp_path):
    output = tmp_path / "results.jsonl"
    command = [sys.executable, "-m", "rescorer", "rescore", "-", "--model", arpa, "-o", output]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background run ignores it
    command += ["--jobs", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=listen) as process:
        process.stdin.write(input_file.read_bytes() * 70)  # a whole window; the input stays open
        process.stdin.flush()
        wait_until(lambda: len(psutil.Process(process.pid).children()) >= 3, seconds=60)
        children = psutil.Process(process.pid).children()
        process.send_signal(stop)
        assert process.wait(60) != 0
    assert not output.exists()
    wait_until(lambda: not any(map(is_alive, children)), seconds=60)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

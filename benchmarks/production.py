"""The service under strain, on loopback: workers, a long run, faults, mixed traffic and limits."""

import io
import itertools
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
from msgspec.structs import replace

from benchmarks.harness import Figure, records
from benchmarks.http import list_requests
from benchmarks.http_limits import oversized
from benchmarks.http_load import drive, request
from rescorer import Record, Rescorer, train
from rescorer.io.files import open_text
from rescorer.records import Audio, LatticeSource
from tests.support.serving import free_port, serving, wait_for_workers, wait_until
from tests.support.topology import nginx, redis_server

_LONG_RUN, _LEGS = 200_000, 10
_FAULT_SECONDS = 60  # at most


def measure(shared: Path) -> Iterator[Figure]:
    for part in (shared_pages, beside_lattices, limits, fuzzing, faults, long_run):
        yield from part(shared)


def shared_pages(shared: Path) -> Iterator[Figure]:
    with serving("--workers", 4) as service:
        wait_for_workers(service, 4)
        drive(service.port, list_requests(records(shared, "librispeech-nbest", "test"), 6000), 32)
        parent = psutil.Process(service.process.pid)
        maps = [one for process in (parent, *parent.children()) for one in process.memory_maps()]
        model = [one for one in maps if one.path.endswith(".npy")]
        size = sum(Path(path).stat().st_size for path in {one.path for one in model})
        pss, rss = sum(one.pss for one in model), sum(one.rss for one in model)
        yield Figure(
            "Four workers: the model's pages (PSS)",
            f"{pss / 1e6:.0f} MB (all pages {sum(one.pss for one in maps) / 1e6:.0f} MB)",
            f"its files {size / 1e6:.0f} MB; summed RSS {rss / 1e6:.0f} MB",
        )


def beside_lattices(shared: Path) -> Iterator[Figure]:
    """Lists at half their peak rate, while the ten largest lattices arrive back to back."""
    lists = list_requests(records(shared, "dstc2", "test"), 20_000)
    lattices = [request("/v1/rescore", one) for one in _lattices(shared)[-10:]]
    with serving() as service, ThreadPoolExecutor(1) as pool:
        rate = drive(service.port, lists[:8000]).rate / 2
        done = threading.Event()
        heavy = pool.submit(drive, service.port, _until(done, lattices), 1)
        try:
            light = drive(service.port, lists, 64, rate)
        finally:
            done.set()
        assert not light.failed and not heavy.result().failed
    middle, tail = np.percentile(light.latencies, [50, 99]) * 1e3
    megabytes = np.mean([len(one) for one in lattices]) / 1e6
    yield Figure(
        f"10-best lists at {rate:,.0f} a second (half of peak), beside "
        f"{heavy.result().rate:.1f} lattices a second of {megabytes:.1f} MB",
        f"p99 {tail:.1f} ms (median {middle:.1f} ms)",
    )


def limits(shared: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        lists = records(shared, "librispeech-audio", "train")[:100]
        train(lists, context=["prosody"]).save(folder)  # a model that listens to audio
        with serving("--model", folder) as service:
            resource.prlimit(service.process.pid, resource.RLIMIT_AS, (2 << 30, 2 << 30))
            for unit, path, body in oversized():
                began, length = time.perf_counter(), {"Content-Length": str(len(body))}
                response = service.client.post(path, content=io.BytesIO(body), headers=length)
                seconds = time.perf_counter() - began
                assert unit in response.json()["error"], response.text
                what = f"Just over the limit on {unit}, in 2 GB of address space"
                yield Figure(what, f"{response.status_code} in {seconds:.2f} s")


def fuzzing(shared: Path) -> Iterator[Figure]:
    with serving() as service, tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
        command += ["--checks", "not_a_server_error", "--max-examples", "300", "--seed", "1"]
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
        assert ran.returncode == 0, ran.stdout
        statuses = [line["status"] for line in service.log() if "status" in line]
    broken = sum(status >= 500 for status in statuses)
    yield Figure("Schemathesis", f"{broken} 5xx in {len(statuses):,} requests")


def faults(shared: Path) -> Iterator[Figure]:
    traffic = list_requests(records(shared, "dstc2", "test"), 5000, "call")
    redis_port, done = free_port(), threading.Event()
    with ExitStack() as stack, ExitStack() as first_redis, ThreadPoolExecutor(1) as pool:
        model = stack.enter_context(tempfile.TemporaryDirectory())
        Rescorer.load().save(model)
        successor = train(records(shared, "dstc2", "train"), context="none")
        first_redis.enter_context(redis_server(redis_port))
        options = ["--model", model, "--redis-url", f"redis://127.0.0.1:{redis_port}"]
        doomed, survivor = (stack.enter_context(serving(*options)) for _ in range(2))
        port = stack.enter_context(nginx([doomed.port, survivor.port]))
        old = survivor.client.get("/v1/model").json()

        def wait_for_store(status: str) -> None:
            wait_until(
                lambda: survivor.client.get("/readyz").json()["conversation_store"] == status
            )

        load = pool.submit(drive, port, _until(done, traffic))
        try:
            time.sleep(2)
            first_redis.close()
            wait_for_store("away")
            stack.enter_context(redis_server(redis_port))
            wait_for_store("ok")
            doomed.process.kill()
            time.sleep(2)
            successor.save(model)
            wait_until(lambda: survivor.client.get("/v1/model").json() != old)
            time.sleep(2)
            assert not load.done()
        finally:
            done.set()
        tally = load.result()
    what = "Through nginx: Redis restarted, a replica killed, the model swapped"
    yield Figure(what, f"{tally.failed} of {len(tally.latencies):,} failed")


def long_run(shared: Path) -> Iterator[Figure]:
    mix, resident, statuses = itertools.cycle(_mixed(shared)), [], Counter[int]()
    with serving() as service:
        for _ in range(_LEGS):
            statuses += drive(service.port, itertools.islice(mix, _LONG_RUN // _LEGS), 8).statuses
            resident.append(psutil.Process(service.process.pid).memory_info().rss / 1e6)
    counts = ", ".join(f"{status}: {count:,}" for status, count in sorted(statuses.items()))
    yield Figure(f"{_LONG_RUN:,} mixed requests, by status", counts)
    sizes = " ".join(f"{size:.0f}" for size in resident)
    yield Figure("Resident MB after each tenth of them", sizes)


def _mixed(shared: Path) -> list[bytes]:
    """Calls that run their course and are deleted, with every other kind of request among them."""
    calls = records(shared, "dstc2", "test")
    spoken = records(shared, "pocketsphinx", "lattices")[0]
    audio = Audio(Path(spoken.audio.path).read_bytes())
    others = [
        *(request("/v1/rescore", one) for one in _lattices(shared)[:3]),
        *list_requests(records(shared, "pocketsphinx", "nbest100"), 3),
        request("/v1/rescore", Record(1, calls[0].hypotheses, audio=audio, explain=True)),
        request("/v1/rescore/batch", [replace(one, conversation=None) for one in calls[:10]]),
        request("/v1/wer", {"references": ["a b c"], "hypotheses": ["a c"]}),
        request("/v1/rescore", b'{"hypotheses": ['),
        request("/v1/rescore", {"hypotheses": []}),
        request("/v1/model", method="GET"),
        request("/metrics", method="GET"),
    ]
    mix = []
    by_call = itertools.groupby(calls, lambda one: one.conversation)
    for (name, turns), other in zip(by_call, itertools.cycle(others)):
        mix.append(request(f"/v1/conversations/{name}/turns", {"id": "hello", "text": "hello"}))
        mix += [request("/v1/rescore", turn) for turn in turns]
        mix += [request(f"/v1/conversations/{name}", method="DELETE"), other]
    return mix


def _lattices(shared: Path) -> list[Record]:
    """With their text in them, smallest first."""
    texts = []
    for record in records(shared, "pocketsphinx", "lattices"):
        with open_text(record.lattice.path) as stream:
            texts.append(stream.read())
    return [Record(lattice=LatticeSource("slf", text)) for text in sorted(texts, key=len)]


def _until(done: threading.Event, requests: list[bytes]) -> Iterator[bytes]:
    deadline = time.monotonic() + _FAULT_SECONDS
    return itertools.takewhile(
        lambda _: not done.is_set() and time.monotonic() < deadline, itertools.cycle(requests)
    )

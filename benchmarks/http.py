"""The service: requests a second beside a plain one, start-up, memory, and equal results."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice, zip_longest
from pathlib import Path

import msgspec
import numpy as np
import psutil
from msgspec.structs import replace

from benchmarks.harness import Figure, records
from benchmarks.http_load import drive, request
from rescorer import Record, Rescorer
from tests.support.serving import Service, free_port, running, serving

RESCORER = [sys.executable, "-m", "rescorer"]
_STRETCH = 400  # requests
_CONVERSATIONS = 32


def measure(shared: Path) -> Iterator[Figure]:
    with serving():
        pass  # fills the caches
    began = time.perf_counter()
    with serving() as service:
        yield Figure("Start to ready, caches warm", f"{time.perf_counter() - began:.2f} s")
        for corpus in ("dstc2", "librispeech-nbest"):
            yield _agreement(service, shared, corpus)
        resident = psutil.Process(service.process.pid).memory_info().rss
        yield Figure("Resident memory, built-in model", f"{resident / 1e6:.0f} MB")
        yield from throughput(service, shared)


def _agreement(service: Service, shared: Path, corpus: str) -> Figure:
    lists = records(shared, corpus, "test")
    library = [json.loads(result.to_json()) for result in Rescorer.load().rescore_many(lists)]
    printed = subprocess.check_output(
        [*RESCORER, "rescore", shared / f"data/{corpus}/test.jsonl.gz"]
    )
    command = [json.loads(line) for line in printed.splitlines()]
    served = [
        service.client.post("/v1/rescore", content=msgspec.json.encode(record)).json()
        for record in lists
    ]
    same = sum(a == b == c for a, b, c in zip(library, command, served, strict=True))
    what = f"`{corpus}` test results equal in the service, the command and the library"
    return Figure(what, f"{same:,} of {len(lists):,}")


def throughput(service: Service, shared: Path) -> Iterator[Figure]:
    """One worker each, taking turns. Ours writes its request log; the peer's is off."""
    workloads = {
        "10-best, `dstc2`": (records(shared, "dstc2", "test"), 6000),
        "10-best, `librispeech-nbest`": (records(shared, "librispeech-nbest", "test"), 6000),
        "100-best, `pocketsphinx`": (records(shared, "pocketsphinx", "nbest100"), 1500),
    }
    with peer_service() as port:
        for name, (lists, count) in workloads.items():
            kinds = {"": list_requests(lists, count)}
            if name.startswith("10-best"):
                at_once = _as_recorded(_side_by_side(lists), count, "b")
                kinds[", with their own context, in the file's order"] = _as_recorded(
                    lists, count, "a"
                )
                kinds[", with their own context, 32 conversations at once"] = at_once
            kinds[", in long conversations"] = list_requests(lists, count, name)
            for kind, requests in kinds.items():
                yield compared(name + kind, (service.port, port), requests)


@contextmanager
def peer_service() -> Iterator[int]:
    """The plain service, with the built-in model. Yields its port."""
    port = free_port()
    peer = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.http_peer:create_app"]
    peer += ["--port", str(port), "--no-access-log"]
    with tempfile.TemporaryDirectory() as folder:
        arpa = f"{folder}/builtin.arpa"
        subprocess.run([*RESCORER, "export", "-o", arpa], check=True)
        with running(peer, port, Path(folder) / "log", {"PEER_ARPA": arpa}):
            yield port


def compared(name: str, ports: tuple[int, int], requests: list[bytes]) -> Figure:
    """Both get the same bytes, a stretch at a time, so that noise falls on both alike."""
    stretches = (requests[at : at + _STRETCH] for at in range(0, len(requests), _STRETCH))
    rates = np.array([[_rate(port, sent) for port in ports] for sent in stretches])
    (ours, theirs), ratio = np.median(rates, axis=0), np.median(rates[:, 0] / rates[:, 1])
    shown = f"{ours:,.0f} ({ratio:.1f}x)"
    return Figure(f"Requests a second, {name}", shown, f"FastAPI + KenLM {theirs:,.0f}")


def _side_by_side(lists: list[Record]) -> list[Record]:
    """Conversations in progress at once, each with a turn at a time, as callers make them."""
    whole = [list(turns) for _, turns in groupby(lists, lambda one: one.conversation)]
    lines = (chain(*whole[first::_CONVERSATIONS]) for first in range(_CONVERSATIONS))
    return [one for turns in zip_longest(*lines) for one in turns if one is not None]


def _as_recorded(lists: list[Record], count: int, label: str) -> list[bytes]:
    """Round and round, each time as new conversations."""
    bodies = (
        replace(one, text=None, read_from=None, conversation=f"{label}{lap}{one.conversation}")
        for lap in range(count // len(lists) + 1)
        for one in lists
    )
    return [request("/v1/rescore", body) for body in islice(bodies, count)]


def list_requests(lists: list[Record], count: int, conversation: str = "") -> list[bytes]:
    """The lists alone, round and round; or as the turns of several long conversations."""
    bodies = (Record(str(n), lists[n % len(lists)].hypotheses) for n in range(count))
    if conversation:
        bodies = (
            replace(body, conversation=f"{conversation}-{n % _CONVERSATIONS}")
            for n, body in enumerate(bodies)
        )
    return [request("/v1/rescore", body) for body in bodies]


def _rate(port: int, requests: list[bytes]) -> float:
    tally = drive(port, requests)
    assert not tally.failed, tally.statuses
    return tally.rate

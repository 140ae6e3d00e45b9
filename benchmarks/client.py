"""What the client adds to a bare httpx call, on one connection to the built-in model."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchmarks.harness import Figure, drain, race, records
from rescorer.client import Client
from tests.support.serving import serving

_LISTS = 300


def measure(shared: Path) -> Iterator[Figure]:
    lists = [
        {"hypotheses": msgspec.to_builtins(record.hypotheses)}
        for record in records(shared, "dstc2", "test")[:_LISTS]
    ]
    with serving("--quiet") as service, Client(service.url) as client:
        ours, bare = race(
            lambda: drain(map(client.rescore, lists)),
            lambda: drain(service.client.post("/v1/rescore", json=one).json() for one in lists),
        )
    each = 1000 / _LISTS
    yield Figure("A 10-best list, there and back", f"{ours * each:.2f} ms", f"{bare * each:.2f} ms")
    ours, bare = race(lambda: _start("rescorer.client"), lambda: _start("httpx"))
    yield Figure("Starting Python and importing it", f"{ours:.2f} s", f"{bare:.2f} s")


def _start(module: str) -> None:
    subprocess.run([sys.executable, "-c", f"import {module}"], check=True)

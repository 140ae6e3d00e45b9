"""A pretrained LM behind the service: concurrent requests and a batch, beside one at a time."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, race, records
from benchmarks.http import list_requests
from benchmarks.http_load import drive, request
from rescorer import Record, Rescorer
from rescorer.columns.pretrained import Pretrained
from tests.support.serving import serving

_LISTS = 64


def measure(shared: Path) -> Iterator[Figure]:
    lists = records(shared, "dstc2", "test")[::20][:_LISTS]
    requests = list_requests(lists, _LISTS)
    batch = [request("/v1/rescore/batch", [Record(hypotheses=one.hypotheses) for one in lists])]
    with tempfile.TemporaryDirectory() as folder:
        Rescorer.load().with_column(Pretrained.open("openai-community/gpt2")).save(folder)
        with serving("--model", folder, env={"OMP_NUM_THREADS": "1"}) as service:

            def send(bodies: list[bytes], connections: int) -> None:
                assert not drive(service.port, bodies, connections).failed

            alone, *together = race(
                lambda: send(requests, 1),
                lambda: send(requests, 32),
                lambda: send(batch, 1),
                rounds=2,
            )
    for how, seconds in zip(("32 connections", "one batch"), together, strict=True):
        yield Figure(
            f"Lists a second with GPT-2 on one thread, `dstc2`, {how}",
            f"{_LISTS / seconds:.1f} ({alone / seconds:.1f}x)",
            f"{_LISTS / alone:.1f}, one at a time",
        )

"""What the benchmarks share. Each is a module with `measure(shared) -> Iterator[Figure]`."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.formats import read_records
from rescorer.records import Record


class Figure(NamedTuple):
    what: str
    ours: str
    peer: str = ""
    target: str = ""


@cache
def records(shared: Path, corpus: str, split: str) -> list[Record]:
    return list(read_records(shared / "data" / corpus / f"{split}.jsonl.gz"))


def race(*runners: Callable[[], Any], rounds: int = 5) -> list[float]:
    """The best time of each runner, in seconds. They take turns, so noise falls on all alike."""
    best = [float("inf")] * len(runners)
    for _ in range(rounds):
        for index, runner in enumerate(runners):
            began = time.perf_counter()
            runner()
            best[index] = min(best[index], time.perf_counter() - began)
    return best

"""What the benchmarks share. Each is a module with `measure(shared) -> Iterator[Figure]`."""

import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.evaluation.wer import word_errors
from rescorer.formats import read_records
from rescorer.records import Record
from rescorer.results import Result


class Figure(NamedTuple):
    what: str
    ours: str
    peer: str = ""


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


def drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


def wer(references: Sequence[Record], results: Iterable[Result]) -> float:
    counts = word_errors([one.text or "" for one in references], [one.text for one in results])
    return counts.errors / counts.words


def run_command(*arguments: object) -> tuple[float, float]:
    """Run `rescorer` in a new process. Returns its seconds and its peak memory in MB."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "rescorer", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        peak = 0
        while process.poll() is None:  # getrusage would count the pages of this process too
            with suppress(OSError, TypeError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
            time.sleep(0.005)
        if process.returncode:
            raise RuntimeError(process.stderr.read().decode())
    return time.perf_counter() - began, peak / 1024

"""The first use on a machine, which compiles kernels and converts the model, beside 0.2.0."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Figure
from tests.support.serving import free_port, is_listening, wait_until

_ROOT = Path(__file__).parents[1]
_RELEASE = "6a184e6"  # the commit of 0.2.0
_RESCORER = [sys.executable, "-m", "rescorer"]
_LISTS = ["rescore", "examples/lists.jsonl"]
_NAMES = ["rescore", "examples/call.json", "--phrases", "examples/glossary.txt"]

Job = Callable[[Path, dict[str, str]], float]


def measure(shared: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=_ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=released, check=True)
        for what, job in (("`rescore`", _command(_LISTS)), ("`serve`, until ready", _until_ready)):
            ours, theirs = _twice(job, _ROOT), _twice(job, Path(released))
            for which, new, old in zip(("The first", "The next"), ours, theirs, strict=True):
                yield Figure(f"{which} {what}", f"{new:.1f} s ({old / new:.1f}x)", f"{old:.1f} s")
    first, second = _twice(_command(_NAMES), _ROOT)
    yield Figure("The first `rescore --phrases`; the next", f"{first:.1f} s; {second:.1f} s")


def _twice(job: Job, tree: Path) -> list[float]:
    """With empty caches, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        caches = ("NUMBA_CACHE_DIR", "RESCORER_CACHE", "RESCORER_DATA")
        env = os.environ | {name: f"{folder}/{name}" for name in caches}
        env["PYTHONPATH"] = os.pathsep.join([str(tree), str(tree / "service")])
        return [job(tree, env), job(tree, env)]


def _command(arguments: list[str]) -> Job:
    def job(tree: Path, env: dict[str, str]) -> float:
        began = time.perf_counter()
        subprocess.run([*_RESCORER, *arguments], cwd=tree, env=env, capture_output=True, check=True)
        return time.perf_counter() - began

    return job


def _until_ready(tree: Path, env: dict[str, str]) -> float:
    port, began = free_port(), time.perf_counter()
    command = [*_RESCORER, "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=tree, env=env, stderr=subprocess.DEVNULL) as service:
        try:
            wait_until(lambda: is_listening(port), seconds=300, pause=0.1)
            return time.perf_counter() - began
        finally:
            service.terminate()

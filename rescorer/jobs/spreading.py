"""Running one pass over many records on several processes, or on a Dask cluster.

The input is taken a window at a time. A window is split by conversation into shares that run side
by side, and each conversation's state comes back with its share, to go out again with the next.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import msgspec

from rescorer.errors import InputError, import_extra
from rescorer.jobs.spilling import SpillingStates
from rescorer.records import Name, Record

Output = TypeVar("Output")
States = MutableMapping[Name, Any]
Walk = Callable[[Any, Iterable[Record], States], Iterable[Output]]

# For each worker. A window should span several conversations, or there is nothing to split.
WINDOW_RECORDS = 4_000
WINDOW_BYTES = 16 << 20
SHARES = 4

CONNECT_SECONDS = 10


def spread(
    walk: Walk[Output],
    model: Any,
    records: Iterable[Record],
    jobs: int = 1,
    cluster: str | None = None,
) -> Iterator[Output]:
    """Yield what `walk(model, records, states)` yields, using `jobs` processes or Dask.

    `walk` yields one output for each record. Whatever it carries from one record to the next
    it keeps in `states`, a mutable mapping keyed by `record.conversation`, because it is called
    many times, each time on a stretch of some conversations. `Rescorer.rescore_many` is such a
    walk. The walk, the model, the outputs and the values in `states` must all pickle.
    """
    with closing(SpillingStates()) as states:
        if jobs == 1 and cluster is None:
            yield from walk(model, records, states)
            return
        job = _Job(uuid.uuid4().hex, pickle.dumps((walk, model)))
        with _dask(cluster) if cluster else _processes(jobs) as (executor, workers):
            running: list[tuple[list[int], Future[_Done]]] = []
            for window in _windows(records, workers):  # read while the last window is running
                outputs = _collect(running, states)
                running = [
                    (places, executor.submit(_run, job, *_pack(window, places, states)))
                    for places in _shares(window, workers * SHARES)
                ]
                yield from _until_failure(outputs)
            yield from _until_failure(_collect(running, states))


class _Job(NamedTuple):
    name: str  # Tells runs apart on a cluster that outlives them: the model may have changed.
    walk_and_model: bytes


class _Done(NamedTuple):
    outputs: list[Any]  # cut short by an InputError, which is then the last of them
    states: States


class _Packed(NamedTuple):
    conversation: Name | None
    record: bytes


def _windows(records: Iterable[Record], workers: int) -> Iterator[list[_Packed]]:
    window: list[_Packed] = []
    size = 0
    for record in records:
        window.append(_Packed(record.conversation, msgspec.msgpack.encode(record)))
        size += len(window[-1].record)
        if len(window) >= WINDOW_RECORDS * workers or size >= WINDOW_BYTES * workers:
            yield window
            window, size = [], 0
    if window:
        yield window


def _shares(window: list[_Packed], count: int) -> list[list[int]]:
    """Places in the window, in at most `count` even shares that split no conversation."""
    groups: dict[object, list[int]] = {}
    for place, (conversation, _) in enumerate(window):
        groups.setdefault(place if conversation is None else str(conversation), []).append(place)
    shares: list[list[int]] = [[] for _ in range(min(count, len(groups)))]
    for group in sorted(groups.values(), key=len, reverse=True):
        min(shares, key=len).extend(group)
    return [sorted(share) for share in shares]


def _pack(window: list[_Packed], places: list[int], states: States) -> tuple[list[bytes], States]:
    names = {window[place].conversation for place in places}
    carried = {name: states[name] for name in names if name is not None and name in states}
    return [window[place].record for place in places], carried


def _collect(running: list[tuple[list[int], "Future[_Done]"]], states: States) -> list[Any]:
    """Wait for a window's shares, keep their states, and return their outputs in input order."""
    outputs: list[Any] = [None] * sum(len(places) for places, _ in running)
    for places, future in running:
        done = future.result()
        states.update(done.states)
        for place, output in zip(places, done.outputs, strict=False):
            outputs[place] = output
    return outputs


def _until_failure(outputs: list[Any]) -> Iterator[Any]:
    for output in outputs:
        if isinstance(output, InputError):
            raise output
        yield output


def _run(job: _Job, packed: list[bytes], states: States) -> _Done:
    walk, model = _unpickle(job)
    records = (msgspec.msgpack.decode(record, type=Record) for record in packed)
    outputs = []
    try:
        for output in walk(model, records, states):
            outputs.append(output)
    except InputError as error:  # raised in its turn, so that the first bad record is the one named
        outputs.append(error)
    return _Done(outputs, states)


@lru_cache(maxsize=1)
def _unpickle(job: _Job) -> tuple[Walk[Any], Any]:
    return pickle.loads(job.walk_and_model)


@contextmanager
def _processes(jobs: int) -> Iterator[tuple[Executor, int]]:
    pool = process_pool(jobs)
    try:
        yield pool, jobs
    except BrokenExecutor:
        raise OSError("a worker process died; if memory ran out, try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def process_pool(size: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, int]]:
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))

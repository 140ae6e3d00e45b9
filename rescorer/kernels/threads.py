"""Running kernels side by side. They release the GIL, so threads will do."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

_THREADS = min(os.cpu_count() or 1, 8)  # these kernels wait on memory, so more gain little
_ROWS_A_TASK = 1 << 18


def in_parallel(work: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
    """As `map`. Only a few items are taken ahead, so they may be large."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    running: deque[Future[Output]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in chain(first, remaining):
            running.append(pool.submit(work, item))
            if len(running) > _THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def over_rows(work: Callable[[slice], Output], count: int) -> list[Output]:
    """`work` on each of the slices that together cover `count` rows."""
    edges = [*range(0, count, _ROWS_A_TASK), count]
    return list(in_parallel(work, (slice(*pair) for pair in pairwise(edges))))

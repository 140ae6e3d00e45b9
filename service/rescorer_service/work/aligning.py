"""Forced alignment in a process of its own. In a thread it would stall every other request,
because PocketSphinx holds the interpreter's lock for as long as it works."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from rescorer.acoustics import forced_alignment
from rescorer.jobs import process_pool

log = logging.getLogger(__name__)


@contextmanager
def aligning_apart() -> Iterator[None]:
    pool = cache(lambda: process_pool(1))  # made for the first alignment, if there ever is one

    def run(align: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return pool().submit(align, *arguments).result()
        except BrokenExecutor:
            log.error("the aligner's process died; another will take its place")
            pool.cache_clear()
            return None  # as when the words cannot be found in the audio

    usual, forced_alignment.run_aligner = forced_alignment.run_aligner, run
    try:
        yield
    finally:
        forced_alignment.run_aligner = usual
        if pool.cache_info().currsize:
            pool().shutdown()

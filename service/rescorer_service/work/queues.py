"""Where work runs, so that long requests wait for each other and not in front of short ones."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec

from rescorer.engine import Rescorer
from rescorer.records import Record
from rescorer_service.errors import overloaded

Output = TypeVar("Output")

_SHORT_BYTES = 1 << 16
_MEDIUM_BYTES = 1 << 20
_SHORT_PLACES = 1024  # Short requests wait only for the store, or for a turn before them.

# What takes about 10 ms at most. Texts are in bytes, over all the hypotheses.
_QUICK_TEXT = 24_000
_QUICK_TEXT_WITH_EDITS = 6_000
_QUICK_TEXT_WITH_NETWORK = 2_000
_QUICK_PHRASES = 2_500  # bytes of JSON
_QUICK_DIGITS = 400  # a number that is new takes 0.25 ms to put into words
_QUICK_SEARCH = 5_000_000  # characters of the text, times phrases of the glossary


class Queue:
    """`with queue:` holds a place for one request, or refuses it. `run` then does its work."""

    def __init__(self, threads: int, places: int) -> None:
        self._pool = ThreadPoolExecutor(threads) if threads else None
        self._places = places
        self._taken = 0

    def __enter__(self) -> "Queue":
        if self._taken >= self._places:
            raise overloaded(f"the queue is at its limit of {self._places:,} requests")
        self._taken += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._taken -= 1

    async def run(self, work: Callable[..., Output], *arguments: Any) -> Output:
        if self._pool is None:
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._pool, work, *arguments)


class Queues:
    def __init__(self, places: int) -> None:
        self.short = Queue(0, _SHORT_PLACES)  # on the event loop: a thread costs more than a list
        self.gathered = Queue(1, places)  # short lists for a slow model, many to a call
        self._medium = Queue(4, places)
        self._long = Queue(1, places)  # one at a time, which bounds the worker's memory

    def choose(self, body: bytes, slow: bool) -> Queue:
        """`slow` marks work that may take long however small its body."""
        if len(body) > _MEDIUM_BYTES:
            return self._long
        return self._medium if slow or len(body) > _SHORT_BYTES else self.short


def is_quick(model: Rescorer, record: Record) -> bool:
    """Whether rescoring takes about 10 ms at most, any slow column aside."""
    if record.lattice or record.audio or record.mbr or record.explain or not record.hypotheses:
        return False
    if record.phrases and len(msgspec.json.encode(record.phrases)) > _QUICK_PHRASES:
        return False
    text = "".join([one.text for one in record.hypotheses]).encode(errors="replace")
    length = len(text)
    if length > _QUICK_DIGITS and length - len(text.translate(None, b"0123456789")) > _QUICK_DIGITS:
        return False
    if model.glossary and len(model.glossary) * len(record.hypotheses[0].text) > _QUICK_SEARCH:
        return False
    if length <= _QUICK_TEXT_WITH_NETWORK:
        return True
    if "neural" in model.contexts:
        return False
    edits = bool(record.phrases or record.prompt or model.glossary or model.proposers)
    edits = edits or not text.isascii() or any(one.source for one in record.hypotheses)
    return length <= (_QUICK_TEXT_WITH_EDITS if edits else _QUICK_TEXT)

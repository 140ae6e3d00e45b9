"""Profiles under load: very many of them, a fit beside live traffic, and crashes during writes."""

import asyncio
import gzip
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx
import msgspec
import numpy as np
import psutil
from msgspec.structs import replace

from benchmarks.harness import Figure, records
from benchmarks.http import compared, peer_service
from benchmarks.http_load import drive, request
from rescorer import Record, Rescorer
from rescorer.profiles import Profile
from rescorer_service.profiles import items
from rescorer_service.profiles.sqlite import SqliteProfiles
from tests.support.serving import free_port, serving, wait_until
from tests.support.topology import redis_server

_PROFILES, _PHRASES, _CORRECTIONS = 10_000, 200, 100
_WRITES, _CRASHES = 10_000, 3
_RATE = 200  # lists a second, beside a fit


def measure(shared: Path) -> Iterator[Figure]:
    yield from with_phrases(shared)
    yield from many_profiles(shared)
    yield beside_a_fit(shared)
    yield from crashes()


def rare_words(shared: Path) -> list[str]:
    with gzip.open(shared / "data/biasing/rare-words.txt.gz", "rt") as words:
        return words.read().title().split()


def with_phrases(shared: Path, count: int = 5_000) -> Iterator[Figure]:
    """The peer gets the same requests, and knows nothing of phrases or conversations."""
    phrases = random.Random(0).sample(rare_words(shared), count)
    with serving() as service, peer_service() as peer:
        service.client.put("/v1/profiles/large/phrases", json=phrases).raise_for_status()
        for corpus in ("dstc2", "librispeech-nbest"):
            lists = [one.hypotheses for one in records(shared, corpus, "test")]
            for profile, having in (("large", f"a profile of {count:,} phrases"), (None, "none")):
                turns = (
                    Record(
                        str(at), one, conversation=f"{corpus}{profile}{at % 32}", profile=profile
                    )
                    for at, one in enumerate(lists[:2400])
                )
                name = f"10-best, `{corpus}`, in conversations, with {having}"
                sent = [request("/v1/rescore", turn) for turn in turns]
                yield compared(name, (service.port, peer), sent)


def many_profiles(shared: Path, count: int = _PROFILES) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_fill(Path(folder), shared, count))
        yield from _use_each(Path(folder), shared, count)


def _use_each(folder: Path, shared: Path, count: int) -> Iterator[Figure]:
    lists = records(shared, "dstc2", "test")
    asked = [_request(one, at) for at, one in enumerate(islice(cycle(lists), count))]
    with serving("--data", folder, "--quiet") as service:
        drive(service.port, asked[-20:], connections=1)  # loads the kernels
        cold = drive(service.port, asked[:-20], connections=1)
        warm = drive(service.port, asked[-120:-20] * 5, connections=1)
        resident = psutil.Process(service.process.pid).memory_info().rss
    assert not cold.failed
    each = f"{count:,} profiles of {_PHRASES} phrases and {_CORRECTIONS} corrections"
    yield Figure(f"{each}: a worker's memory, after using all", f"{resident / 1e6:.0f} MB")
    yield Figure(
        "A cold profile among them", _spread(cold.latencies), f"warm {_spread(warm.latencies)}"
    )


async def _fill(folder: Path, shared: Path, count: int) -> None:
    """Straight into the store. Each profile has its own phrases, and one of 5 sets of corrections
    with the fit that was made to that set."""
    model, words, rng = Rescorer.load(), rare_words(shared), random.Random(0)
    wrong = [one for one in records(shared, "dstc2", "train") if one.hypotheses[0].text != one.text]
    taught = []
    for start in range(0, 5 * _CORRECTIONS, _CORRECTIONS):
        profile = Profile(model).with_feedback(wrong[start : start + _CORRECTIONS]).fitted()
        feedback = map(items.feedback_item, profile.feedback.values(), profile.summaries.values())
        taught.append([*feedback, items.fit_item(profile.fit, _CORRECTIONS)])
    store = SqliteProfiles(folder, count)
    for number, some in zip(range(count), cycle(taught)):
        phrases = items.phrases_item(rng.sample(words, _PHRASES))
        await store.write(items.profile_key("anonymous", number), [*some, phrases])
    await store.close()


def beside_a_fit(shared: Path) -> Figure:
    lists = [_request(one, "small") for one in records(shared, "dstc2", "test")]
    train = records(shared, "dstc2", "train")
    with serving("--quiet") as service:

        def send(profile: str, feedback: list[Record]) -> None:
            body = msgspec.json.encode(feedback)
            service.client.post(f"/v1/profiles/{profile}/feedback", content=body).raise_for_status()

        send("small", train[:20])
        idle = drive(service.port, lists[:2000], rate=_RATE)
        send("large", train)
        busy = drive(service.port, lists, rate=_RATE)
        assert service.client.get("/v1/profiles/large").json()["pending"], "the fit ended early"
    what = f"{_RATE} lists a second, while a profile of {len(train):,} records is fitted"
    return Figure(what, _spread(busy.latencies), f"no fit {_spread(idle.latencies)}")


def crashes() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()

        def start_service(stack: ExitStack) -> Callable[[], None]:
            return stack.enter_context(serving("--data", folder, "--quiet", port=port)).process.kill

        yield _writes_lost("SQLite, `kill -9` of the service", port, start_service)
    redis_port = free_port()
    url = f"redis://127.0.0.1:{redis_port}"
    with tempfile.TemporaryDirectory() as folder, serving("--redis-url", url, "--quiet") as service:

        def start_redis(stack: ExitStack) -> Callable[[], None]:
            options = "--dir", folder, "--appendonly", "yes", "--appendfsync", "always"
            return stack.enter_context(redis_server(redis_port, *options)).kill

        yield _writes_lost("Redis, `kill -9` of Redis", service.port, start_redis)


def _writes_lost(what: str, port: int, start: Callable[[ExitStack], Callable[[], None]]) -> Figure:
    """A write that fails is not sent again, so that it cannot make up for one that was lost."""
    acknowledged: list[int] = []
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}/v1/profiles", trust_env=False)

    def write(first: int) -> None:
        for number in range(first, 100 * _WRITES, 8):
            if len(acknowledged) >= _WRITES:
                return
            record = {"id": number, "text": f"this is write {number}"}
            with suppress(httpx.HTTPError):
                client.post(f"/{number % 50}/feedback", json=record).raise_for_status()
                acknowledged.append(number)
                continue
            time.sleep(0.2)

    with client, ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        kill, writers = start(stack), pool.map(write, range(8))
        for crash in range(1, _CRASHES + 1):
            wait_until(lambda n=crash: len(acknowledged) > n * _WRITES / (_CRASHES + 1), 600)
            kill()
            stack.close()
            kill = start(stack)
        list(writers)
        lines = (line for n in range(50) for line in client.get(f"/{n}/feedback").iter_lines())
        lost = set(acknowledged) - {json.loads(line)["id"] for line in lines}
    return Figure(
        f"{what}, {_CRASHES} times", f"{len(lost)} lost of {len(acknowledged):,} acknowledged"
    )


def _request(record: Record, profile: object) -> bytes:
    return request("/v1/rescore", replace(record, text=None, conversation=None, profile=profile))


def _spread(latencies: list[float]) -> str:
    return "median {:.1f} ms, p99 {:.1f} ms".format(*1000 * np.percentile(latencies, (50, 99)))

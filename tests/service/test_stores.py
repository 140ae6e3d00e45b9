"""One suite, run on every store."""

import asyncio
from contextlib import ExitStack

import numpy as np
import pytest

from rescorer.errors import LimitError
from rescorer.lm.state import State, turn_rows
from rescorer_service.stores.memory import MemoryStore
from rescorer_service.stores.redis import RedisStore
from rescorer_service.stores.sqlite import SqliteStore
from rescorer_service.stores.store import NOTHING, Key
from rescorer_service.work.conversations import Conversations
from tests.support.serving import free_port
from tests.support.topology import redis_server

A, B = Key("owner", "a"), Key("owner", "b")


def with_turn(state, name):
    return (state or State()).with_turn(name, turn_rows(name, None, np.array([7])), "model", {})


@pytest.fixture(params=["memory", "sqlite", "redis"])
def run(request, tmp_path):
    """Runs a scenario on two handles to one store, as two workers would hold."""
    port = free_port()

    async def with_stores(scenario, ttl, most):
        memory = MemoryStore(ttl, most)
        connect = {
            "memory": lambda: memory,
            "sqlite": lambda: SqliteStore(tmp_path / "db", ttl, most),
            "redis": lambda: RedisStore(f"redis://127.0.0.1:{port}", ttl, most),
        }[request.param]
        stores = connect(), connect()
        await scenario(*stores)
        for store in stores:
            await store.close()

    with ExitStack() as stack:
        if request.param == "redis":
            stack.enter_context(redis_server(port))
        yield lambda scenario, ttl=60, most=9: asyncio.run(with_stores(scenario, ttl, most))


def test_only_the_version_that_was_loaded_can_be_replaced(run):
    async def scenario(one, other):
        first, second = with_turn(None, 1), with_turn(None, 2)
        assert await one.save(A, first, None)
        assert not await other.save(A, second, None)
        saved = await other.load(A)
        assert saved.state == first
        assert await other.save(A, second, saved.version)
        assert not await one.save(A, first, saved.version)
        latest = await one.load(A)
        await other.delete(A)
        assert not await one.save(A, first, latest.version)
        assert await one.load(A) == NOTHING

    run(scenario)


def test_room_is_made_by_deletion_and_by_expiry(run):
    async def scenario(store, _):
        assert await store.save(A, State(), None)
        with pytest.raises(LimitError, match="1 live conversations"):
            await store.save(B, State(), None)
        assert await store.save(Key("another", "b"), State(), None)
        await store.delete(A)
        assert await store.save(B, State(), None)
        await asyncio.sleep(0.6)
        assert await store.load(B) == NOTHING
        assert await store.save(A, State(), None)

    run(scenario, ttl=0.5, most=1)


def test_turns_that_race_on_two_workers_are_all_kept(run):
    async def scenario(*stores):
        workers = [Conversations(store) for store in stores]

        async def turn(number):
            async def step(state):
                await asyncio.sleep(0.001)  # the other worker loads the same state meanwhile
                return None, with_turn(state, number)

            await workers[number % 2].advance("owner", "call", step)

        async def count(state):
            return sum(state.has(number) for number in range(20)), None

        await asyncio.gather(*map(turn, range(20)))
        assert await workers[0].advance("owner", "call", count) == (20, [])

    run(scenario)

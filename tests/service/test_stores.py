"""One suite, run on every store."""

import asyncio
from functools import partial

import numpy as np
import pytest
import redis

from rescorer.errors import InputError
from rescorer.lm.state import State, turn_rows
from rescorer_service.stores.memory import MemoryStore
from rescorer_service.stores.redis import RedisStore
from rescorer_service.stores.redis_link import RedisLink, check_url
from rescorer_service.stores.sqlite import SqliteStore
from rescorer_service.stores.store import NOTHING, Key, TooManyConversations
from rescorer_service.work import conversations
from rescorer_service.work.conversations import Conversations
from tests.service.toy import new_name
from tests.support.serving import free_port
from tests.support.topology import redis_cluster, redis_server


def has_turn(state, turn_id):
    return len(state.before(turn_id, "")[0]) < len(state.heard)


def with_turn(state, name):
    return (state or State()).with_turn(name, turn_rows(name, None, np.array([7])), "model", {})


@pytest.fixture(scope="module")
def server():
    with redis_server(port := free_port()):
        yield port


@pytest.fixture(scope="module")
def cluster():
    with redis_cluster() as port:
        yield port


@pytest.fixture
def keys():
    """Two conversations of an owner that no other test has."""
    owner = new_name()
    return Key(owner, "a"), Key(owner, "b")


@pytest.fixture(params=["memory", "sqlite", "server", "cluster"])
def run(request, tmp_path, monkeypatch):
    """Runs a scenario on two handles to one store, as two workers would hold."""
    # Late in a long run, this process can pause for longer than the service's own time-out.
    monkeypatch.setattr("rescorer_service.stores.redis.RedisLink", partial(RedisLink, timeout=10))
    port = request.param in ("server", "cluster") and request.getfixturevalue(request.param)

    async def with_stores(scenario, ttl, most):
        if port:
            stores = [RedisStore(f"redis://127.0.0.1:{port}", ttl, most) for _ in range(2)]
        elif request.param == "sqlite":
            stores = [SqliteStore(tmp_path / "db", ttl, most) for _ in range(2)]
        else:
            stores = [MemoryStore(ttl, most)] * 2
        await scenario(*stores)
        for store in stores:
            await store.close()

    return lambda scenario, ttl=60, most=99: asyncio.run(with_stores(scenario, ttl, most))


def test_only_the_version_that_was_loaded_can_be_replaced(run, keys):
    a, _ = keys

    async def scenario(one, other):
        first, second = with_turn(None, 1), with_turn(None, 2)
        assert await one.save(a, first, None)
        assert not await other.save(a, second, None)
        saved = await other.load(a)
        assert saved.state == first
        assert await other.save(a, second, saved.version)
        assert not await one.save(a, first, saved.version)
        latest = await one.load(a)
        await other.delete(a)
        assert not await one.save(a, first, latest.version)
        assert await one.load(a) == NOTHING

    run(scenario)


def test_room_is_made_by_deletion_and_by_expiry(run, keys):
    a, b = keys

    async def scenario(store, _):
        assert await store.save(a, State(), None)
        with pytest.raises(TooManyConversations):
            await store.save(b, State(), None)
        assert await store.save(Key("another", "b"), State(), None)
        await store.delete(a)
        assert await store.save(b, State(), None)
        await asyncio.sleep(1.1)
        assert await store.load(b) == NOTHING
        assert await store.save(a, State(), None)

    run(scenario, ttl=1, most=1)


def test_turns_that_race_on_two_workers_are_all_kept(run):
    async def scenario(*stores):
        workers = [Conversations(store) for store in stores]

        async def turn(number):
            async def step(state):
                await asyncio.sleep(0.001)  # the other worker loads the same state meanwhile
                return None, with_turn(state, number)

            await workers[number % 2].advance("owner", "call", step)

        async def count(state):
            return sum(has_turn(state, number) for number in range(20)), None

        await asyncio.gather(*map(turn, range(20)))
        assert await workers[0].advance("owner", "call", count) == (20, [])

    run(scenario)


def test_many_conversations_are_kept_wherever_they_fall(run):
    async def scenario(one, other):
        keys = [Key("many", str(number)) for number in range(80)]
        assert all(await asyncio.gather(*(one.save(k, with_turn(None, 1), None) for k in keys)))
        assert all([has_turn((await other.load(key)).state, 1) for key in keys])
        for _ in range(8):
            await other.sweep()

    run(scenario)


def test_a_conversation_that_goes_on_still_counts(run, keys):
    async def scenario(store, _):
        for _ in range(4):
            assert await store.save(keys[0], State(), (await store.load(keys[0])).version)
            await asyncio.sleep(0.25)
        with pytest.raises(TooManyConversations):
            await store.save(keys[1], State(), None)

    run(scenario, ttl=0.8, most=1)


def test_redis_keeps_the_conversations_of_the_first_release(server, keys):
    async def scenario(store):
        saved = await store.load(keys[0])
        assert has_turn(saved.state, 1) and await store.save(keys[0], State(), saved.version)
        await store.close()

    fields = {"version": "v", "state": with_turn(None, 1).to_bytes()}
    with redis.Redis("127.0.0.1", server) as client:
        client.hset(f"rescorer:{keys[0].owner}:a", mapping=fields)
    asyncio.run(scenario(RedisStore(f"redis://127.0.0.1:{server}", 60, 9)))


@pytest.mark.parametrize("kind", ["sqlite", "server"])
def test_a_store_that_cannot_write_says_so_until_it_can(
    kind, request, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(conversations, "_SWEEP_SECONDS", 0.02)
    if kind == "sqlite":
        store = SqliteStore(tmp_path / "db", 60, 9)

        def limit(size):
            store._database.execute(f"PRAGMA max_page_count = {size}")
    else:
        port = request.getfixturevalue("server")
        store = RedisStore(f"redis://127.0.0.1:{port}", 60, 9)

        def limit(size):
            with redis.Redis("127.0.0.1", port) as client:
                client.config_set("maxmemory", size)

    async def long_turn(state):
        return "answer", State().with_turn(1, turn_rows(1, None, np.arange(2000)), "model", {})

    async def scenario(worker):
        async def until(away):
            async with asyncio.timeout(10):
                while worker.away != away:
                    await asyncio.sleep(0.01)

        limit(1)
        tidying = asyncio.create_task(worker.keep_tidy())
        await until(away=True)  # before any turn has failed
        answer, (warning,) = await worker.advance("owner", "long", long_turn)
        assert answer == "answer" and "not kept" in warning
        limit(1 << 30)
        await until(away=False)
        assert await worker.advance("owner", "long", long_turn) == ("answer", [])
        tidying.cancel()
        await store.close()

    asyncio.run(scenario(Conversations(store)))
    (logged,) = [one.getMessage() for one in caplog.records if one.levelname == "WARNING"]
    assert ("is full" if kind == "sqlite" else "maxmemory") in logged


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("127.0.0.1:{port}", "must look like"),
        ("http://127.0.0.1:{port}", "must look like"),
        ("redis://127.0.0.1:{port}/first", "must look like"),
        ("redis://:secret@127.0.0.1:port", "must look like"),
        ("redis://127.0.0.1:{port}?pasword=secret", "must look like"),
        ("redis://nobody:secret@127.0.0.1:{port}", "password"),
        ("redis://127.0.0.1:{port}/99", "out of range"),
    ],
)
def test_a_url_that_cannot_work_is_refused(server, url, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        check_url(url.format(port=server), "--redis-url")
    assert "secret" not in str(refusal.value)

"""One suite for every profile store, and what is particular to each."""

import asyncio
import sqlite3
import uuid

import pytest
import redis

from rescorer.errors import LimitError
from rescorer.limits import Limit
from rescorer.profiles import limits
from rescorer_service.profiles.redis import RedisProfiles
from rescorer_service.profiles.sqlite import FILE_NAME, SqliteProfiles
from rescorer_service.profiles.store import PAGE_ITEMS, Item, Key, StoreFull
from rescorer_service.stores.store import StoreAway
from tests.support.serving import free_port, wait_until
from tests.support.topology import redis_cluster, redis_server

A, B = Item("a", b"brief a", b"full a"), Item("b", b"brief b", b"\xff\x00")


@pytest.fixture(scope="module", params=["sqlite", "redis", "cluster"])
def opener(request, tmp_path_factory):
    if request.param == "sqlite":
        folder = tmp_path_factory.mktemp("data")
        yield lambda: SqliteProfiles(folder, 3)
    elif request.param == "redis":
        with redis_server(port := free_port()):
            yield lambda: RedisProfiles(f"redis://127.0.0.1:{port}", 3)
    else:
        with redis_cluster() as port:
            yield lambda: RedisProfiles(f"redis://127.0.0.1:{port}", 3)


def with_stores(opener, steps):
    """Two workers' stores, and a key of a new owner."""

    async def run():
        stores = opener(), opener()
        try:
            await steps(*stores, Key(uuid.uuid4().hex, "home"))
        finally:
            for store in stores:
                await store.close()

    asyncio.run(run())


async def items_of(store, key, after=0, full=True):
    return [item async for page in store.pages(key, after, full) for _, item in page.items]


def test_another_worker_reads_only_what_is_new(opener):
    async def steps(one, other, key):
        assert await other.version(key) is None
        await one.write(key, [A, B])
        seen = await other.version(key)
        await one.write(key, [A._replace(brief=b"new")])
        assert await other.version(key) == (seen.epoch, 3)
        assert await items_of(other, key, seen.number, full=False) == [Item("a", b"new")]
        assert await items_of(other, key) == [B, A._replace(brief=b"new")]
        assert await other.version(key._replace(owner="stranger")) is None
        assert await other.tidy()

    with_stores(opener, steps)


def test_a_long_profile_is_read_whole(opener):
    async def steps(one, other, key):
        items = [
            Item(str(at), b"b", b"f" * (1 << 21 if at < 3 else 1)) for at in range(PAGE_ITEMS + 9)
        ]
        await one.write(key, items)
        assert await items_of(other, key) == items

    with_stores(opener, steps)


def test_erasing_is_noticed_and_a_late_fit_does_not_undo_it(opener):
    async def steps(one, other, key):
        await one.write(key, [A, B])
        first, removals = await one.version(key), await other.removals(key.owner)
        await one.remove(key, "b")
        assert (await other.version(key)).epoch != first.epoch
        assert await other.removals(key.owner) != removals
        await other.write(key, [B], first.epoch)
        assert await items_of(other, key) == [A]
        epoch = (await one.version(key)).epoch
        await one.remove(key, None)
        await other.write(key, [B], epoch)
        assert await other.version(key) is None
        assert not await other.claim(key, "other", 5)
        await one.write(key, [B])
        assert await items_of(other, key) == [B]

    with_stores(opener, steps)


def test_limits_refuse_a_write_whole(opener, monkeypatch):
    monkeypatch.setattr(limits, "PROFILE_ITEMS", Limit(2, "items"))
    monkeypatch.setattr(limits, "PROFILE_BYTES", Limit(40, "bytes"))

    async def steps(one, other, key):
        await one.write(key, [A])
        for items, unit in (([B, Item("c", b"")], "items"), ([Item("b", b"x" * 30)], "bytes")):
            with pytest.raises(LimitError, match=unit):
                await other.write(key, items)
        assert await items_of(one, key) == [A]
        await one.write(key, [Item("a", b"x" * 40)])
        for name in "12":
            await other.write(key._replace(profile=name), [A])
        with pytest.raises(LimitError, match="3 profiles"):
            await one.write(key._replace(profile="3"), [A])
        await one.remove(key, None)
        await one.write(key._replace(profile="3"), [A])

    with_stores(opener, steps)


def test_one_worker_at_a_time_may_fit(opener):
    async def steps(one, other, key):
        await one.write(key, [A])
        assert await one.claim(key, "one", 60)
        assert not await other.claim(key, "other", 60)
        assert await one.claim(key, "one", 0.01)
        await asyncio.sleep(0.05)
        assert await other.claim(key, "other", 60)

    with_stores(opener, steps)


def test_a_full_disk_refuses_the_write_and_keeps_the_rest(tmp_path):
    async def steps(one, other, key):
        await one.write(key, [A])
        one._writer.execute("PRAGMA max_page_count = 20")  # SQLite then fails as on a full disk
        with pytest.raises(StoreFull):
            await one.write(key, [B, Item("large", bytes(1 << 20))])
        assert await items_of(other, key) == [A]
        await one.write(key, [B])

    with_stores(lambda: SqliteProfiles(tmp_path, 3), steps)


def test_a_newer_format_is_neither_read_nor_written(tmp_path):
    with sqlite3.connect(tmp_path / FILE_NAME) as database:
        database.execute("PRAGMA user_version = 2")
    database.close()

    async def steps(one, _, key):
        for attempt in (one.version(key), one.write(key, [A])):
            with pytest.raises(StoreAway, match="upgrade"):
                await attempt

    with_stores(lambda: SqliteProfiles(tmp_path, 3), steps)


def test_redis_keeps_format_1():
    """Every later release must read these keys, so they never change."""
    head, port = "rescorer:profile:{owner:home}", free_port()

    async def steps(one, *_):
        with redis.Redis("127.0.0.1", port) as client:
            client.hset(head, mapping={"epoch": "e", "number": 1, "size": 13, "format": 1})
            client.zadd(f"{head}:numbers", {"a": 1})
            client.hset(f"{head}:briefs", "a", A.brief)
            client.hset(f"{head}:fulls", "a", A.full)
            await one.write(Key("owner", "home"), [B])
            assert await items_of(one, Key("owner", "home")) == [A, B]
            client.hset(head, "format", 2)
            for attempt in (
                items_of(one, Key("owner", "home")),
                one.write(Key("owner", "home"), [A]),
            ):
                with pytest.raises(StoreAway, match="upgrade"):
                    await attempt

    with redis_server(port):
        with_stores(lambda: RedisProfiles(f"redis://127.0.0.1:{port}", 3), steps)


def test_redis_erases_from_its_log_and_refuses_when_full(tmp_path):
    port = free_port()

    def is_on_disk():
        try:
            return any(A.full in file.read_bytes() for file in tmp_path.rglob("*.aof*"))
        except FileNotFoundError:
            return True

    async def steps(one, _, key):
        await one.tidy()
        assert not one.warnings
        await one.write(key, [A])
        assert is_on_disk()
        with redis.Redis("127.0.0.1", port) as client:
            client.config_set("maxmemory", 1)
            with pytest.raises(StoreFull):
                await one.write(key, [B])
            await one.remove(key, None)
            await one.tidy()
            wait_until(lambda: not is_on_disk())
            client.config_set("appendonly", "no")
        await one.tidy()
        assert "may lose profiles" in one.warnings[0]

    with redis_server(port, "--dir", tmp_path, "--appendonly", "yes", "--appendfsync", "always"):
        with_stores(lambda: RedisProfiles(f"redis://127.0.0.1:{port}", 3), steps)

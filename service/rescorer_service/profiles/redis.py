"""Profiles shared by replicas. A profile's keys share a `{tag}`, for the sake of clusters."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rescorer.profiles import limits
from rescorer_service.profiles.store import (
    FORMAT,
    PAGE_BYTES,
    PAGE_ITEMS,
    Item,
    Key,
    Page,
    ProfileStore,
    StoreFull,
    Version,
    check_format,
    check_growth,
    new_epoch,
)
from rescorer_service.stores.redis_link import RedisLink
from rescorer_service.stores.store import StoreAway

_WRITE_SECONDS = 10  # a write waits for Redis's disk
_IN_USE = "rescorer:profiles"  # a key that the first profile sets
_NO_ROOM = ("OOM", "MISCONF", "maxmemory")

# KEYS are those of `_keys`: a hash of totals; the items' numbers, briefs and fulls; the claim.
_WRITE = """
local head = redis.call('HMGET', KEYS[1], 'epoch', 'number', 'size', 'format')
local only_in, epoch, format = ARGV[1], head[1] or ARGV[2], tonumber(ARGV[3])
if only_in ~= '' and only_in ~= head[1] then return {} end
local number, old_size = tonumber(head[2] or 0), tonumber(head[3] or 0)
local old_count = redis.call('ZCARD', KEYS[2])
local count, size = old_count, old_size
for at = 6, #ARGV, 3 do
    if not redis.call('ZSCORE', KEYS[2], ARGV[at]) then count = count + 1 end
    size = size + #ARGV[at + 1] + #ARGV[at + 2]
        - redis.call('HSTRLEN', KEYS[3], ARGV[at]) - redis.call('HSTRLEN', KEYS[4], ARGV[at])
end
local found = tonumber(head[4] or format)
local over = count > math.max(old_count, ARGV[4]) or size > math.max(old_size, ARGV[5])
if found > format or (over and only_in == '') then
    return {found, count, size, old_count, old_size}
end
redis.call('HSET', KEYS[1], 'epoch', epoch, 'number', number + (#ARGV - 5) / 3, 'size', size,
    'format', format)
for at = 6, #ARGV, 3 do
    number = number + 1
    redis.call('ZADD', KEYS[2], number, ARGV[at])
    redis.call('HSET', KEYS[3], ARGV[at], ARGV[at + 1])
    redis.call('HSET', KEYS[4], ARGV[at], ARGV[at + 2])
end
return {}
"""
_READ = """
local page, size = redis.call('HMGET', KEYS[1], 'epoch', 'number', 'format'), 0
local found = redis.call(
    'ZRANGEBYSCORE', KEYS[2], '(' .. ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[3])
for at = 1, #found, 2 do
    local brief = redis.call('HGET', KEYS[3], found[at])
    local full = ARGV[2] == '1' and redis.call('HGET', KEYS[4], found[at]) or ''
    page[#page + 1] = {found[at + 1], found[at], brief, full}
    size = size + #brief + #full
    if size >= tonumber(ARGV[4]) then break end
end
return page
"""
_REMOVE_ITEM = """
if redis.call('ZREM', KEYS[2], ARGV[1]) == 0 then return end
local size = redis.call('HSTRLEN', KEYS[3], ARGV[1]) + redis.call('HSTRLEN', KEYS[4], ARGV[1])
redis.call('HDEL', KEYS[3], ARGV[1])
redis.call('HDEL', KEYS[4], ARGV[1])
redis.call('HINCRBY', KEYS[1], 'size', -size)
redis.call('HSET', KEYS[1], 'epoch', ARGV[2])
"""
_CLAIM = """
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
if (redis.call('GET', KEYS[5]) or ARGV[1]) ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[5])
else redis.call('SET', KEYS[5], ARGV[1], 'PX', ARGV[2]) end
return 1
"""
# KEYS: the set of an owner's profiles. Returns its size with this one, if that is too large.
_ENLIST = """
local count = redis.call('SCARD', KEYS[1]) + 1
if count > tonumber(ARGV[2]) and redis.call('SISMEMBER', KEYS[1], ARGV[1]) == 0 then
    return count
end
redis.call('SADD', KEYS[1], ARGV[1])
return 0
"""


class RedisProfiles(ProfileStore):
    def __init__(self, url: str, most: int) -> None:
        super().__init__(most)
        self._quick = RedisLink(url)  # for what every request waits for
        self._patient = RedisLink(url, _WRITE_SECONDS)
        self._has_erased = False

    async def version(self, key: Key) -> Version | None:
        epoch, number = await self._quick.ask("hmget", _head(key), ["epoch", "number"])
        return Version(epoch.decode(), int(number)) if epoch else None

    async def read(self, key: Key, after: int, full: bool) -> Page | None:
        found = await self._run(_READ, _keys(key), after, int(full), PAGE_ITEMS, PAGE_BYTES)
        epoch, number, stored_format, *rows = found
        if not epoch:
            return None
        check_format(int(stored_format))
        items = [(int(at), Item(name.decode(), *held)) for at, name, *held in rows]
        return Page(Version(epoch.decode(), int(number)), items)

    async def write(self, key: Key, items: Sequence[Item], epoch: str | None = None) -> None:
        is_new = not epoch and await self.version(key) is None
        if is_new:
            self.check_count(await self._run(_ENLIST, [_listed(key)], key.profile, self.most))
            await self._patient.ask("set", _IN_USE, FORMAT)
        most = limits.PROFILE_ITEMS.most, limits.PROFILE_BYTES.most
        fields = (field for item in items for field in item)
        if refused := await self._run(
            _WRITE, _keys(key), epoch or "", new_epoch(), FORMAT, *most, *fields
        ):
            if is_new:
                await self._patient.ask("srem", _listed(key), key.profile)
            check_format(refused[0])
            check_growth(*refused[1:])

    async def remove(self, key: Key, name: str | None) -> None:
        if name is None:
            await self._patient.ask("unlink", *_keys(key))
            await self._patient.ask("srem", _listed(key), key.profile)
        else:
            await self._run(_REMOVE_ITEM, _keys(key), name, new_epoch())
        self._has_erased = True
        with suppress(StoreAway):  # a Redis that is full still erases
            await self._patient.ask("incr", _removals(key.owner))

    async def removals(self, owner: str) -> int:
        return int(await self._quick.ask("get", _removals(owner)) or 0)

    async def claim(self, key: Key, holder: str, seconds: float) -> bool:
        return bool(await self._run(_CLAIM, _keys(key), holder, round(1000 * seconds)))

    async def tidy(self) -> bool:
        """Redis's log holds what was erased until it is rewritten, so a rewrite is asked for."""
        nodes = await self._patient.ask_each("INFO")
        self.warnings = sorted({warning for node in nodes for warning in _doubts(node)})
        if self._has_erased and not any(node.get("aof_rewrite_in_progress") for node in nodes):
            self._has_erased = False
            if any(node.get("aof_enabled") for node in nodes):
                await self._patient.ask_each("BGREWRITEAOF")
        return bool(await self._patient.ask("exists", _IN_USE))

    async def close(self) -> None:
        if self._has_erased:
            with suppress(StoreAway):
                await self.tidy()
        await asyncio.gather(self._quick.close(), self._patient.close())

    async def _run(self, script: str, keys: Sequence[str], *arguments: object) -> Any:
        try:
            return await self._patient.ask("eval", script, len(keys), *keys, *arguments)
        except StoreAway as error:
            if any(sign in str(error) for sign in _NO_ROOM):
                raise StoreFull("Redis has no room, in memory or on disk") from None
            raise


def _doubts(node: dict[str, Any]) -> list[str]:
    doubts = []
    if not node.get("aof_enabled", True):
        doubts.append("Redis runs without `appendonly yes`, so its restart may lose profiles")
    if node.get("maxmemory") and node.get("maxmemory_policy", "").startswith("allkeys"):
        doubts.append("Redis may evict profiles; set its `maxmemory-policy` to `noeviction`")
    return doubts


def _head(key: Key) -> str:
    return f"rescorer:profile:{{{key.owner}:{key.profile}}}"


def _keys(key: Key) -> list[str]:
    return [_head(key) + ending for ending in ("", ":numbers", ":briefs", ":fulls", ":claim")]


def _listed(key: Key) -> str:
    return f"rescorer:profiles:{key.owner}"


def _removals(owner: str) -> str:
    return f"rescorer:profiles:{owner}:removals"

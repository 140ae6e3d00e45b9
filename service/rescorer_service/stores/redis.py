"""Conversations shared by replicas on many machines.

A conversation is a hash. Each owner has a sorted set that counts its live conversations, by when
they stop counting. No script touches both, because in a cluster they are on different nodes.
"""

import math
import secrets

from rescorer.lm.state import State
from rescorer_service.stores.redis_link import RedisLink
from rescorer_service.stores.store import (
    NOTHING,
    Key,
    Saved,
    Store,
    TooManyConversations,
    decode_state,
    new_version,
)

# A conversation is counted for this much longer than it lives, so most turns leave the set alone.
_SLACK = 0.05

_NOW = """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
"""
_SAVE = f"""{_NOW}
local seen, version, state, ttl, lease = unpack(ARGV)
local held = redis.call('HMGET', KEYS[1], 'version', 'counted')
if (held[1] or '') ~= seen then return 'stale' end
local lapsing = tonumber(held[2] or 0) < now + ttl
local counted = lapsing and now + lease or held[2]
redis.call('HSET', KEYS[1], 'version', version, 'state', state, 'counted', counted)
redis.call('PEXPIRE', KEYS[1], ttl)
return lapsing and 'count' or 'saved'
"""
_COUNT = f"""{_NOW}
local name, lease, most = unpack(ARGV)
if most then
    redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now)
    local full = redis.call('ZCARD', KEYS[1]) >= tonumber(most)
    if full and not redis.call('ZSCORE', KEYS[1], name) then return 0 end
end
redis.call('ZADD', KEYS[1], now + lease, name)
return redis.call('PEXPIRE', KEYS[1], lease)
"""
_TRY_WRITING = "redis.call('HSET', KEYS[1], 'state', ''); redis.call('DEL', KEYS[1])"


class RedisStore(Store):
    def __init__(self, url: str, ttl: float, most: int) -> None:
        super().__init__(ttl, most)
        self._link = RedisLink(url)
        self._ttl_ms = math.ceil(ttl * 1000)
        self._lease_ms = math.ceil(self._ttl_ms * (1 + _SLACK))

    async def load(self, key: Key) -> Saved:
        state, version = await self._link.ask("hmget", _names(key)[0], ["state", "version"])
        return Saved(decode_state(state), version) if version else NOTHING

    async def save(self, key: Key, state: State, version: object) -> bool:
        name, live = _names(key)
        count = "eval", _COUNT, 1, live, name, self._lease_ms
        if version is None and not await self._link.ask(*count, self.most):
            raise TooManyConversations
        values = version or b"", new_version(), state.to_bytes(), self._ttl_ms, self._lease_ms
        outcome = await self._link.ask("eval", _SAVE, 1, name, *values)
        if outcome == b"count" and version is not None:
            await self._link.ask(*count)
        return outcome != b"stale"

    async def delete(self, key: Key) -> None:
        name, live = _names(key)
        await self._link.ask("delete", name)
        await self._link.ask("zrem", live, name)

    async def sweep(self) -> None:
        """Redis expires keys itself. A new name each time reaches every node of a cluster."""
        await self._link.ask("eval", _TRY_WRITING, 1, f"rescorer:trial:{secrets.token_hex(4)}")

    async def close(self) -> None:
        await self._link.close()


def _names(key: Key) -> tuple[str, str]:
    return f"rescorer:{key.owner}:{key.conversation}", f"rescorer:{key.owner}"

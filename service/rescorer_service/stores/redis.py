"""Conversations shared by replicas on many machines."""

import math
import time
from collections.abc import Awaitable, Callable
from typing import Any

from rescorer.errors import InputError, import_extra
from rescorer.lm.state import State
from rescorer_service.stores.store import (
    NOTHING,
    Key,
    Saved,
    Store,
    StoreAway,
    decode_state,
    new_version,
)

_TIMEOUT_SECONDS = 0.5
_REST_SECONDS = 1  # after a failure, so that not every request waits out the time-out

# KEYS: the conversation (a hash), and its owner's live conversations (sorted by expiry).
_SAVE = """
local seen, version, state, ttl, most = ARGV[1], ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
if (redis.call('HGET', KEYS[1], 'version') or '') ~= seen then return 'stale' end
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if seen == '' then
    redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now)
    redis.call('ZREM', KEYS[2], KEYS[1])
    if redis.call('ZCARD', KEYS[2]) >= most then return 'full' end
end
redis.call('HSET', KEYS[1], 'version', version, 'state', state)
redis.call('ZADD', KEYS[2], now + ttl, KEYS[1])
redis.call('PEXPIRE', KEYS[1], ttl)
redis.call('PEXPIRE', KEYS[2], ttl)
return 'saved'
"""
_DELETE = "redis.call('DEL', KEYS[1]); redis.call('ZREM', KEYS[2], KEYS[1])"


class RedisStore(Store):
    def __init__(self, url: str, ttl: float, most: int) -> None:
        super().__init__(ttl, most)
        redis = import_extra("redis", "redis")
        try:
            pool = redis.asyncio.BlockingConnectionPool.from_url(
                url,
                timeout=_TIMEOUT_SECONDS,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                # One more try replaces a connection that a restart of Redis has closed.
                retry=redis.asyncio.retry.Retry(
                    redis.backoff.NoBackoff(), 1, (redis.ConnectionError,)
                ),
            )
        except ValueError:  # its message may quote the password
            raise InputError("--redis-url must look like redis://HOST:6379/0") from None
        self._client = redis.asyncio.Redis.from_pool(pool)
        self._save = self._client.register_script(_SAVE)
        self._delete = self._client.register_script(_DELETE)
        self._failures = (redis.RedisError, OSError)
        self._resting_until = 0.0

    async def load(self, key: Key) -> Saved:
        state, version = await self._ask(self._client.hmget, _names(key)[0], ["state", "version"])
        return Saved(decode_state(state), version) if version else NOTHING

    async def save(self, key: Key, state: State, version: object) -> bool:
        milliseconds = math.ceil(self.ttl * 1000)
        arguments = [version or b"", new_version(), state.to_bytes(), milliseconds, self.most]
        outcome = await self._ask(self._save, _names(key), arguments)
        if outcome == b"full":
            raise self.full()
        return outcome == b"saved"

    async def delete(self, key: Key) -> None:
        await self._ask(self._delete, _names(key))

    async def sweep(self) -> None:
        """Redis expires keys itself; this only finds out whether it is there."""
        await self._ask(self._client.ping)

    async def close(self) -> None:
        await self._client.aclose()

    async def _ask(self, command: Callable[..., Awaitable[Any]], *arguments: object) -> Any:
        if time.monotonic() < self._resting_until:
            raise StoreAway("Redis failed a moment ago")
        try:
            return await command(*arguments)
        except self._failures as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise StoreAway(f"Redis: {type(error).__name__}") from None


def _names(key: Key) -> list[str]:
    return [f"rescorer:{key.owner}:{key.conversation}", f"rescorer:{key.owner}"]

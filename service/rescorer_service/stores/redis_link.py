"""Talking to Redis, whether it is one server or a cluster."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from rescorer.errors import InputError, import_extra
from rescorer_service.stores.store import StoreAway

_CONNECTIONS = 50
_REST_SECONDS = 1  # after Redis did not answer, so that not every request waits out the time-out


class RedisLink:
    """`await link.ask("hget", key, field)` calls that method of the client, or raises StoreAway.

    In a cluster, the keys of one command or script must share a `{tag}`.
    """

    def __init__(self, url: str, timeout: float = 0.5) -> None:
        self._redis = import_extra("redis", "redis")
        self._url = url
        self._timeout = timeout
        self._client = self._connect(self._redis.asyncio.Redis)
        self._free = asyncio.Semaphore(_CONNECTIONS)
        self._resting_until = 0.0

    async def ask(self, method: str, *arguments: Any, **options: Any) -> Any:
        errors = self._redis.exceptions
        async with self._free:
            if time.monotonic() < self._resting_until:
                raise StoreAway("Redis failed a moment ago")
            try:
                try:
                    return await getattr(self._client, method)(*arguments, **options)
                except errors.MovedError:  # so this is one node of a cluster
                    await self._join_cluster()
                    return await getattr(self._client, method)(*arguments, **options)
            except errors.ResponseError as error:  # it is there, and may do other things
                raise StoreAway(f"Redis refused: {_reason(error)}") from error
            except (errors.RedisError, errors.RedisClusterException, OSError) as error:
                self._resting_until = time.monotonic() + _REST_SECONDS
                raise StoreAway(f"Redis: {type(error).__name__}") from error

    async def ask_each(self, command: str) -> list[Any]:
        """The answer of the server, or of every node once it has turned out to be a cluster."""
        if not isinstance(self._client, self._redis.asyncio.RedisCluster):
            return [await self.ask("execute_command", command)]
        nodes = self._client.get_nodes()
        return [await self.ask("execute_command", command, target_nodes=one) for one in nodes]

    async def close(self) -> None:
        await self._client.aclose()

    def _connect(self, kind: Any) -> Any:
        redis = self._redis
        return kind.from_url(
            self._url,
            socket_timeout=self._timeout,
            socket_connect_timeout=self._timeout,
            # One more try replaces a connection that a restart of Redis has closed.
            retry=redis.asyncio.retry.Retry(redis.backoff.NoBackoff(), 1, (redis.ConnectionError,)),
        )

    async def _join_cluster(self) -> None:
        node, cluster = self._client, self._redis.asyncio.RedisCluster
        if not isinstance(node, cluster):
            self._client = self._connect(cluster)
            await node.connection_pool.disconnect(inuse_connections=False)


def check_url(url: str, flag: str) -> None:
    """Refuse a URL that cannot work. One whose server is only absent for now passes."""
    redis = import_extra("redis", "redis")

    async def greet() -> None:
        client = redis.asyncio.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)
        async with client:
            await client.ping()

    # The libraries' own messages may quote the password.
    malformed = InputError(f"{flag} must look like redis://[USER:PASSWORD@]HOST:6379/0")
    try:
        place = urlsplit(url)
        if place.scheme != "unix" and not (place.hostname and re.fullmatch(r"/?\d*", place.path)):
            raise malformed
        with suppress(redis.TimeoutError, OSError):
            asyncio.run(greet())
    except (ValueError, TypeError, AttributeError):
        raise malformed from None
    except redis.AuthenticationError:
        raise InputError(f"{flag}: Redis refused the user name or password") from None
    except redis.ConnectionError:
        pass
    except redis.ResponseError as error:
        raise InputError(f"{flag}: Redis refused: {_reason(error)}") from None
    except redis.RedisError as error:
        raise InputError(f"{flag} does not work: {type(error).__name__}") from None


def _reason(error: Exception) -> str:
    """Redis's words, up to where they might quote the command."""
    return str(error).partition(", with args")[0][:200]

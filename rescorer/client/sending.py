"""The two clients. They differ only in how they wait."""

import asyncio
import os
import ssl
import time
from typing import Any, Generic, Self, TypeVar

import httpx

from rescorer.client.calls import Attempts, Call, Reply
from rescorer.client.routes import Routes
from rescorer.errors import InputError

DEFAULT_URL = "http://127.0.0.1:8000"

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Connected(Routes, Generic[Http]):
    _http_class: type[Http]

    def __init__(
        self,
        url: str = DEFAULT_URL,
        api_key: str | None = None,
        *,
        timeout: float = 30.0,
        retries: int = 3,
        **httpx_options: Any,
    ) -> None:
        """`timeout` is in seconds, for a call and its retries together.

        `api_key` defaults to RESCORER_API_KEY. By default no redirect is followed and no proxy is
        used, so that the key and the speech go to `url` alone.
        """
        self.url, self.timeout, self.retries = _checked(url), timeout, retries
        defaults: dict[str, Any] = {"trust_env": False, "verify": ssl.create_default_context()}
        self._http: Http = self._http_class(base_url=url, **defaults | httpx_options)
        if key := (os.environ.get("RESCORER_API_KEY", "") if api_key is None else api_key).strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError("the API key holds characters that cannot be sent")
            self._http.headers["Authorization"] = f"Bearer {key}"

    def _attempts(self, call: Call[Reply]) -> Attempts[Reply]:
        return Attempts(call, self.url, self.timeout, self.retries)


class Client(_Connected[httpx.Client]):
    """Keeps its connections open between calls, and may be shared between threads."""

    _http_class = httpx.Client

    def send(self, call: Call[Reply]) -> Reply:
        attempts = self._attempts(call)
        while True:
            try:
                pause = attempts.note(self._http.request(**attempts.request()))
            except httpx.RequestError as error:
                pause = attempts.note(error)
            if pause is None:
                return attempts.reply()
            time.sleep(pause)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Connected[httpx.AsyncClient]):
    """`Client`, with every method awaited."""

    _http_class = httpx.AsyncClient

    async def send(self, call: Call[Reply]) -> Reply:
        attempts = self._attempts(call)
        while True:
            try:
                pause = attempts.note(await self._http.request(**attempts.request()))
            except httpx.RequestError as error:
                pause = attempts.note(error)
            if pause is None:
                return attempts.reply()
            await asyncio.sleep(pause)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _checked(url: str) -> str:
    try:
        parts = httpx.URL(url)
        valid = parts.scheme in ("http", "https") and parts.host and 0 < (parts.port or 80) < 65536
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid or set(url) & set("@?# "):
        raise InputError(f"the service's address must look like {DEFAULT_URL}")
    return url

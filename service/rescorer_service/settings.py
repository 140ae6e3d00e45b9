"""What can be set. Each field is a flag of `rescorer serve` and a `RESCORER_*` variable."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rescorer.cli.numbers import positive_integer


def _setting(default: Any, parse: Callable[[str], Any], metavar: str | None, help: str) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _keys(text: str) -> tuple[str, ...]:
    keys = tuple(key.strip() for key in text.split(","))
    if not all(key and key.isascii() and key.isprintable() for key in keys):
        raise argparse.ArgumentTypeError("each key must be one or more printable ASCII characters")
    return keys


def _switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() in ("1", "true", "yes", "on")


@dataclass(frozen=True)
class Settings:
    model: str | None = _setting(
        None, str, "M", "a model directory or LM file, reloaded when it changes (default: built in)"
    )
    first_pass_lm: str | None = _setting(
        None, str, "FILE", "the decoder's own LM, to subtract from its scores"
    )
    symbols: str | None = _setting(None, str, "FILE", "Kaldi's words.txt, for lattices without one")
    host: str = _setting("127.0.0.1", str, "H", "the address to listen on")
    port: int = _setting(8000, _port, "P", "the port; 0 takes a free one")
    workers: int = _setting(1, positive_integer, "N", "processes, sharing one copy of the model")
    api_keys: tuple[str, ...] = _setting(
        (), _keys, "KEY,KEY", "the keys that may call; prefer the variable, as `ps` shows flags"
    )
    allow_anonymous: bool = _setting(False, _switch, None, "listen beyond loopback with no key")
    redis_url: str | None = _setting(None, str, "URL", "keep conversations in Redis, for replicas")
    conversation_ttl: int = _setting(
        1800, positive_integer, "SECONDS", "how long an idle conversation is kept"
    )
    max_conversations: int = _setting(10_000, positive_integer, "N", "live conversations per key")
    max_body_mb: int = _setting(100, positive_integer, "MB", "the largest request body")
    max_batch: int = _setting(1_000, positive_integer, "N", "records in a batch")
    max_queue: int = _setting(64, positive_integer, "N", "long requests that a worker will queue")
    quiet: bool = _setting(False, _switch, None, "log no line for each request")

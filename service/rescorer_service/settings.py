"""What can be set. Each field is a flag of `rescorer serve` and a `RESCORER_*` variable."""

from dataclasses import dataclass, field
from typing import Any


def _setting(default: Any, metavar: str | None, help: str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": help})


@dataclass(frozen=True)
class Settings:
    model: str | None = _setting(
        None, "M", "a model directory or LM file, reloaded when it changes (default: built in)"
    )
    first_pass_lm: str | None = _setting(
        None, "FILE", "the decoder's own LM, to subtract from its scores"
    )
    phrases: tuple[str, ...] = _setting(
        (), "FILE", "a glossary for every record: a phrase to a line, or a table; may be repeated"
    )
    document: tuple[str, ...] = _setting(
        (), "FILE", "a plain text to find terms in, for every record; may be repeated"
    )
    symbols: str | None = _setting(None, "FILE", "Kaldi's words.txt, for lattices without one")
    host: str = _setting("127.0.0.1", "H", "the address to listen on")
    port: int = _setting(8000, "P", "the port; 0 takes a free one")
    workers: int = _setting(1, "N", "processes, sharing one copy of the model")
    api_keys: tuple[str, ...] = _setting(
        (), "KEY,KEY", "the keys that may call; prefer the variable, as `ps` shows flags"
    )
    allow_anonymous: bool = _setting(False, None, "listen beyond loopback with no key")
    redis_url: str | None = _setting(None, "URL", "keep conversations in Redis, for replicas")
    conversation_ttl: int = _setting(1800, "SECONDS", "how long an idle conversation is kept")
    max_conversations: int = _setting(10_000, "N", "live conversations per key")
    data: str | None = _setting(
        None, "DIR", "where profiles are kept (default: the user's data folder)"
    )
    profiles_redis_url: str | None = _setting(
        None, "URL", "keep profiles in this Redis (default: that of --redis-url, else --data)"
    )
    max_profiles: int = _setting(100_000, "N", "profiles per key")
    max_body_mb: int = _setting(100, "MB", "the largest request body")
    max_batch: int = _setting(1_000, "N", "records in a batch")
    max_queue: int = _setting(64, "N", "long requests that a worker will queue")
    quiet: bool = _setting(False, None, "log no line for each request")

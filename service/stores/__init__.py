"""Where conversations' states are kept: in the process, in SQLite for workers, or in Redis."""

from pathlib import Path

from service.settings import Settings
from service.stores.memory import MemoryStore
from service.stores.redis import RedisStore
from service.stores.sqlite import SqliteStore
from service.stores.store import Store


def open_store(settings: Settings, database: Path | None) -> Store:
    if settings.redis_url:
        return RedisStore(settings.redis_url, settings.conversation_ttl, settings.max_conversations)
    if database:
        return SqliteStore(database, settings.conversation_ttl, settings.max_conversations)
    return MemoryStore(settings.conversation_ttl, settings.max_conversations)

"""Where conversations' states are kept: in the process, in SQLite for workers, or in Redis."""

from pathlib import Path

from rescorer_service.settings import Settings
from rescorer_service.stores.memory import MemoryStore
from rescorer_service.stores.redis import RedisStore
from rescorer_service.stores.sqlite import SqliteStore
from rescorer_service.stores.store import Store


def open_store(settings: Settings, database: Path | None) -> Store:
    if settings.redis_url:
        return RedisStore(settings.redis_url, settings.conversation_ttl, settings.max_conversations)
    if database:
        return SqliteStore(database, settings.conversation_ttl, settings.max_conversations)
    return MemoryStore(settings.conversation_ttl, settings.max_conversations)

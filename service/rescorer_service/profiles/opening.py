"""Which store keeps the profiles."""

from pathlib import Path

from platformdirs import user_data_path

from rescorer_service.profiles.redis import RedisProfiles
from rescorer_service.profiles.sqlite import SqliteProfiles
from rescorer_service.profiles.store import ProfileStore
from rescorer_service.settings import Settings


def open_profile_store(settings: Settings) -> ProfileStore:
    if url := settings.profiles_redis_url or settings.redis_url:
        return RedisProfiles(url, settings.max_profiles)
    folder = Path(settings.data).expanduser() if settings.data else user_data_path("rescorer")
    return SqliteProfiles(folder, settings.max_profiles)

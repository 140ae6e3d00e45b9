"""Profiles of one machine, in a file that its workers share. The first write creates it."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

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
from rescorer_service.stores.store import StoreAway

Output = TypeVar("Output")

FILE_NAME = "profiles.db"
_BUSY_SECONDS = 20
_TABLES = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS owners (
    owner TEXT PRIMARY KEY, profiles INTEGER DEFAULT 0, removals INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS profiles (
    id INTEGER PRIMARY KEY, owner TEXT, name TEXT, epoch TEXT, number INTEGER DEFAULT 0,
    items INTEGER DEFAULT 0, size INTEGER DEFAULT 0, holder TEXT, held_until REAL DEFAULT 0,
    UNIQUE (owner, name)
);
CREATE TABLE IF NOT EXISTS items (
    profile INTEGER, name TEXT, number INTEGER, brief BLOB, full BLOB, UNIQUE (profile, name)
);
CREATE INDEX IF NOT EXISTS in_order ON items (profile, number);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_PROFILE = "SELECT epoch, number, id, items, size FROM profiles WHERE owner = ? AND name = ?"
_ITEMS = """
SELECT number, name, brief, iif(?, full, x'') FROM items
WHERE profile = ? AND number > ? ORDER BY number LIMIT ?
"""
_COUNT = """
INSERT INTO owners (owner, profiles) VALUES (?, 1)
ON CONFLICT DO UPDATE SET profiles = profiles + 1 RETURNING profiles
"""
_TAKE_OUT = (
    "DELETE FROM items WHERE profile = ? AND name = ? RETURNING length(brief) + length(full)"
)
_UPDATE = "UPDATE profiles SET epoch = ?, number = ?, items = ?, size = ? WHERE id = ?"
_CLAIM = """
UPDATE profiles SET holder = ?3, held_until = ?4 + ?5
WHERE owner = ?1 AND name = ?2 AND (holder = ?3 OR held_until <= ?4)
"""


class SqliteProfiles(ProfileStore):
    """Writes wait for the disk in a thread. Reads never wait for writes, and are short enough to
    run on the event loop."""

    def __init__(self, folder: Path, most: int) -> None:
        super().__init__(most)
        self._path = folder / FILE_NAME
        self._thread = ThreadPoolExecutor(1)
        self._reader: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None

    async def version(self, key: Key) -> Version | None:
        rows = self._select(_PROFILE, key)
        return Version(*rows[0][:2]) if rows else None

    async def read(self, key: Key, after: int, full: bool) -> Page | None:
        await asyncio.sleep(0)  # lets other requests in between the pages
        with _failures():
            if (database := self._reading()) is None:
                return None
            with database:
                database.execute("BEGIN")
                if (row := database.execute(_PROFILE, key).fetchone()) is None:
                    return None
                items, size = [], 0
                with closing(database.execute(_ITEMS, (full, row[2], after, PAGE_ITEMS))) as found:
                    for number, *fields in found:
                        items.append((number, item := Item(*fields)))
                        size += len(item.brief) + len(item.full)
                        if size >= PAGE_BYTES:
                            break
        return Page(Version(*row[:2]), items)

    async def write(self, key: Key, items: Sequence[Item], epoch: str | None = None) -> None:
        await self._change(self._write, key, items, epoch)

    async def remove(self, key: Key, name: str | None) -> None:
        if await self.version(key):
            await self._change(self._remove, key, name)
        if self._reader:  # also when asked again, after this step has failed
            await self._change(self._empty_log)

    async def removals(self, owner: str) -> int:
        rows = self._select("SELECT removals FROM owners WHERE owner = ?", (owner,))
        return rows[0][0] if rows else 0

    async def claim(self, key: Key, holder: str, seconds: float) -> bool:
        values = (*key, holder, time.time(), seconds)
        return await self._change(lambda database: database.execute(_CLAIM, values).rowcount == 1)

    async def tidy(self) -> bool:
        return bool(self._select("SELECT 1 FROM profiles LIMIT 1", ()))

    async def close(self) -> None:
        self._thread.shutdown()
        for database in filter(None, (self._reader, self._writer)):
            database.close()

    def _select(self, statement: str, values: Sequence[object]) -> list[Any]:
        try:
            database = self._reader or self._reading()
            return database.execute(statement, values).fetchall() if database else []
        except (sqlite3.Error, OSError) as error:
            raise _failure(error) from None

    def _reading(self) -> sqlite3.Connection | None:
        if self._reader is None and self._path.is_file():
            database = sqlite3.connect(self._path, timeout=1, isolation_level=None)
            if _format_of(database):
                self._reader = database
            else:  # another worker is creating it
                database.close()
        return self._reader

    async def _change(self, change: Callable[..., Output], *arguments: Any) -> Output:
        def run() -> Output:
            with _failures():
                self._writer = self._writer or self._open_to_write()
                with self._writer:  # commits what `change` began, or rolls it back
                    return change(self._writer, *arguments)

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    def _open_to_write(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._path.exists():  # closing the file would release this process's locks on it
            self._path.touch(mode=0o600)  # SQLite gives its other files the same mode
        database = sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")
        if not _format_of(database):
            database.executescript(_TABLES)
        return database

    def _write(
        self, database: sqlite3.Connection, key: Key, items: Sequence[Item], only_in: str | None
    ) -> None:
        database.execute("BEGIN IMMEDIATE")
        row = database.execute(_PROFILE, key).fetchone()
        if only_in and (row is None or row[0] != only_in):
            return
        if row is None:
            self.check_count(database.execute(_COUNT, (key.owner,)).fetchall()[0][0])
            made = "INSERT INTO profiles (owner, name, epoch) VALUES (?, ?, ?)"
            database.execute(made, (*key, new_epoch()))
            row = database.execute(_PROFILE, key).fetchone()
        epoch, number, profile, count, size = row
        for name, brief, full in items:
            replaced = database.execute(_TAKE_OUT, (profile, name)).fetchall()
            number, count = number + 1, count + 1 - len(replaced)
            size += len(brief) + len(full) - sum(length for (length,) in replaced)
            values = profile, name, number, brief, full
            database.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?)", values)
        if not only_in:
            check_growth(count, size, *row[3:])
        database.execute(_UPDATE, (epoch, number, count, size, profile))

    def _remove(self, database: sqlite3.Connection, key: Key, name: str | None) -> None:
        database.execute("BEGIN IMMEDIATE")
        if (row := database.execute(_PROFILE, key).fetchone()) is None:
            return
        _, number, profile, count, size = row
        if name is None:
            database.execute("DELETE FROM items WHERE profile = ?", (profile,))
            database.execute("DELETE FROM profiles WHERE id = ?", (profile,))
        elif taken := database.execute(_TAKE_OUT, (profile, name)).fetchall():
            database.execute(_UPDATE, (new_epoch(), number, count - 1, size - taken[0][0], profile))
        database.execute(
            "UPDATE owners SET removals = removals + 1, profiles = profiles - ? WHERE owner = ?",
            (name is None, key.owner),
        )

    def _empty_log(self, database: sqlite3.Connection) -> None:
        """The write-ahead log still holds what was erased."""
        if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise StoreAway("another program is reading the file")


def _format_of(database: sqlite3.Connection) -> int:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    check_format(found)
    return found


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise _failure(error) from None


def _failure(error: Exception) -> StoreAway:
    if isinstance(error, OSError):
        return StoreAway(f"the data folder cannot be used: {error.strerror}; see --data")
    is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return (StoreFull if is_full else StoreAway)(str(error))

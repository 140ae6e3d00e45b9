"""Conversations shared by the workers of one machine."""

import sqlite3
import time
from pathlib import Path

from rescorer.lm.state import HEARD, REMEMBERED_WORDS, State
from rescorer_service.stores.store import (
    NOTHING,
    Key,
    Saved,
    Store,
    StoreAway,
    TooManyConversations,
    decode_state,
    new_version,
)

# The file lasts only as long as the service, so nothing waits for the disk. That makes each
# statement quick enough to run on the event loop.
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS conversations (
    owner TEXT, name TEXT, version BLOB, expires REAL, state BLOB, PRIMARY KEY (owner, name)
);
CREATE INDEX IF NOT EXISTS by_expiry ON conversations (expires);
"""
_LOAD = "SELECT state, version FROM conversations WHERE owner = ? AND name = ? AND expires > ?"
_REPLACE = """
UPDATE conversations SET version = ?3, expires = ?4, state = ?5
WHERE owner = ?1 AND name = ?2 AND version = ?6
"""
_ADD = """
INSERT OR IGNORE INTO conversations SELECT ?1, ?2, ?3, ?4, ?5
WHERE (SELECT count(*) FROM conversations WHERE owner = ?1) < ?6
"""
_DELETE = "DELETE FROM conversations WHERE owner = ? AND name = ?"
_SWEEP = "DELETE FROM conversations WHERE expires <= ?"
# As large as a long conversation, and already expired.
_TRY_WRITING = "INSERT OR REPLACE INTO conversations VALUES ('', '', NULL, 0, zeroblob(?))"


class SqliteStore(Store):
    def __init__(self, path: Path, ttl: float, most: int) -> None:
        super().__init__(ttl, most)
        self._database = sqlite3.connect(path, timeout=2, isolation_level=None)
        self._database.executescript(_SETUP)

    async def load(self, key: Key) -> Saved:
        rows = self._execute(_LOAD, *key, time.time()).fetchall()
        return Saved(decode_state(rows[0][0]), rows[0][1]) if rows else NOTHING

    async def save(self, key: Key, state: State, version: object) -> bool:
        row = (*key, new_version(), time.time() + self.ttl, state.to_bytes())
        if version is not None:
            return self._execute(_REPLACE, *row, version).rowcount == 1
        self._execute(_SWEEP, time.time())
        if self._execute(_ADD, *row, self.most).rowcount == 1:
            return True
        if not self._execute(_LOAD, *key, 0).fetchall():  # so no other worker began it first
            raise TooManyConversations
        return False

    async def delete(self, key: Key) -> None:
        self._execute(_DELETE, *key)

    async def sweep(self) -> None:
        self._execute(_SWEEP, time.time())
        self._execute(_TRY_WRITING, REMEMBERED_WORDS * HEARD.itemsize)

    async def close(self) -> None:
        self._database.close()

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.DatabaseError as error:  # locked, damaged, or the disk is full
            raise StoreAway(str(error)) from None

"""A mapping that stays small in memory, for the states of a file's many conversations."""

import json
import pickle
import sqlite3
from collections import OrderedDict
from collections.abc import Iterator, MutableMapping
from typing import Any

from rescorer.records import Name


class SpillingStates(MutableMapping[Name, Any]):
    """The latest values are kept as they are, and the rest in a temporary file of this process's.

    Nothing can be dropped, because a file never says that a conversation has ended.
    """

    def __init__(self, in_memory: int = 500) -> None:
        self._in_memory = in_memory
        self._latest: OrderedDict[Name, Any] = OrderedDict()
        self._file = sqlite3.connect("", check_same_thread=False)  # unnamed, and gone on closing
        self._file.execute("CREATE TABLE states (name TEXT PRIMARY KEY, state BLOB)")

    def __getitem__(self, name: Name) -> Any:
        if name in self._latest:
            return self._latest[name]
        found = self._file.execute("SELECT state FROM states WHERE name = ?", _key(name)).fetchone()
        if found is None:
            raise KeyError(name)
        return pickle.loads(found[0])

    def __setitem__(self, name: Name, state: Any) -> None:
        if name not in self._latest:
            self._file.execute("DELETE FROM states WHERE name = ?", _key(name))
        self._latest[name] = state
        self._latest.move_to_end(name)
        if len(self._latest) > self._in_memory:
            oldest, its_state = self._latest.popitem(last=False)
            row = (*_key(oldest), pickle.dumps(its_state))
            self._file.execute("INSERT INTO states VALUES (?, ?)", row)

    def __delitem__(self, name: Name) -> None:
        self[name] = self[name]  # which brings it into memory
        del self._latest[name]

    def __iter__(self) -> Iterator[Name]:
        spilled = self._file.execute("SELECT name FROM states").fetchall()
        return iter([*(json.loads(name) for (name,) in spilled), *self._latest])

    def __len__(self) -> int:
        return len(self._latest) + self._file.execute("SELECT count(*) FROM states").fetchone()[0]

    def close(self) -> None:
        self._file.close()


def _key(name: Name) -> tuple[str]:
    return (json.dumps(name),)

"""Open addressing for kernels: a flat table from int64 keys to small integers."""

import numpy as np

from rescorer.kernels.compiled import inner, kernel

ABSENT = -1
FACTOR = 0x2545F4914F6CDD1D  # odd, for hashing a run of keys as a polynomial


@kernel
def new_table(capacity: int) -> np.ndarray:
    """Rows of (key, value), with room for `capacity` keys. Keys must be well mixed."""
    table = np.empty((2 * capacity + 1, 2), np.int64)
    clear(table)
    return table


@inner
def clear(table: np.ndarray) -> None:
    for slot in range(len(table)):
        table[slot, 0] = table[slot, 1] = ABSENT


@inner
def home_slot(key: int, slots: int) -> int:
    return ((key & 0xFFFFFFFF) * slots) >> 32


@inner
def find_slot(table: np.ndarray, key: int) -> int:
    """The row that holds `key`, or else the free row where it belongs."""
    slot = home_slot(key, len(table))
    while table[slot, 0] != key and table[slot, 1] != ABSENT:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@inner
def get(table: np.ndarray, key: int) -> int:
    return table[find_slot(table, key), 1]


@inner
def set_default(table: np.ndarray, key: int, value: int) -> int:
    """As `dict.setdefault`."""
    slot = find_slot(table, key)
    if table[slot, 1] == ABSENT:
        table[slot, 0], table[slot, 1] = key, value
    return table[slot, 1]


@kernel
def doubled(table: np.ndarray) -> np.ndarray:
    """The same pairs, with room for as many keys again."""
    larger = new_table(len(table))
    for slot in range(len(table)):
        if table[slot, 1] != ABSENT:
            set_default(larger, table[slot, 0], table[slot, 1])
    return larger


@kernel
def index_keys(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A table of these pairs. Of a key given twice, the first value counts."""
    table = new_table(len(keys))
    for index in range(min(len(keys), len(values))):
        set_default(table, keys[index], values[index])
    return table

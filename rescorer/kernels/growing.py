"""Arrays whose final length a kernel cannot know."""

import numpy as np

from rescorer.kernels.compiled import kernel


@kernel
def with_room(rows: np.ndarray, used: int, needed: int) -> np.ndarray:
    """`rows` if there are as many as `needed`; else a longer array that begins with the `used`."""
    if needed <= len(rows):
        return rows
    larger = np.empty(needed + needed // 2, rows.dtype)
    for index in range(used):
        larger[index] = rows[index]
    return larger

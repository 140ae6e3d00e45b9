"""A first run compiles its kernels. A second process takes some of that work onto another core.

It starts before the engine is imported, so this module imports little.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, Popen

from rescorer.kernels.cache import is_cached

# For each command, a kernel that is among the last to be compiled.
LAST_KERNELS = {
    "rescore": "rescorer.engine.scoring._lm_columns",
    "serve": "rescorer.search.expansion._expand",
}
_SECOND = [sys.executable, "-P", "-m", "rescorer.engine.second_process"]


@contextmanager
def compiling_beside(command: str) -> Iterator[None]:
    if (os.cpu_count() or 1) < 2 or is_cached(LAST_KERNELS[command]):
        yield
        return
    with Popen([*_SECOND, command], stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) as second:
        try:
            yield
        finally:
            second.terminate()

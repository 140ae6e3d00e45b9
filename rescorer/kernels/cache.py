"""Compiled kernels on disk.

Numba's own cache dates a kernel by its file alone, so it misses an edit to a callee or to an
imported constant. It also needs a folder that it can write to, and it imports the whole compiler
to load a kernel. This one has a file for each signature, so processes may fill it side by side.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import config
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parents[1]


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        name, stamp = self._name(signature, target_context.codegen()), self._stamp()
        for folder in folders():
            with (
                suppress(OSError, EOFError, pickle.UnpicklingError),
                (folder / name).open("rb") as file,
            ):
                if file.read(len(stamp)) == stamp:
                    rtsys.initialize(target_context)
                    return CompileResult._rebuild(target_context, *pickle.load(file))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """In the first folder that takes it, if any does."""
        if compiled.library.has_dynamic_globals:
            return
        name = self._name(signature, compiled.codegen)
        data = self._stamp() + dumps(compiled._reduce())
        for folder in folders():
            partial = folder / f".{uuid.uuid4().hex}.partial"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(data)
                partial.replace(folder / name)
                return
            except OSError:
                with suppress(OSError):
                    partial.unlink()

    def _name(self, signature: Any, codegen: Any) -> str:
        checked = config.BOUNDSCHECK  # type: ignore[attr-defined]
        kind = repr((signature, codegen.magic_tuple(), sys.version_info[:2], checked))
        digest = hashlib.sha256(kind.encode()).hexdigest()[:20]
        return f"{self._function.__module__}.{self._function.__name__}.{digest}.kernel"

    def _stamp(self) -> bytes:
        return _source_stamp(self._function.__module__.partition(".")[0])


def is_cached(name: str) -> bool:
    """Whether the kernel of ours with this full name has been compiled from today's source."""
    stamp = _source_stamp("rescorer")
    for folder in folders():
        with suppress(OSError):
            if any(file.read_bytes().startswith(stamp) for file in folder.glob(f"{name}.*.kernel")):
                return True
    return False


@cache
def folders() -> list[Path]:
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(given) / "rescorer"]
    return [_PACKAGE / "__pycache__" / "kernels", user_cache_path("rescorer") / "kernels"]


@cache
def _source_stamp(package: str) -> bytes:
    """A checksum of our source, of the package that holds the kernel, and of what compiles it."""
    module = sys.modules[package]
    own = [file for home in getattr(module, "__path__", ()) for file in Path(home).rglob("*.py")]
    own = own or [Path(module.__file__ or "")]
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__}".encode())
    for file in sorted({*own} if package == "rescorer" else {*own, *_PACKAGE.rglob("*.py")}):
        digest.update(file.read_bytes())
    return digest.digest()

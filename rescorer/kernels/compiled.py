"""How this package compiles its inner loops. Numba is configured here and nowhere else."""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, overload

from rescorer.io.progress import tell_of_wait
from rescorer.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba tests a signed index for being negative, so the hottest loops count in unsigned numbers.
ONE = np.uint64(1)


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL. Indexes are not checked."""
    return _compile(function)


def inner(function: Function) -> Function:
    """A kernel that allocates no array. It skips reference counting, so calling it is free."""
    alone = cache(lambda: _compile(function, _nrt=False))

    @wraps(function)
    def from_python(*arguments: Any) -> Any:
        return alone()(*arguments)

    # This way Numba compiles no entry for Python, nor a copy for each constant argument.
    options: Any = _OPTIONS | {"_nrt": False, "forceinline": True}
    overload(from_python, jit_options=options, strict=False)(lambda *_: function)
    return cast(Function, from_python)


def arithmetic(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. It must meet no NaN or inf."""
    return _compile(function, fastmath=True)


class _Notice(event.Listener):
    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("rescorer"):
            self.given = True
            tell_of_wait("Compiling. Each feature does so once on a machine, in up to a minute.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def _compile(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(**_OPTIONS, **options)(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def bound(function: Function, *fixed: Any, like: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel with its first arguments fixed, for calls so short that Numba's look at the
    argument types would dominate. The other arguments must have the types of those in `like`."""
    compile_for = getattr(function, "compile", None)  # there is none with NUMBA_DISABLE_JIT
    types = tuple(map(numba.typeof, (*fixed, *like)))
    return partial(compile_for(types) if compile_for else function, *fixed)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        row = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [row.type, *[cgutils.int32_t] * 3])
        call = builder.module.declare_intrinsic("llvm.prefetch", [row.type], kind)
        builder.call(call, [row, *map(cgutils.int32_t, (0, 3, 1))])  # to read, to keep, as data

    return numba.void(array, numba.int64), generate


# In a kernel, `prefetch(array, index)` starts to bring that element from memory, and does not wait.
prefetch: Any = intrinsic(_prefetch)


@arithmetic
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """For kernels: unlike `np.dot`, it takes mixed types and needs no BLAS."""
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@inner
def total_of(values: np.ndarray) -> float:
    """For kernels: loading one that calls `sum` or `any` imports SciPy, which slows each start."""
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total

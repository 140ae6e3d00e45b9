"""How this package compiles its inner loops. Numba is configured here and nowhere else."""

import gc
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import unliteral
from numba.extending import intrinsic

from rescorer.io.progress import tell_of_wait
from rescorer.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,  # or a kernel would take it from its first caller
    "no_cfunc_wrapper": True,
}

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

    # Kernels call a copy of their own, which needs no entry for Python.
    copy = _dispatcher(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)
    vars(from_python).update(copy=copy, _numba_type_=numba.typeof(copy))
    return cast(Function, from_python)


def arithmetic(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. It must meet no NaN or inf."""
    return _compile(function, fastmath=True)


class _Compiling(event.Listener):
    """Tells of the wait, and rests the garbage collector, which would take a tenth of it."""

    told = False
    outermost: object = None  # Numba compiles one function at a time, with its callees inside it

    def on_start(self, started: event.Event) -> None:
        if not started.data["dispatcher"].__module__.startswith("rescorer"):
            return
        if not self.told:
            self.told = True
            tell_of_wait("Compiling. Each feature does so once on a machine, in under a minute.")
        if gc.isenabled():
            self.outermost = started.data
            gc.disable()

    def on_end(self, ended: event.Event) -> None:
        if ended.data is self.outermost:
            self.outermost = None
            gc.enable()


event.register("numba:compile", _Compiling())


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left out, as the pass over the module follows. Callees need it, to be vectorised."""
        module.data_layout = self._codegen._data_layout


class _Compiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: None, *others: Any) -> None:
        library = _Library(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *others)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = _dispatcher(function, pipeline_class=_Compiler, **options)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher: Any = numba.njit(**_OPTIONS | options)(function)
    # Called from a kernel, it would be compiled again for each constant that it is given.
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: typed([*map(unliteral, given)], named)
    return dispatcher


def bound(function: Function, *fixed: Any, like: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel with its first arguments fixed, for calls so short that Numba's look at the
    argument types would dominate. The other arguments must have the types of those in `like`."""
    types = tuple(map(numba.typeof, (*fixed, *like)))
    return partial(cast(Any, function).compile(types), *fixed)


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

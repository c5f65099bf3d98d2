"""Kernels: functions written once, interpreted for small jobs and compiled by numba for the rest.

Compiling takes seconds, and even loading numba's cache takes longer than a small job does. So a process starts by
interpreting its kernels, and switches for good when one call is large or the small ones have added up.
Until then, a kernel that is already in the cache is loaded as soon as that is quicker.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from pathlib import Path
from time import perf_counter
from types import FunctionType
from typing import Any, overload

import numpy as np

_SECONDS_TO_COMPILE = 2.0
_SECONDS_TO_LOAD = 0.1
_SECONDS_PER_STEP = 1e-6


class _Process:
    interpreting = True
    seconds_interpreted = 0.0


def compile_always(always: bool = True) -> None:
    """Run compiled code from now on, however small the job.

    This happens by itself once a process has done enough work to repay it. Call it before timing small jobs.
    ``always=False`` returns to the state of a new process.
    """
    _Process.interpreting = not always
    _Process.seconds_interpreted = 0.0


class Native:
    """Something that a kernel may call. Subclasses give the form that numba understands."""

    @cached_property
    def compiled(self) -> Any:
        raise NotImplementedError


class Kernel(Native):
    """A function in numba's subset of Python. Make one with `kernel`."""

    def __init__(self, function: Callable[..., Any], steps: Callable[..., float] | None, options: dict) -> None:
        self.function: Any = function
        self.steps = steps
        self.options = options
        update_wrapper(self, function)

    def __call__(self, *args: Any) -> Any:
        if _Process.interpreting:
            steps = self.steps(*args) if self.steps else 5 * sum(a.size for a in args if isinstance(a, np.ndarray))
            seconds = _Process.seconds_interpreted + steps * _SECONDS_PER_STEP
            if seconds < _SECONDS_TO_LOAD or (seconds < _SECONDS_TO_COMPILE and not self._is_cached):
                start = perf_counter()
                with np.errstate(all="ignore"):
                    result = self.interpreted(*args)
                _Process.seconds_interpreted += perf_counter() - start
                return result
            _Process.interpreting = seconds < _SECONDS_TO_COMPILE
        return self.compiled(*args)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @cached_property
    def interpreted(self) -> Any:
        return self._linked({name: k.interpreted for name, k in self._callees.items() if isinstance(k, Kernel)})

    @cached_property
    def compiled(self) -> Any:
        import numba

        function = self._linked({name: callee.compiled for name, callee in self._callees.items()})
        # numba's cache notices edits to this kernel's file only, so the name carries those of its callees.
        function.__qualname__ += f"_{self._fingerprint:x}"
        # numba does not promise to keep `_nrt`, and kernels are right without it.
        options = {name: value for name, value in self.options.items() if name != "_nrt" or _can_borrow()}
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # raised when no folder is writable; each process then compiles for itself
            dispatcher.enable_caching()
        return dispatcher

    @cached_property
    def _is_cached(self) -> bool:
        file = Path(self.function.__code__.co_filename)
        name = f"{file.stem}.{self.function.__qualname__}_{self._fingerprint:x}-*.nbi"
        return any(file.with_name("__pycache__").glob(name))

    @cached_property
    def _callees(self) -> dict[str, Native]:
        scope = self.function.__globals__
        return {name: scope[name] for name in self.function.__code__.co_names if isinstance(scope.get(name), Native)}

    @cached_property
    def _fingerprint(self) -> int:
        code = self.function.__code__
        callees = [callee._fingerprint for callee in self._callees.values() if isinstance(callee, Kernel)]
        return zlib.crc32(repr((code.co_code, code.co_names, _plain(code.co_consts), self.options, callees)).encode())

    def _linked(self, callees: dict[str, Any]) -> Any:
        original = self.function
        return FunctionType(original.__code__, original.__globals__ | callees, argdefs=original.__defaults__)


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(
    *, steps: Callable[..., float] | None = None, vectorize: bool = False, inline: bool = False, borrows: bool = False
) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    steps: Callable[..., float] | None = None,
    vectorize: bool = False,
    inline: bool = False,
    borrows: bool = False,
) -> Any:
    """Mark a function as a kernel. It takes positional arguments, releases the GIL, and may call other kernels.

    Parameters
    ----------
    steps
        Estimates the number of scalar operations from the call's arguments. The default, a few for each array
        element, suits a linear pass. Use `never_small` for a kernel that cannot be interpreted.
    vectorize
        Let the compiler reorder sums and fuse products, which it must do to use SIMD on a reduction.
    inline
        Expand the body in the kernels that call it.
    borrows
        It makes and returns no array, so it need not count references to those that it is given. The counting takes
        a third of the time of a brief kernel with many arguments.
    """
    fastmath = dict.fromkeys(("reassoc", "contract", "nsz"), vectorize)
    options = {"fastmath": fastmath, "inline": "always" if inline else "never", "_nrt": not borrows}
    return Kernel(function, steps, options) if function else lambda f: Kernel(f, steps, options)


def never_small(*_: Any) -> float:
    """The `steps` of a kernel that always runs compiled."""
    return np.inf


def _can_borrow() -> bool:
    from numba.core.registry import cpu_target

    return hasattr(cpu_target.options, "_nrt")


def _plain(constants: tuple) -> list:
    """The constants whose text is the same in every process."""
    return [c for c in constants if isinstance(c, int | float | tuple)]

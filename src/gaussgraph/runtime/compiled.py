"""Kernels: functions written once, interpreted for small jobs and compiled by numba for the rest.

Compiling takes seconds, and even loading numba's cache takes longer than a small job does. So a process starts by
interpreting its kernels, and switches for good when one call is large or the small ones have added up.
Until then, a kernel that is already in the cache is loaded as soon as that is quicker.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, update_wrapper
from time import perf_counter
from types import FunctionType
from typing import Any, overload

import numpy as np

from gaussgraph.runtime import links
from gaussgraph.runtime.cache import KernelCache
from gaussgraph.runtime.fingerprint import digest, names_read
from gaussgraph.runtime.progress import task

COMPILING = "Compiling"
"""The label of the task that is open while a kernel is compiled."""

_SECONDS_TO_COMPILE = 2.0
_SECONDS_TO_LOAD = 0.1
_SECONDS_PER_STEP = 1e-6


class _Process:
    interpreting = True
    always = False
    seconds_interpreted = 0.0


def compile_always(always: bool = True) -> None:
    """Run compiled code from now on, however small the job.

    This happens by itself once a process has done enough work to repay it. Call it before timing small jobs.
    ``always=False`` returns to the state of a new process.
    """
    _Process.interpreting, _Process.always = not always, always
    _Process.seconds_interpreted = 0.0


def expect(steps: float) -> None:
    """Announce work that comes in many small calls. If it would use up half of the interpreting, that ends now."""
    _Process.interpreting &= steps * _SECONDS_PER_STEP < _SECONDS_TO_COMPILE / 2


class Native:
    """Something that a kernel may call. Subclasses give the form that numba understands."""

    @cached_property
    def interpreted(self) -> Any:
        return self

    @cached_property
    def compiled(self) -> Any:
        raise NotImplementedError

    @cached_property
    def callee(self) -> Any:
        """The form that compiled kernels call."""
        return self.compiled

    @cached_property
    def linked(self) -> Any:
        """The form that compiled steering calls."""
        return self.callee

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever `compiled` would, and with it the cache key of every kernel that calls this."""
        state = {name: value for name, value in vars(self).items() if not hasattr(Native, name)}
        return digest((state, [member for member in vars(type(self)).values() if not isinstance(member, str)]))


class Kernel(Native):
    """A function in numba's subset of Python. Make one with `kernel`."""

    _calls = "callee"
    _is_met = False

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
        return self._calling("interpreted")

    @property
    def compiled(self) -> Any:
        """Not a `cached_property`, whose lock would be held while waiting for a helper or for numba's lock."""
        if not self._is_met:
            from gaussgraph.runtime import ahead

            if not self._is_cached:  # the helpers start while this process imports numba
                ahead.foresee(self._name)
            with task(None if self._is_cached else COMPILING):
                ahead.meet(self._name)
            self._is_met = True
        return self.dispatcher

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        from gaussgraph.runtime.dispatchers import for_python

        if getattr(numba.config, "DISABLE_JIT", False):
            return np.errstate(all="ignore")(self.interpreted)
        return for_python(self._for_numba("entry"), self.options, self.cache, self._compiling)

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        from gaussgraph.runtime import ahead

        ahead.foresee(self._name)  # what seemed cached may be for another numba, processor or signature
        with task(COMPILING):
            yield

    @property
    def _name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"

    @cached_property
    def callee(self) -> Any:
        from gaussgraph.runtime.dispatchers import for_kernels

        return for_kernels(self._for_numba("callee"), self.options)

    @cached_property
    def linked(self) -> Any:
        return links.caller(self)

    @cached_property
    def fingerprint(self) -> str:
        """Covers the code, its options, and the value of every global that it or its callees read."""
        parts = type(self).__name__, self.function, self.options, self._globals
        return digest(parts, names_read(self.function.__code__))

    @cached_property
    def _is_cached(self) -> bool:
        return self.cache.exists()

    @cached_property
    def cache(self) -> KernelCache:
        return KernelCache(self.function.__code__.co_filename, f"{self.function.__name__}-{self.fingerprint}")

    @cached_property
    def _globals(self) -> dict[str, Any]:
        """Read once, so that the values that are compiled are those in the fingerprint."""
        scope = self.function.__globals__
        return {name: scope[name] for name in names_read(self.function.__code__) if name in scope}

    def _for_numba(self, role: str) -> Any:
        function = self._calling(self._calls)
        function.__qualname__ += f"_{role}_{self.fingerprint}"  # so that no two kernels share a symbol
        return function

    def _calling(self, form: str) -> Any:
        """A copy of the function that calls the given form of each callee."""
        callees = {name: getattr(value, form) for name, value in self._globals.items() if isinstance(value, Native)}
        scope = self.function.__globals__ | self._globals | callees
        return FunctionType(self.function.__code__, scope, argdefs=self.function.__defaults__)


class Shared(Kernel):
    """A long kernel that both Python and kernels call. They share its machine code, which is never inlined."""

    @cached_property
    def callee(self) -> Any:
        return self.linked


def shared(plain: Kernel) -> Shared:
    return Shared(plain.function, plain.steps, plain.options)


class Steering(Kernel):
    """The loops between kernels, written once. Python's calls run `python`; kernels and `compiled` run the kernel.

    Python can fetch moments from disk or a cluster, spread a step over threads and report progress. On a few dozen
    variables it would take most of the time, and hold the GIL. Compiled, it calls the same machine code as Python does.
    """

    _calls = "linked"

    def __init__(self, python: Callable[..., Any], whole: Kernel) -> None:
        super().__init__(whole.function, never_small, whole.options)
        self.python = python

    def __call__(self, *args: Any) -> Any:
        return self.python(*args)

    @cached_property
    def linked(self) -> Any:
        return self.callee

    @property
    def is_ready(self) -> bool:
        """Whether `compiled` is worth calling: compiling has been asked for, or is already done."""
        return _Process.always or (not _Process.interpreting and self._is_cached)


def steering(function: Callable[..., Any]) -> Steering:
    """Mark a function in numba's subset of Python that leaves its loops over data to kernels."""
    return Steering(function, kernel(function))


def fetching(on_matrix: Kernel) -> Callable[[Callable[..., Any]], Steering]:
    """Mark a Python function that runs kernels on any source of moments. Compiled steering calls `on_matrix`."""
    return lambda function: Steering(function, on_matrix)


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
        element, suits a linear pass. Use `never_small` for a kernel that is never worth interpreting.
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
    options |= {"nogil": True, "error_model": "numpy"}
    return Kernel(function, steps, options) if function else lambda f: Kernel(f, steps, options)


def never_small(*_: Any) -> float:
    """The `steps` of a kernel that runs compiled, unless ``NUMBA_DISABLE_JIT`` forbids it."""
    return np.inf

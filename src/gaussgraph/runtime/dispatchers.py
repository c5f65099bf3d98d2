"""A kernel's two compiled forms: one for Python to call, and one that becomes a part of the kernels that call it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from gaussgraph.runtime import shortcuts
from gaussgraph.runtime.cache import KernelCache


def for_python(function: Callable[..., Any], options: dict, saved: KernelCache, around: Callable[[], Any]) -> Any:
    """A dispatcher that keeps its code in `saved`, and compiles inside the context that `around` makes."""
    dispatcher = _dispatcher(function, options)
    dispatcher._cache = saved
    compiler: Any = getattr(dispatcher, "_compiler", None)
    if plain := getattr(compiler, "compile", None):

        def compile_sooner(*signature: Any) -> Any:
            with around(), global_compiler_lock:
                with suppress(Exception), shortcuts.taken(dispatcher.targetctx):
                    return plain(*signature)
                return plain(*signature)  # a fault of the kernel's own is raised again

        compiler.compile = compile_sooner
    return dispatcher


def for_kernels(function: Callable[..., Any], options: dict) -> Any:
    """A dispatcher that Python must not call. It does not compile again for each constant that it is given."""
    dispatcher = _dispatcher(function, options | {"no_cpython_wrapper": True})
    plain = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: plain(tuple(map(numba.types.unliteral, args)), named)
    return dispatcher


def _dispatcher(function: Callable[..., Any], options: dict) -> Any:
    # numba does not promise to keep `_nrt`, and kernels are right without it.
    known = {name: value for name, value in options.items() if name != "_nrt" or hasattr(cpu_target.options, name)}
    known["no_cfunc_wrapper"] = True
    return numba.njit(**known)(function)

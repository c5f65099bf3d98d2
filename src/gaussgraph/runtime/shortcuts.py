"""Work that numba repeats, left out while it compiles a kernel.

numba tries dozens of rules to find the type of each ``x[i]`` and ``a + b``. Here the answers are remembered. It finds
the lifetimes of all variables after nearly every pass, though only the last pass reads them. `lowering` and
`optimizing` spare more in the later stages.

All this takes private means. If numba lacks one, or one fails, it compiles in its own way, to the same effect.
"""

import gc
import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

_MAKERS = np.empty, np.zeros, np.ones, np.full
_INDEXERS = operator.getitem, operator.setitem
_typed: dict[Any, Any] = {}


@contextmanager
def taken(context: Any) -> Iterator[None]:
    """To be held inside numba's compiler lock, so that no one else's functions are compiled this way."""
    context.refresh()  # it makes libraries that must be finished
    try:
        replacements = _replacements(context)
    except (AttributeError, ImportError):
        replacements = []
    with ExitStack() as undo:
        for owner, name, value in replacements:
            own = vars(owner)
            undo.callback(partial(setattr, owner, name, own[name]) if name in own else partial(delattr, owner, name))
            setattr(owner, name, value)
        if gc.isenabled():  # the compiler makes millions of objects, and a full collection visits all that are alive
            undo.callback(gc.enable)
            gc.disable()
        yield


@cache
def _replacements(context: Any) -> list[tuple[Any, str, Any]]:
    from llvmlite.binding import ffi
    from numba.core.compiler_machinery import PassManager
    from numba.core.postproc import PostProcessor
    from numba.core.runtime.context import NRTContext
    from numba.core.types.functions import BaseFunction

    from gaussgraph.runtime import lowering, optimizing

    maker = context.codegen()
    set_env, is_defined = maker.set_env, maker._engine.is_symbol_defined
    return [
        (maker, "_library_class", optimizing.finished_only_for_python(maker._library_class)),
        (maker, "set_env", lambda name, env: is_defined(name) and set_env(name, env)),
        (type(context), "create_cfunc_wrapper", lambda *_: None),
        (PostProcessor, "run", _analyzing_on_demand(PostProcessor.run)),
        (type(context), "get_function", lowering.preferring_short_forms(type(context).get_function)),
        (NRTContext, "get_meminfos", lowering.skipping_plain_data(NRTContext.get_meminfos)),
        (PassManager, "_ENFORCING", False),  # checks on numba's own passes
        (ffi.lib._lock, "_cblist", []),  # timers around every call to LLVM
        (BaseFunction, "get_call_type", _remembering(BaseFunction.get_call_type)),
    ]


def _analyzing_on_demand(plain: Any) -> Any:
    from numba.core.postproc import VariableLifetime
    from numba.core.transforms import canonicalize_cfg

    def run(processor: Any, emit_dels: bool = False, **options: Any) -> None:
        function = processor.func_ir
        if emit_dels or function.is_generator:
            return plain(processor, emit_dels, **options)
        function.blocks = canonicalize_cfg(function.blocks)
        function.variable_lifetime, function.generator_info = VariableLifetime(function.blocks), None

    return run


def _remembering(plain: Any) -> Any:
    from numba.core import types

    def is_plain(kind: Any) -> bool:
        if isinstance(kind, types.Tuple | types.UniTuple):
            return all(map(is_plain, kind.types))
        return isinstance(kind, types.Number | types.Boolean | types.SliceType)

    def get_call_type(function: Any, context: Any, args: Any, named: Any) -> Any:
        """Only where the answer cannot depend on the caller's options, such as `vectorize`."""
        called = function.typing_key
        operands = args[1:] if called in _INDEXERS and isinstance(args[0], types.Array) else args
        is_simple = getattr(called, "__module__", "") == "_operator" and all(map(is_plain, operands))
        if not ((is_simple or called in _MAKERS) and hasattr(function, "_impl_keys")):
            return plain(function, context, args, named)
        key = function, context, tuple(args), tuple(dict(named).items())
        if key not in _typed:
            signature = plain(function, context, args, named)
            _typed[key] = signature, function.get_impl_key(signature)
        signature, implementation = _typed[key]
        function._impl_keys[signature.args] = implementation
        return signature

    return get_call_type

"""Calls from compiled code to a kernel's machine code, which is thus compiled once for all its callers."""

from copy import copy
from functools import partial
from typing import Any

from gaussgraph.runtime.fingerprint import digest

_linked: dict[str, tuple[Any, tuple]] = {}


def caller(kernel: Any) -> Any:
    """What compiled code calls in the kernel's place."""
    from numba import extending, types

    def call(typing: Any, *args: Any) -> Any:
        kinds = tuple(map(types.unliteral, args))
        name, result = link(kernel, kinds)
        return result.signature.return_type(types.StarArgTuple.from_types(kinds)), partial(_emit, name, result)

    return extending.intrinsic(call)


def link(kernel: Any, kinds: tuple) -> tuple[str, Any]:
    """Load or compile the kernel for these types, and give its code a name that is the same in every process."""
    from llvmlite import binding

    kernel.compiled.compile(kinds)
    result = kernel.compiled.overloads[kinds]
    name = f"gaussgraph_{kernel.fingerprint}_{digest(str(kinds))}"
    binding.add_symbol(name, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
    _linked[name] = kernel, kinds
    return name, result


def needed_by(result: Any) -> list[tuple[Any, tuple]]:
    """The arguments of each `link` that must be made before this compiled function is loaded."""
    return [_linked[function.name] for function in result.library._final_module.functions if function.name in _linked]


def _emit(name: str, result: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from numba.core import cgutils

    described = copy(result.fndesc)
    described.mangled_name, described.inline = name, False
    return context.call_internal(builder, described, result.signature, cgutils.unpack_tuple(builder, *arguments))

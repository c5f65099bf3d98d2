"""SciPy's BLAS and LAPACK, callable from compiled kernels.

The arguments are Fortran's, in its order and with its column-major matrices, but passed by value. A matrix is a pair
``(vector, offset)``, a flag is one of the constants here, and LAPACK's `info` is returned.
"""

import ctypes
import sys
from functools import cached_property
from typing import Any

from gaussgraph.runtime.compiled import Native

LOWER, LEFT, RIGHT, PLAIN, TRANSPOSED, NON_UNIT = b"LLRNTN"
# SciPy may be built for integers of 32 or 64 bits. Where the low bytes come first, a pointer to 64 bits suits both.
_BITS = 64 if sys.byteorder == "little" else 32


class Routine(Native):
    """A routine of ``scipy.linalg.cython_blas`` or ``cython_lapack``. Kernels link to it by name, so they cache."""

    def __init__(self, library: str, name: str, flags: int) -> None:
        self.library, self.name, self.flags = library, name, flags

    def __call__(self, *args: Any) -> int:
        """The slow way, for when numba's compiler is turned off."""
        integer = getattr(ctypes, f"c_int{_BITS}")
        info, pointers = integer(), list[Any]()
        for k, a in enumerate(args):
            kind = ctypes.c_char if k < self.flags else ctypes.c_double if isinstance(a, float) else integer
            pointers.append(a[0][a[1] :].ctypes if isinstance(a, tuple) else ctypes.byref(kind(a)))
        ctypes.CFUNCTYPE(None)(self._address())(*pointers, *[ctypes.byref(info)] * (self.library == "lapack"))
        return ctypes.c_int32(info.value).value

    def _address(self) -> int:
        from numba.extending import get_cython_function_address

        return get_cython_function_address(f"scipy.linalg.cython_{self.library}", self.name)

    @cached_property
    def compiled(self) -> Any:
        from llvmlite import binding
        from numba import extending, types

        binding.add_symbol(f"gaussgraph_{self.name}", self._address())

        def call(typing: Any, *args: Any) -> Any:
            return types.int32(types.StarArgTuple.from_types([types.unliteral(a) for a in args])), self._emit

        return extending.intrinsic(call)

    def _emit(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir
        from numba.core import cgutils, types

        pointers = []
        for k, (kind, value) in enumerate(
            zip(signature.args[0], cgutils.unpack_tuple(builder, *arguments), strict=True)
        ):
            if isinstance(value.type, ir.LiteralStructType):
                vector, offset = cgutils.unpack_tuple(builder, value)
                pointers.append(builder.gep(context.make_array(kind[0])(context, builder, vector).data, [offset]))
                continue
            if isinstance(kind, types.Integer):
                value = context.cast(builder, value, kind, types.Integer.from_bitwidth(8 if k < self.flags else _BITS))
            pointers.append(cgutils.alloca_once_value(builder, value))
        info = cgutils.alloca_once_value(builder, ir.IntType(_BITS)(0))
        pointers += [info] * (self.library == "lapack")
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        function = cgutils.get_or_insert_function(builder.module, prototype, f"gaussgraph_{self.name}")
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t) for pointer in pointers])
        return builder.trunc(builder.load(info), ir.IntType(32))


dgemm = Routine("blas", "dgemm", flags=2)
dsymm = Routine("blas", "dsymm", flags=2)
dsyrk = Routine("blas", "dsyrk", flags=2)
dtrsm = Routine("blas", "dtrsm", flags=4)
dpotrf = Routine("lapack", "dpotrf", flags=1)
dpotri = Routine("lapack", "dpotri", flags=1)

"""SciPy's BLAS and LAPACK, callable from compiled kernels.

The arguments are Fortran's, in its order and with its column-major matrices, but passed by value. A matrix is a pair
``(vector, offset)``, a flag is one of the constants here, and LAPACK's `info` is returned.
"""

from functools import cached_property
from typing import Any

from gaussgraph.runtime.compiled import Native

LOWER, LEFT, RIGHT, PLAIN, TRANSPOSED, NON_UNIT = b"LLRNTN"


class Routine(Native):
    """A routine of ``scipy.linalg.cython_blas`` or ``cython_lapack``. Kernels link to it by name, so they cache."""

    def __init__(self, library: str, name: str, flags: int) -> None:
        self.library, self.name, self.flags = library, name, flags

    def __call__(self, *args: Any) -> int:
        raise TypeError(f"Only a compiled kernel can call {self.name}.")

    @cached_property
    def compiled(self) -> Any:
        from llvmlite import binding
        from numba import extending, types

        address = extending.get_cython_function_address(f"scipy.linalg.cython_{self.library}", self.name)
        binding.add_symbol(f"gaussgraph_{self.name}", address)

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
                value = context.cast(builder, value, kind, types.int8 if k < self.flags else types.int32)
            pointers.append(cgutils.alloca_once_value(builder, value))
        info = cgutils.alloca_once_value(builder, ir.IntType(32)(0))
        pointers += [info] * (self.library == "lapack")
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        function = cgutils.get_or_insert_function(builder.module, prototype, f"gaussgraph_{self.name}")
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t) for pointer in pointers])
        return builder.load(info)


dgemm = Routine("blas", "dgemm", flags=2)
dsymm = Routine("blas", "dsymm", flags=2)
dsyrk = Routine("blas", "dsyrk", flags=2)
dtrsm = Routine("blas", "dtrsm", flags=4)
dpotrf = Routine("lapack", "dpotrf", flags=1)
dpotri = Routine("lapack", "dpotri", flags=1)

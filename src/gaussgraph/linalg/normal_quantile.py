"""SciPy's normal quantile function, callable from kernels."""

from functools import cached_property
from typing import Any

from scipy.special import ndtri

from gaussgraph.runtime.compiled import Native, kernel


class _Ndtri(Native):
    """Kernels link to it by name, so they cache. The second argument is one that Cython adds."""

    def __call__(self, probability: float, _: int) -> float:
        return ndtri(probability)

    @cached_property
    def compiled(self) -> Any:
        from llvmlite import binding
        from numba import extending, types

        address = extending.get_cython_function_address("scipy.special.cython_special", "ndtri")
        binding.add_symbol("gaussgraph_ndtri", address)
        return types.ExternalFunction("gaussgraph_ndtri", types.float64(types.float64, types.intc))


_ndtri = _Ndtri()


@kernel(inline=True)
def normal_quantile(probability: float) -> float:
    return _ndtri(probability, 0)

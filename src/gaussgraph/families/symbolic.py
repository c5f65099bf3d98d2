"""Derivatives of SymPy expressions, as functions of rows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, listing, refusing


class Derivatives:
    """The first and the pure second derivatives of d expressions, each of shape (n, d, p)."""

    def __init__(self, expressions: Any, variables: Any) -> None:
        with refusing("Deriving a family needs SymPy: pip install sympy.", ImportError):
            import sympy
        symbols, given = _listed(variables), _listed(expressions)
        if not symbols or not all(isinstance(s, sympy.Symbol) for s in symbols) or len(set(symbols)) < len(symbols):
            raise InputError(f"variables are distinct SymPy symbols, one for each column, not {variables!r}.")
        if not given or not all(isinstance(e, sympy.Expr | int | float) for e in given):
            raise InputError(f"The statistics and the base are SymPy expressions, not {expressions!r}.")
        given = [sympy.sympify(e) for e in given]
        if unknown := set().union(*(e.free_symbols for e in given)) - set(symbols):
            raise InputError(f"The expressions use {listing(sorted(map(str, unknown)))}, not among the variables.")
        self.p, self.names = len(symbols), [str(e) for e in given]
        self.symbols = sympy.symbols(f"x:{self.p}", real=True)
        self.expressions = [e.xreplace(dict(zip(symbols, self.symbols, strict=True))) for e in given]
        if any(e.has(sympy.DiracDelta, sympy.Derivative) for e in self._derivatives(2).values()):
            raise InputError("Score matching needs expressions that SymPy can differentiate twice, without kinks.")

    def __call__(self, order: int, x: Floats, which: int | slice = slice(None)) -> Floats:
        """The derivatives of this `order` at the rows x, of all the expressions or of one."""
        places, function = self._functions[order]
        out = np.zeros((len(x), len(self.expressions), self.p))
        for (u, j), values in zip(places, function(*x.T), strict=True):
            out[:, u, j] = values
        return out[:, which]

    def _derivatives(self, order: int) -> dict[tuple[int, int], Any]:
        places = {symbol: j for j, symbol in enumerate(self.symbols)}
        return {(u, places[s]): e.diff(s, order) for u, e in enumerate(self.expressions) for s in e.free_symbols}

    @cached_property
    def _functions(self) -> dict[int, tuple[list, Any]]:
        from sympy import lambdify

        tables = {order: self._derivatives(order) for order in (1, 2)}
        return {k: (list(t), lambdify(self.symbols, list(t.values()), ["scipy", "numpy"])) for k, t in tables.items()}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_functions"}  # those do not pickle


def _listed(items: Any) -> list:
    several = (isinstance(items, Iterable) or hasattr(items, "tolist")) and not isinstance(items, str)
    return list(items) if several else [items]

"""Cholesky factors of symmetric matrices on a pattern: supernodal, or dense for a small or nearly full pattern."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import block_places
from gaussgraph.linalg.elimination import per_pattern
from gaussgraph.linalg.panels import factor_panels, invert_panels, substitute, workspace_size
from gaussgraph.linalg.pattern import Pattern, pair_keys
from gaussgraph.linalg.supernodes import VALUES, FactorLayout, block_values, layout, supernodes
from gaussgraph.runtime.memory import fits_in_memory, format_bytes, free_memory

_ALWAYS_DENSE = 64
_FLOPS_PER_CALL = 2e9  # short enough for a prompt Ctrl-C


class FactorCost(NamedTuple):
    """The `bytes` of a factor, its selected inverse and their indices, and the `flops` of one factorization.

    The selected inverse takes twice those flops.
    """

    bytes: int
    flops: float

    @property
    def fits(self) -> bool:
        """Whether that much memory is free now."""
        return fits_in_memory(self.bytes)


@dataclass(frozen=True, eq=False)
class Cholesky(ABC):
    """A positive definite matrix K, factored."""

    pattern: Pattern
    log_determinant: float

    @abstractmethod
    def solve(self, right: Floats) -> Floats:
        """K⁻¹ times a vector, or a matrix of p rows."""

    @abstractmethod
    def color(self, noise: Floats) -> Floats:
        """Turn rows of white noise, shape (n, p), into rows with covariance K⁻¹."""

    @abstractmethod
    def filled_inverse(self) -> Floats:
        """K⁻¹ wherever the factor has a nonzero. `entry_places` and `clique_places` find things in it."""

    def selected_inverse(self) -> Floats:
        """The entries of K⁻¹ on the pattern."""
        return self.filled_inverse()[entry_places(self.pattern)]

    def inverse(self) -> Floats:
        """All of K⁻¹."""
        return self.solve(np.eye(self.pattern.p))


def cholesky(pattern: Pattern, entries: Floats) -> Cholesky | None:
    """Factor the matrix with these entries; None if it is not positive definite.

    The pattern is analyzed once, however many matrices are factored on it.

    Raises
    ------
    InputError
        If the factor would not fit in memory. `factor_cost` tells beforehand.

    Examples
    --------
    >>> cholesky(Pattern.complete(2), np.array([2.0, 1.0, 1.0])).selected_inverse().round(9)
    array([ 1.,  2., -1.])
    """
    return _factor_dense(pattern, entries) if is_dense(pattern) else _factor_sparse(pattern, entries)


def is_dense(pattern: Pattern) -> bool:
    """Whether the pattern is so small or so full that its matrices are best held whole."""
    return pattern.p <= _ALWAYS_DENSE or len(pattern.edges) >= 0.15 * pattern.p**2


@per_pattern
def factor_cost(pattern: Pattern) -> FactorCost:
    """Predict the memory and arithmetic of `cholesky` in near-linear time, however large they are.

    >>> factor_cost(Pattern.complete(30))
    FactorCost(bytes=14400, flops=9000.0)
    """
    if is_dense(pattern):
        return FactorCost(16 * pattern.p**2, pattern.p**3 / 3)
    _, widths, heights = supernodes(pattern)
    numbers = 2 * (widths * heights).sum() + workspace_size(widths, heights) + 4 * heights.sum() + pattern.size
    return FactorCost(8 * int(numbers), float(_flops(widths, heights).sum()))


def elimination_order(pattern: Pattern) -> Ints:
    """An order in which the later neighbors of every vertex form a clique of the filled graph."""
    return np.argsort(pattern.degrees, kind="stable") if is_dense(pattern) else supernodes(pattern).order


@per_pattern
def entry_places(pattern: Pattern) -> Ints:
    """Where the pattern's entries lie in `Cholesky.filled_inverse`."""
    return pattern.rows * pattern.p + pattern.columns if is_dense(pattern) else layout(pattern).slots


def clique_places(pattern: Pattern, indptr: Ints, members: Ints) -> Ints:
    """Where the raveled blocks on some cliques of the filled graph lie in `Cholesky.filled_inverse`."""
    if not is_dense(pattern):
        return block_values(pattern, indptr, members)
    rows, columns = block_places(indptr)
    return pair_keys(pattern.p, members[rows], members[columns])


def check_fits(pattern: Pattern) -> None:
    """Refuse a pattern whose factor would not fit in the free memory."""
    cost = factor_cost(pattern)
    if not cost.fits:
        raise InputError(
            f"Factoring a matrix on this graph of {pattern.p:,} vertices and {len(pattern.edges):,} edges needs "
            f"{format_bytes(cost.bytes)} of memory, but {format_bytes(free_memory())} is free. "
            "Use a sparser graph, or score matching (method='sme'), which needs no factor."
        )


def completed_matrix(pattern: Pattern, precision: Floats, given: Floats) -> Floats:
    """All of K⁻¹, for the entries of a definite K whose inverse has the `given` entries. Those are kept exactly."""
    factor = cholesky(pattern, precision)
    assert factor is not None
    whole = factor.inverse()
    whole = (whole + whole.T) / 2
    whole[pattern.rows, pattern.columns] = whole[pattern.columns, pattern.rows] = given
    return whole


def _flops(widths: Ints, heights: Ints) -> Floats:
    return (heights**3.0 - (heights - widths) ** 3.0) / 3


@dataclass(frozen=True, eq=False)
class _Dense(Cholesky):
    lower: Floats

    def solve(self, right: Floats) -> Floats:
        return dense.solve(self.lower, right) if np.size(right) else np.zeros(np.shape(right))

    def color(self, noise: Floats) -> Floats:
        return blas.dtrsm(1.0, self.lower, noise.T, lower=1, trans_a=1).T if noise.size else np.zeros(noise.shape)

    def filled_inverse(self) -> Floats:
        return dense.inverse_triangle(self.lower).ravel("F")


def _factor_dense(pattern: Pattern, entries: Floats) -> Cholesky | None:
    matrix = np.zeros(pattern.p**2)
    matrix[entry_places(pattern)] = entries
    lower = dense.factor(matrix.reshape(pattern.p, pattern.p), 0.0, overwrite=True, clean=False)
    if lower is None:
        return None
    log_determinant = dense.log_determinant(lower)
    return _Dense(pattern, log_determinant, lower) if abs(log_determinant) < np.inf else None


class _Plan(NamedTuple):
    layout: FactorLayout
    workspace: int
    border: int
    stages: list[tuple[int, int]]


@per_pattern
def _plan(pattern: Pattern) -> _Plan:
    check_fits(pattern)
    _, widths, heights = supernodes(pattern)
    cuts = []
    if factor_cost(pattern).flops > _FLOPS_PER_CALL:
        cuts = (np.flatnonzero(np.diff(_flops(widths, heights).cumsum() // _FLOPS_PER_CALL)) + 1).tolist()
    stages = list(pairwise([0, *cuts, len(widths)]))
    return _Plan(layout(pattern), workspace_size(widths, heights), int((heights - widths).max()), stages)


@dataclass(frozen=True, eq=False)
class _Sparse(Cholesky):
    plan: _Plan
    values: Floats

    def solve(self, right: Floats) -> Floats:
        return self._substitute(np.asarray(right)[self.plan.layout.order], (True, False))

    def color(self, noise: Floats) -> Floats:
        return self._substitute(np.array(noise.T, order="C"), (False,)).T

    def filled_inverse(self) -> Floats:
        _, panels, _, links, _ = self.plan.layout
        values, work = self.values.copy(), np.empty(self.plan.workspace)
        for start, stop in reversed(self.plan.stages):
            invert_panels(panels, links, values, work, start, stop)
        return values

    def _substitute(self, right: Floats, directions: tuple[bool, ...]) -> Floats:
        """Overwrite `right`, which is in the factor's order, and return the result in the pattern's."""
        order, panels, rows, _, _ = self.plan.layout
        if len(right) != len(order):
            raise ValueError(f"The matrix has {len(order)} variables, not {len(right)}.")
        X = np.ascontiguousarray(right, dtype=np.float64)
        k = X.size // len(X)
        for forward in directions:
            substitute(panels, rows, self.values, X.reshape(-1), k, np.empty(k * self.plan.border), forward)
        result = np.empty_like(X)
        result[order] = X
        return result


def _factor_sparse(pattern: Pattern, entries: Floats) -> Cholesky | None:
    plan = _plan(pattern)
    _, panels, _, links, slots = plan.layout
    values, work = np.zeros(panels[-1, VALUES]), np.empty(plan.workspace)
    values[slots] = entries
    for start, stop in plan.stages:
        if not factor_panels(panels, links, values, work, start, stop):
            return None
    # Line searches take differences of this sum, which NumPy's pairwise order keeps accurate.
    log_determinant = 2 * float(np.log(values[slots[: pattern.p]]).sum())
    return _Sparse(pattern, log_determinant, plan, values) if abs(log_determinant) < np.inf else None

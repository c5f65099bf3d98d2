"""Linear concentration models: the precision matrix lies in the span of given symmetric matrices."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, check_distinct, listing, refusing
from gaussgraph.linalg.cholesky import Cholesky, cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.class_space import ParametrizedModel
from gaussgraph.models.edge_list import plain_names
from gaussgraph.models.graph import Graph
from gaussgraph.models.names import positions
from gaussgraph.models.space import Space

_ROUNDING = 1e-12


class LinearModel(ParametrizedModel):
    """The model K = θ₀ e₀ + θ₁ e₁ + …, for given symmetric matrices e_u.

    Parameters
    ----------
    basis
        Independent symmetric p × p matrices: dense, sparse, or data frames. They need not be orthogonal.
        The keys of a dictionary name the parameters.
    vertices
        The names of the rows. The default is the labels of the data frames, or else 0 … p - 1.
        A fit uses only these columns.

    Attributes
    ----------
    graph
        Joins the pairs at which some matrix is not zero.
    coefficients
        A sparse array whose column u holds the diagonal of e_u, then its value on each edge of `graph`.
    labels
        The names of the parameters, if they have any.

    Examples
    --------
    >>> LinearModel([np.eye(3), np.ones((3, 3))], ["a", "b", "c"])
    <LinearModel: 3 variables, 2 parameters>
    """

    coefficients: sparse.csr_array
    labels: tuple[str, ...] | None

    def __init__(self, basis: Any, vertices: Iterable[Name] | None = None) -> None:
        self.labels = tuple(map(str, basis)) if isinstance(basis, Mapping) else None
        if isinstance(basis, str) or sparse.issparse(basis) or not isinstance(basis, Iterable):
            raise InputError("A basis is a list of symmetric matrices, such as [numpy.eye(3), numpy.ones((3, 3))].")
        members = list(basis.values() if isinstance(basis, Mapping) else basis)
        if not members:
            raise InputError("A basis needs at least one matrix.")
        titles = [f"basis[{key!r}]" for key in self.labels or range(len(members))]
        if vertices is None:
            vertices = getattr(members[0], "columns", None)
        names = None if vertices is None else plain_names(vertices)
        check_distinct(names or [], "vertex")
        parts = [_nonzeros(member, title, names) for member, title in zip(members, titles, strict=True)]
        names = list(range(parts[0][0])) if names is None else names
        for (p, *_), title in zip(parts, titles, strict=True):
            if p != len(names):
                raise InputError(f"The model has {len(names):,} variables, but {title} is {p:,} × {p:,}.")
        pattern, self.coefficients = _on_pattern(parts, titles, names)
        self.graph = Graph.from_pattern(pattern, names)
        _check_independent(self.coefficients, titles)
        for k in np.flatnonzero(np.diff(self.coefficients.indptr[: pattern.p + 1]) == 0)[:1]:
            raise InputError(
                "The model has no positive definite member: every matrix in it is zero on the diagonal at "
                f"{listing([names[k]])}."
            )

    @property
    def basis(self) -> list[sparse.csr_array]:
        """The matrices e_u, in the order of `vertices`."""
        pattern, columns = self.graph.pattern, self.coefficients.tocsc()
        matrices = []
        for slots, values in zip(
            *(np.split(a, columns.indptr[1:-1]) for a in (columns.indices, columns.data)), strict=True
        ):
            places = (pattern.rows[slots], pattern.columns[slots])
            half = sparse.csr_array((values * pattern.multiplicity[slots] / 2, places), shape=(pattern.p, pattern.p))
            matrices.append(half + half.T)
        return matrices

    def _space(self, pattern: Pattern, sources: Ints | slice) -> Space:
        return Space(pattern, self.coefficients[sources])

    def __repr__(self) -> str:
        return f"<LinearModel: {len(self.vertices):,} variables, {self.coefficients.shape[1]:,} parameters>"


def _nonzeros(matrix: Any, title: str, names: list[Name] | None) -> tuple[int, Ints, Ints, Floats]:
    """The order of a square matrix, and the rows, columns and values of its nonzeros."""
    with refusing(f"The rows of {title} are not equally long.", ValueError):
        array: Any = matrix if sparse.issparse(matrix) else np.asarray(matrix)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or not array.shape[0]:
        raise InputError(f"A basis is a list of square matrices, but {title} has shape {array.shape}.")
    if array.dtype.kind not in "fiub":
        raise InputError(f"A basis holds real numbers, but {title} holds {array.dtype}.")
    if sparse.issparse(array):
        entries = array.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        rows, columns = np.nonzero(array)
        values = array[rows, columns]
    if not np.isfinite(values).all():
        raise InputError(f"The matrix {title} has a missing or infinite value.")
    if names is not None and hasattr(matrix, "columns"):
        index = list(getattr(matrix, "index", ()))
        across = positions(matrix.columns, names, title, "the vertices")
        down = positions(index, names, title) if set(index) == set(matrix.columns) else across
        rows, columns = down[rows], across[columns]
    return array.shape[0], rows, columns, values


def _on_pattern(parts: list[tuple], titles: list[str], names: list[Name]) -> tuple[Pattern, sparse.csr_array]:
    """The pattern that the matrices cover, and their entries on it, once they are known to be symmetric."""
    rows, columns, values = (np.concatenate([part[k] for part in parts]) for k in (1, 2, 3))
    owners = np.repeat(np.arange(len(parts)), [len(part[3]) for part in parts])
    rows, columns, owners, values = (a[values != 0] for a in (rows, columns, owners, values.astype(np.float64)))
    pattern = Pattern.from_pairs(len(names), np.column_stack((rows, columns))[rows != columns])
    slots = pattern.locate(rows, columns)
    upper, lower = (
        sparse.csr_array((values[side], (slots[side], owners[side])), shape=(pattern.size, len(parts)))
        for side in (rows <= columns, rows >= columns)
    )
    sizes = np.zeros(len(parts))
    np.maximum.at(sizes, owners, np.abs(values))
    gaps = (upper - lower).tocoo()
    for k in np.flatnonzero(np.abs(gaps.data) > _ROUNDING * sizes[gaps.col])[:1]:
        slot, u = gaps.row[k], gaps.col[k]
        raise InputError(
            f"The matrix {titles[u]} is not symmetric: between "
            f"{listing([names[pattern.rows[slot]], names[pattern.columns[slot]]])} it has {upper[slot, u]:g} on one "
            f"side of the diagonal and {lower[slot, u]:g} on the other."
        )
    for u in np.flatnonzero(sizes == 0)[:1]:
        raise InputError(f"The basis is dependent: {titles[u]} is zero. Remove it.")
    return pattern, sparse.csr_array(upper / 2 + lower / 2)


def _check_independent(coefficients: sparse.csr_array, titles: list[str]) -> None:
    if np.diff(coefficients.indptr).max() <= 1:
        return
    # Neither the units of the variables nor the sizes of the matrices should decide.
    scaled = coefficients @ sparse.diags_array(1 / abs(coefficients).max(axis=0).toarray().ravel())
    scaled = sparse.diags_array(1 / np.maximum(abs(scaled).sum(axis=1), _ROUNDING**0.5)) @ scaled
    scaled = scaled @ sparse.diags_array((scaled * scaled).sum(axis=0) ** -0.5)
    gram = sparse.csr_array(scaled.T @ scaled)

    def leading(count: int) -> Cholesky | None:
        corner = gram[:count, :count]
        pattern = Pattern.from_matrix(corner)
        return cholesky(pattern, pattern.entries(corner) - pattern.diagonal(_ROUNDING))

    if leading(len(titles)) is None:
        u = bisect_left(range(1, len(titles) + 1), True, key=lambda count: leading(count) is None)
        earlier = leading(u)
        assert earlier is not None
        weights = np.abs(earlier.solve(gram[:u, [u]].toarray().ravel()))
        used = np.flatnonzero(weights > 1e-6 * weights.max())
        others = ", ".join(titles[k] for k in used[:8]) + " and others" * (len(used) > 8)
        raise InputError(
            f"The basis is dependent: {titles[u]} is a linear combination of {others}, to six digits. Remove it."
        )

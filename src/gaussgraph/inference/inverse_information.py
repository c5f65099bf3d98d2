"""The inverse of the information matrix H_uv = tr(e_u Σ e_v Σ), held in pieces.

On a graph it is the sum of the padded inverses of the prime components, less those of the separators.
A complete piece has a closed form, so only the other prime components are inverted densely.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.estimators.fitted_covariance import covariance_at, definite_factor
from gaussgraph.estimators.likelihood.information import information, information_root
from gaussgraph.graphs.decomposition import Groups
from gaussgraph.graphs.prime import prime_components
from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import block_places
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.elimination import per_pattern
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space

MOST_PARAMETERS = 10_000
"""The most parameters whose covariance is formed as one dense matrix."""

MOST_WORK = 2e12
"""The most arithmetic that one request for errors or tests may take."""

FLOPS_PER_CALL = 5e6
"""The arithmetic that takes as long as the Python around one small problem."""

FLOPS_PER_LOOKUP = 1e4
"""The arithmetic that takes as long as sorting, finding and inverting for one entry of Σ."""

_DENSE_VARIABLES = 1000
_SPOILED = 1e-8  # a pivot with this share of its diagonal entry has lost half its digits
_QR_WORK = 2e10
_VALUES_PER_STRIP = 1 << 20
_VALUES_IN_CACHE = 1 << 15


@dataclass(frozen=True, eq=False)
class DensePiece:
    """A part of the model whose information is ``lower @ lower.T``. Its vertices and entries are at these places."""

    space: Space
    vertices: Ints
    slots: Ints
    lower: Floats

    @classmethod
    def whole(cls, space: Space, lower: Floats) -> "DensePiece":
        return cls(space, np.arange(space.pattern.p), np.arange(space.pattern.size), lower)

    def traces(self, left: Floats, right: Floats) -> Floats:
        """h_u = tr(e_u (left rightᵀ + right leftᵀ)), for each pair of columns."""
        pattern = self.space.pattern
        i, j = self.vertices[pattern.rows], self.vertices[pattern.columns]
        cross = left[i] * right[j] + left[j] * right[i]
        cross[pattern.p :] *= 2
        return self.space.collect(cross)

    def quadratic(self, left: Floats, right: Floats) -> Floats:
        whitened = lapack.dtrtrs(self.lower, self.traces(left, right), lower=1)[0]
        return np.einsum("uk,uk->k", whitened, whitened)

    def add_local(self, pattern: Pattern, out: Floats) -> None:
        """Only for a graph. With H⁻¹ = RᵀR, the few entries needed are products of columns of R."""
        R, own = lapack.dtrtri(self.lower, lower=1)[0].T, self.space.pattern
        step = max(1, _VALUES_IN_CACHE // own.size)
        for start in range(0, own.size, step):
            at = slice(start, start + step)
            entry, first, second = R[at], R[own.rows[at]], R[own.columns[at]]
            for row, a, b in zip(out, (entry, entry, entry, first), (entry, first, second, second), strict=True):
                row[self.slots[at]] += np.einsum("uk,uk->u", a, b)

    def add_whole(self, pattern: Pattern, out: Floats) -> None:
        at = self.slots if self.space.basis is None else np.arange(len(out))
        out[np.ix_(at, at)] += dense.inverse(self.lower)


@dataclass(frozen=True, eq=False)
class CompletePieces:
    """Complete sets of one size, a row of `members` each, with the inverses of their blocks of Σ."""

    sign: int
    members: Ints
    precisions: Floats

    def quadratic(self, left: Floats, right: Floats) -> Floats:
        a, b = left[self.members], right[self.members]
        Ka, Kb = self.precisions @ a, self.precisions @ b
        return 2 * self.sign * ((a * Ka).sum(1) * (b * Kb).sum(1) + (a * Kb).sum(1) ** 2).sum(0)

    def add_local(self, pattern: Pattern, out: Floats) -> None:
        i, j, slots = self._entries(pattern)
        ij, ii, jj = self.precisions[:, i, j], self.precisions[:, i, i], self.precisions[:, j, j]
        for row, values in zip(out, ((ii * jj + ij * ij) / 2, ii * ij, jj * ij, ij * ij), strict=True):
            np.add.at(row, slots.ravel(), self.sign * values.ravel())

    def add_whole(self, pattern: Pattern, out: Floats) -> None:
        i, j, slots = self._entries(pattern)
        for K, at in zip(self.precisions, slots, strict=True):
            out[np.ix_(at, at)] += self.sign / 2 * (K[i][:, i] * K[j][:, j] + K[i][:, j] * K[j][:, i])

    def _entries(self, pattern: Pattern) -> tuple[Ints, Ints, Ints]:
        i, j = np.triu_indices(self.members.shape[1])
        return i, j, pattern.locate(self.members[:, i], self.members[:, j])


def dense_factor(matrix: Floats) -> Floats:
    """The lower Cholesky factor of the Hessian of an estimator's loss, which is overwritten."""
    if (lower := dense.factor(matrix, 0.0, overwrite=True)) is None:
        raise NotEstimableError("Some variables are so nearly collinear that rounding would swamp the errors.")
    return lower


def information_factor(space: Space, covariance: Floats, spoiled: float = _SPOILED) -> Floats:
    """The lower factor of H. If rounding has spoiled it, a small model gets a slower one with twice the digits."""
    matrix = information(space, covariance)
    if not root_is_affordable(space.pattern.p, space.pattern.size):
        return dense_factor(matrix)
    lower = dense.factor(matrix, spoiled)
    return information_root(space, covariance) if lower is None else lower


def root_is_affordable(p: int, entries: int) -> bool:
    """Whether a model is small enough for `information_root`."""
    return (p * entries) ** 2 <= _QR_WORK


def pieces(space: Space, entries: Floats) -> Iterator[DensePiece | CompletePieces]:
    """The terms of H⁻¹ at the precision matrix with these entries. Each piece offers:

    ``add_local(pattern, out)``, which adds its share of `local_covariances`; ``add_whole(pattern, out)``, its share of
    the dense matrix; and ``quadratic(left, right)``, its share of hᵀH⁻¹h for `DensePiece.traces`.
    """
    pattern = space.pattern
    check_affordable(*inversion_cost(space))
    if space.basis is not None:
        yield DensePiece.whole(space, _colored_factor(space, entries))
        return
    layout = _layout(pattern)
    groups, sizes = layout.groups, layout.groups.sizes
    rows, columns = block_places(groups.indptr)
    blocks = covariance_at(pattern, entries, groups.members[rows], groups.members[columns])
    starts = np.cumsum(sizes**2) - sizes**2
    kinds = np.where(layout.complete, layout.signs * sizes, 0)
    for kind in np.unique(kinds[kinds != 0]).tolist():
        size, chosen = abs(kind), kinds == kind
        stack = blocks[starts[chosen, None] + np.arange(size * size)].reshape(-1, size, size)
        scale = stack.diagonal(0, 1, 2) ** -0.5
        scale = scale[:, :, None] * scale[:, None, :]
        members = groups.select(chosen).members.reshape(-1, size)
        yield CompletePieces(kind // size, members, np.linalg.inv(stack * scale) * scale)
    for k in np.flatnonzero(~layout.complete).tolist():
        vertices, size = groups.group(k), sizes[k]
        i, j = np.triu_indices(size, 1)
        slots = pattern.locate(vertices[i], vertices[j])
        local = Space(Pattern(size, np.column_stack((i, j))[slots >= 0]))
        block = blocks[starts[k] : starts[k] + size * size].reshape(size, size)
        slots = np.concatenate((vertices, slots[slots >= 0]))
        yield DensePiece(local, vertices, slots, information_factor(local, block))


def local_covariances(space: Space, covariance: Floats) -> Floats:
    """From the covariance of θ, those that partial correlations need: four rows, with a column for each entry.

    They pair K_ij with itself, with K_ii and with K_jj, and K_ii with K_jj.
    """
    own, i, j = np.arange(space.pattern.size), space.pattern.rows, space.pattern.columns
    first, second = np.concatenate((own, own, own, i)), np.concatenate((own, i, j, j))
    if space.basis is None:
        return covariance[first, second].reshape(4, -1)
    step = max(1, _VALUES_PER_STRIP // len(covariance))
    strips = (slice(start, start + step) for start in range(0, len(first), step))
    sums = [space.basis[second[at]].multiply(space.basis[first[at]] @ covariance).sum(axis=1) for at in strips]
    return np.concatenate(sums).reshape(4, -1)


def inversion_cost(space: Space) -> tuple[int, float]:
    """The parameters in the largest dense piece, and the arithmetic for all pieces."""
    pattern, d = space.pattern, space.dimension
    factoring = 3 * factor_cost(pattern).flops + 1e3 * pattern.size + FLOPS_PER_CALL
    if space.basis is not None:
        small = pattern.p <= _DENSE_VARIABLES
        return d, d**3 + (min(4 * d * pattern.p**3, 300 * pattern.size**2) if small else 2 * d * factoring)
    layout = _layout(pattern)
    widths, sizes = layout.dimensions[~layout.complete].astype(float), layout.groups.sizes.astype(float)
    work = (widths**3 + 300 * widths**2 + FLOPS_PER_CALL).sum() + (3 * sizes**3 + FLOPS_PER_LOOKUP * sizes**2).sum()
    return int(widths.max(initial=0)), float(work + factoring)


def quadratic_cost(space: Space) -> float:
    """The arithmetic of `quadratic` for one column, over all pieces."""
    if space.basis is not None:
        return space.dimension**2 + 200.0 * space.pattern.size
    layout = _layout(space.pattern)
    widths, sizes = layout.dimensions[~layout.complete].astype(float), layout.groups.sizes[layout.complete]
    return float((widths**2 + 200 * widths).sum() + (4.0 * sizes**2 + 400 * sizes).sum())


def check_affordable(largest: int, work: float) -> None:
    """Refuse a request for errors or tests that is past the limits."""
    if largest > MOST_PARAMETERS:
        raise InputError(
            f"Errors and tests here need the joint covariance of {largest:,} parameters, and the limit is "
            f"{MOST_PARAMETERS:,}. Fit a decomposable graph by maximum likelihood, use colors, or test single pairs "
            "with independence_test."
        )
    if work > MOST_WORK:
        raise InputError(
            f"Errors and tests here would take about {work:.0e} operations, and the limit is {MOST_WORK:.0e}. "
            "Fit a smaller model, or test single pairs with independence_test."
        )


@dataclass(frozen=True, eq=False)
class _Layout:
    """The prime components and then the separators, each sorted, with their signs and numbers of parameters."""

    groups: Groups
    signs: Ints
    dimensions: Ints

    @cached_property
    def complete(self) -> np.ndarray:
        return self.dimensions == self.groups.sizes * (self.groups.sizes + 1) // 2


@per_pattern
def _layout(pattern: Pattern) -> _Layout:
    tree = prime_components(pattern)
    indptr = np.concatenate((tree.indptr, tree.indptr[-1] + tree.separators.indptr[1:]))
    groups = Groups(indptr, np.concatenate((tree.members, tree.separators.members)))
    ordered = np.sort(groups.owners * pattern.p + groups.members) % pattern.p
    shared = tree.separator_sizes * (tree.separator_sizes + 1) // 2
    own = np.bincount(np.maximum(tree.homes[pattern.rows], tree.homes[pattern.columns]), minlength=len(tree))
    return _Layout(Groups(indptr, ordered), np.repeat([1, -1], len(tree)), np.concatenate((own + shared, shared)))


def _colored_factor(space: Space, entries: Floats) -> Floats:
    """H's factor. For many variables H comes from central differences of the selected inverse, to about six digits."""
    pattern = space.pattern
    factor = definite_factor(pattern, entries)
    if pattern.p <= _DENSE_VARIABLES:
        return information_factor(space, factor.inverse())
    deviations = np.sqrt(factor.selected_inverse()[: pattern.p])
    result = np.empty((space.dimension, space.dimension))
    for u, row in enumerate(result):
        member = space.expand(1.0 * (np.arange(space.dimension) == u))
        # tr(|e| |Σ|) bounds the eigenvalues of eΣ, so this step stays well inside the cone.
        step = 1e-3 / (pattern.multiplicity * np.abs(member) @ pattern.outer(deviations))
        below, above = (definite_factor(pattern, entries + h * member).selected_inverse() for h in (-step, step))
        row[:] = space.traces(below - above) / (2 * step)
    return dense_factor((result + result.T) / 2)

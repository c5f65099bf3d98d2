"""The matrix of the score matching equation, M_uv = tr(e_u W e_v), as an operator, a matrix and an inverse."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import add_blocks, block_places, invert_blocks, multiply_blocks, spans
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments, block_offsets

_LARGEST_BLOCK = 256
_LARGEST_ROOT = 3000
_MOST_ROOTS = 1000
_MOST_COARSE = 100
_WIDE_VARIANCE_RATIO = 1e4


class ScoreSystem:
    """M for a space and its moments.

    Row i of K meets only the block of W on i and its neighbors, so M is a sum of such blocks.
    Those of *hubs* are not formed but multiplied through the data.
    """

    def __init__(self, space: Space, moments: Moments) -> None:
        self.space, self.moments = space, moments
        indptr, members, slots = space.pattern.neighborhoods
        sizes = np.diff(indptr)
        self.is_hub = self._hubs(sizes)
        self.hubs = [slice(indptr[i], indptr[i + 1]) for i in np.flatnonzero(self.is_hub)]
        self._places: Ints = np.arange(len(slots))
        self._indptr = indptr
        if self.hubs:
            self._places = spans(indptr[:-1][~self.is_hub], sizes[~self.is_hub])
            self._indptr = np.concatenate(([0], np.cumsum(sizes[~self.is_hub])))
        self._slots = slots[self._places]
        self._blocks = moments.blocks(self._indptr, members[self._places])

    def _hubs(self, sizes: Ints) -> Bools:
        if sizes.max() <= self.moments.dof:
            return sizes > _LARGEST_BLOCK
        indptr, members, _ = self.space.pattern.neighborhoods
        variances = self.moments.variances
        # Rounding in a singular block would swamp the far smaller terms that alone determine its null directions.
        lopsided = np.maximum.reduceat(variances[members], indptr[:-1]) > _WIDE_VARIANCE_RATIO * variances
        delicate = lopsided & (sizes > self.moments.dof)
        return (sizes > _LARGEST_BLOCK) | (delicate & (delicate.sum() <= _MOST_ROOTS))

    def multiply(self, theta: Floats) -> Floats:
        """Mθ, which is tr(e_u W K) for each u."""
        entries = self.space.expand(theta)
        out = multiply_blocks(self._indptr, self._slots, self._blocks, entries)
        slots = self.space.pattern.neighborhoods.slots
        for hub, multiply in zip(self.hubs, self._multipliers, strict=True):
            out[slots[hub]] += multiply(entries[slots[hub]])
        return self.space.collect(out)

    def matrix(self) -> sparse.csr_array:
        """M itself. It has the square of each degree in entries, so it is large if there are hubs."""
        size, basis = self.space.pattern.size, self.space.basis
        rows, columns = block_places(self._indptr)
        total = sparse.csr_array((self._blocks, (self._slots[rows], self._slots[columns])), shape=(size, size))
        if basis is None:
            basis = sparse.eye_array(size, format="csr")
        else:
            total = basis.T @ (total @ basis)
        for hub, multiply in zip(self.hubs, self._multipliers, strict=True):
            part = basis[self.space.pattern.neighborhoods.slots[hub]]
            used = np.unique(part.indices)
            part = part[:, used]
            corner = part.T @ multiply(part.toarray())
            places = (np.repeat(used, len(used)), np.tile(used, len(used)))
            total = total + sparse.csr_array((corner.ravel(), places), shape=total.shape)
        return sparse.csr_array(total)

    def dense(self) -> Floats:
        """M as an array."""
        size, basis = self.space.pattern.size, self.space.basis
        alone = basis is None or (np.diff(basis.indptr) == 1).all()
        if self.hubs or not alone:
            return self.matrix().toarray()
        parameters, factors = self._slots, np.ones(len(self._slots))
        if basis is not None:  # as under a coloring, each entry has one parameter
            size, parameters, factors = self.space.dimension, basis.indices[self._slots], basis.data[self._slots]
        return add_blocks(self._indptr, parameters.astype(np.int64), factors, self._blocks, size)

    @cached_property
    def singular(self) -> Bools:
        """The vertices whose block is singular, or too large to examine."""
        singular = self.is_hub.copy()
        singular[~self.is_hub] = self._inverse_diagonals[1] | (np.diff(self._indptr) > self.moments.dof)
        return singular

    def preconditioner(self) -> Callable[[Floats], Floats]:
        """An approximate inverse of M: the sum of the inverses of each vertex's share of it.

        An edge's entry also stands in the row of its other end. That row resists a change with the variance of this
        vertex given its other members, which is added to the diagonal. So the result holds up under any units.
        """
        pattern = self.space.pattern
        indptr, members, slots = pattern.neighborhoods
        own = self.moments.variances[members]
        regular = ~np.repeat(self.singular, np.diff(indptr))
        own[regular] = 1 / self._inverse_diagonals[0][regular[self._places]]
        own[~regular] *= 0.25
        other = own[_opposite(slots, pattern.p)]
        other[indptr[:-1]] = np.where(self.singular, 1e-2 * self.moments.variances, 0)
        floor = np.where(regular, 0, 1e-10 * self.moments.variances[members])
        inverses = invert_blocks(self._indptr, self._blocks, np.maximum(other, floor)[self._places])[0]
        hub_inverses = [self._hub_inverse(hub, other[hub]) for hub in self.hubs]
        coarse = self._coarse_inverse(other)
        basis = self.space.basis
        norms = 1.0 if basis is None else (basis * basis).sum(axis=0)

        def apply(right: Floats) -> Floats:
            entries = self.space.expand(right / norms)
            out = multiply_blocks(self._indptr, self._slots, inverses, entries)
            for hub, inverse in zip(self.hubs, hub_inverses, strict=True):
                out[slots[hub]] += inverse(entries[slots[hub]])
            return self.space.collect(out) / norms + coarse(right)

        return apply

    def check_semidefinite(self) -> None:
        """Refuse a matrix that cannot be a covariance, as far as the singular blocks reveal."""
        members, offsets = self.space.pattern.neighborhoods.indices[self._places], block_offsets(self._indptr)
        suspects = np.flatnonzero(self._inverse_diagonals[1])
        if len(suspects):
            margin = 1e-6 * self.moments.variances[members]
            suspects = np.flatnonzero(invert_blocks(self._indptr, self._blocks, margin + (margin == 0))[2])
        for k in suspects[np.argsort(np.diff(offsets)[suspects])][:1]:
            raise InputError(
                "The covariance matrix is not positive semidefinite on {variables}. If you have the rows, pass them.",
                np.sort(members[self._indptr[k] : self._indptr[k + 1]]),
            )

    @cached_property
    def _inverse_diagonals(self) -> tuple[Floats, Bools]:
        return invert_blocks(self._indptr, self._blocks, np.zeros(len(self._places)))[1:]

    @cached_property
    def _roots(self) -> dict[int, Floats]:
        """F with F Fᵀ the block, for the hubs that have more members than the data have rows."""
        members, dof = self.space.pattern.neighborhoods.indices, self.moments.dof
        wide = [hub for hub in self.hubs if dof < hub.stop - hub.start and dof <= _LARGEST_ROOT]
        return {hub.start: self.moments.root(members[hub]) for hub in wide}

    @cached_property
    def _multipliers(self) -> list[Callable[[Floats], Floats]]:
        def multiplier(hub: slice) -> Callable[[Floats], Floats]:
            root = self._roots.get(hub.start)
            if root is None:
                return self.moments.multiplier(self.space.pattern.neighborhoods.indices[hub])
            return lambda right: root @ (root.T @ right)

        return [multiplier(hub) for hub in self.hubs]

    def _coarse_inverse(self, shift: Floats) -> Callable[[Floats], Floats | float]:
        """The inverse of M on the directions that no single row sees: an entry between hubs, offset by their leaves.

        A hub with more leaves than rows can offset almost anything, so those directions cost almost nothing.
        """
        _, members, slots = self.space.pattern.neighborhoods
        wide = [(hub, self.is_hub[members[hub]]) for hub in self.hubs if hub.start in self._roots]
        between = np.unique([slot for hub, central in wide for slot in slots[hub][central]])
        if self.space.basis is not None or not len(wide) < len(between) <= _MOST_COARSE:
            return lambda _: 0.0
        directions = np.zeros((len(between), self.space.dimension))
        directions[np.arange(len(between)), between] = 1
        for hub, central in wide:
            root, resistance = self._roots[hub.start], shift[hub][~central]
            offsets = root[~central] @ dense.solve(_woodbury_factor(root[~central], resistance), root[central].T)
            directions[np.ix_(np.searchsorted(between, slots[hub][central]), slots[hub][~central])] = (
                -offsets.T / resistance
            )
        energies = np.array([directions @ self.multiply(direction) for direction in directions])
        scale = np.abs(energies.diagonal()) ** -0.5
        inverse = linalg.pinvh(energies * np.outer(scale, scale)) * np.outer(scale, scale)
        return lambda right: inverse @ (directions @ right) @ directions

    def _hub_inverse(self, hub: slice, shift: Floats) -> Callable[[Floats], Floats]:
        """The inverse of a hub's shifted block: by Woodbury's identity, directly, or failing those its diagonal."""
        members = self.space.pattern.neighborhoods.indices[hub]
        if hub.start in self._roots:
            root = self._roots[hub.start]
            factor = _woodbury_factor(root, shift)
            return lambda r: (r - root @ dense.solve(factor, root.T @ (r / shift))) / shift
        diagonal = self.moments.variances[members] + shift
        if len(members) > _LARGEST_ROOT:
            return lambda r: r / diagonal
        block = self.moments.block(members)
        np.fill_diagonal(block, diagonal * (1 + 1e-12))
        if (lower := dense.factor(block, 0.0, overwrite=True)) is None:
            raise InputError("The covariance matrix is not positive semidefinite on {variables}.", members)
        return lambda r: dense.solve(lower, r)


def _woodbury_factor(root: Floats, shift: Floats) -> Floats:
    """I + Fᵀ diag(shift)⁻¹ F, factored. The margin keeps Woodbury's difference positive in spite of rounding."""
    scaled = root / np.sqrt(shift)[:, None]
    core = scaled.T @ scaled
    core[np.diag_indices_from(core)] += 1 + 1e-15 * core.trace()
    return dense.factor_definite(core)


def _opposite(slots: Ints, p: int) -> Ints:
    """For each place in the rows of a pattern, the place of the same entry in the other end's row."""
    places = np.arange(len(slots))
    return np.where(slots < p, places, np.bincount(slots, places)[slots].astype(np.int64) - places)

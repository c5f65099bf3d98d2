"""The normalizing constant on the cone of matrices that a group of permutations leaves unchanged.

The invariant symmetric matrices are a sum of simple Jordan algebras: each of rank r over the real, complex or
quaternion numbers (d = 1, 2, 4), and repeated k times along the diagonal. On each the integral is the gamma function
of a symmetric cone (Graczyk, Ishi, Kołodziejek and Massam 2022). The blocks are found numerically, from generic
invariant matrices, so the group is never listed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.wishart import LOG_2PI
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.models.permutations import orbits

MOST_VARIABLES = 2000


@dataclass(frozen=True, eq=False)
class Block:
    """A simple component, which acts on the span of the r · k columns of `basis`."""

    basis: Floats
    r: int
    d: int
    k: int

    @property
    def dimension(self) -> int:
        return self.r + self.d * self.r * (self.r - 1) // 2


class InvariantCone:
    """The positive definite matrices unchanged by the permutations whose images are the rows of `images`."""

    def __init__(self, images: Ints) -> None:
        p = images.shape[1]
        if p > MOST_VARIABLES:
            raise InputError(f"A symmetric model takes up to {MOST_VARIABLES:,} variables, not {p:,}.")
        self.labels = orbits((images[:, :, None] * p + images[:, None, :]).reshape(len(images), p * p)).reshape(p, p)
        dimension = np.count_nonzero(np.bincount(np.minimum(self.labels, self.labels.T).ravel()))
        # Two eigenvalues of a generic matrix can be close by chance, which the count of dimensions reveals.
        for seed in range(5):
            self.blocks = _blocks(self.labels, np.random.default_rng(seed))
            if self.blocks and sum(block.dimension for block in self.blocks) == dimension:
                return
        raise NotEstimableError("The matrices that this group leaves unchanged could not be split into blocks.")

    def project(self, matrix: Floats) -> Floats:
        """The average of a matrix over the group."""
        labels = self.labels.ravel()
        return (np.bincount(labels, matrix.ravel()) / np.bincount(labels))[self.labels]

    def log_constant(self, delta: float, D: Floats) -> float:
        """log ∫ det(K)^((δ-2)/2) exp(-tr(KD)/2) dK, for the volume of the trace inner product."""
        D, total = self.project(D), 0.0
        for block in self.blocks:
            r, d, k, n = block.r, block.d, block.k, block.dimension
            shape = k * (delta - 2) / 2 + n / r
            log_determinant = np.linalg.slogdet(block.basis.T @ D @ block.basis)[1] / k
            total += (n - r) / 2 * LOG_2PI + gammaln(shape - d * np.arange(r) / 2).sum() + n / 2 * np.log(k)
            total -= shape * (log_determinant + r * np.log(k / 2))
        return float(total)


def _blocks(labels: Ints, rng: np.random.Generator) -> list[Block]:
    """A generic symmetric member has r eigenspaces of dimension k in each block, and other members link them."""
    from scipy.sparse.csgraph import connected_components

    def generic() -> Floats:
        return rng.standard_normal(labels.max() + 1)[labels]

    first = generic()
    values, vectors = np.linalg.eigh(first + first.T)
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > 1e-10 * np.abs(values).max())
    spaces = np.split(vectors, starts[1:], axis=1)
    squares = (vectors.T @ generic() @ vectors) ** 2
    links = np.add.reduceat(np.add.reduceat(squares, starts, axis=0), starts, axis=1) > 1e-12 * squares.max()
    count, owners = connected_components(links, directed=False)
    others = [generic() for _ in range(5)]
    blocks = []
    for owner in range(count):
        own = [spaces[a] for a in np.flatnonzero(owners == owner)]
        # The members that map one eigenspace to itself form the block's field of numbers.
        d = int(np.linalg.matrix_rank([(own[0].T @ M @ own[0]).ravel() for M in others], rtol=1e-6))
        if d not in (1, 2, 4) or len({space.shape for space in own}) > 1:
            return []
        blocks.append(Block(np.hstack(own), len(own), d, own[0].shape[1]))
    return blocks

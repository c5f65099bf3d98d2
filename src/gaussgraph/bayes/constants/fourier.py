"""The Fourier integral of Wong, Moffa and Kuipers, for a prime graph whose chordal cover H adds τ edges, τ small.

C_G(δ, D) = (2π)^(-τ) ∫ C_H(δ, D + iT) dT, with T on the added edges. The integrand is analytic and its tails fall
like a power, so the trapezoidal rule converges geometrically after whitening and a sinh substitution.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.bayes.constants.normalizer import LogIntegral
from gaussgraph.bayes.prime import Prime
from gaussgraph.bayes.wishart import LOG_2PI, log_constants
from gaussgraph.errors import InputError
from gaussgraph.graphs.chordal import clique_tree
from gaussgraph.linalg import dense

MOST_FILL_EDGES = 5

_ACCURACY = {1: 1e-9, 2: 1e-7, 3: 1e-5, 4: 1e-4}  # what costs next to nothing, by τ
_MOST_POINTS = 2e7
_POINTS_PER_BATCH = 1 << 13


@dataclass(frozen=True, eq=False)
class _Block:
    """A clique (sign 1) or separator (sign -1) of the cover, which gives C_H the factor det(D + iT)^(-power)."""

    members: Ints
    sign: int
    power: float
    factor: Floats
    edges: Ints  # the added edges that it holds
    touched: Ints  # their ends, as positions among the members
    ends: Ints  # the same as pairs of positions in `touched`

    @cached_property
    def inverse(self) -> Floats:
        return dense.inverse(self.factor)

    @cached_property
    def reduced(self) -> Floats:
        """The Schur complement of D on the touched vertices, which is all that T can change."""
        return np.linalg.inv(self.inverse[np.ix_(self.touched, self.touched)])

    def shifted(self, t: Floats) -> np.ndarray:
        """`reduced` + iT, with the points last."""
        matrix = np.repeat(self.reduced[:, :, None].astype(complex), t.shape[1], axis=2)
        first, second = self.ends.T
        matrix.imag[first, second] = matrix.imag[second, first] = t[self.edges]
        return matrix

    def log_determinant_ratio(self, t: Floats) -> np.ndarray:
        """log det(D + iT) - log det D. Each pivot has a positive real part, which fixes the branch."""
        matrix = self.shifted(t)
        for a in range(len(matrix) - 1):
            multipliers = matrix[a + 1 :, a] / matrix[a, a]
            for b in range(a + 1, len(matrix)):
                matrix[b, a + 1 : b + 1] -= matrix[b, a] * multipliers[: b - a]
        pivots = matrix[np.arange(1, len(matrix)), np.arange(1, len(matrix))]
        pivots /= dense.factor_definite(self.reduced).diagonal()[1:, None] ** 2
        real, imaginary = pivots.real.copy(), pivots.imag.copy()
        return np.log((real**2 + imaginary**2).prod(axis=0)) / 2 + 1j * np.arctan(imaginary / real).sum(axis=0)

    def curvature(self) -> Floats:
        """The second derivatives of `log_determinant_ratio` at zero."""
        i, j = self.touched[self.ends.T]
        B = self.inverse
        return 2 * (B[i[:, None], i] * B[j[:, None], j] + B[i[:, None], j] * B[j[:, None], i])


class FourierIntegral:
    """The normalizing constant of a prime, and its mean."""

    def __init__(self, prime: Prime, tolerance: float) -> None:
        self.prime, self.tau = prime, len(prime.fill)
        if self.tau > MOST_FILL_EDGES:
            raise InputError(
                f"The Fourier integral takes up to {MOST_FILL_EDGES} fill edges in a prime component, and the one on "
                f"{{variables}} needs {self.tau:,}. Use method='monte-carlo'.",
                range(prime.pattern.p),
            )
        # With a unit diagonal in D, nothing overflows in any units.
        self.deviations = np.sqrt(prime.D[: prime.pattern.p])
        self.blocks = list(_blocks(prime, prime.completion / np.outer(self.deviations, self.deviations)))
        self.moving = [block for block in self.blocks if len(block.edges)]
        curvature = np.zeros((self.tau, self.tau))
        for block in self.moving:
            curvature[np.ix_(block.edges, block.edges)] += block.sign * block.power * block.curvature()
        scale = np.sqrt(curvature.diagonal())
        values, vectors = np.linalg.eigh(curvature / np.outer(scale, scale))
        self.whitener = (vectors / np.sqrt(values)) @ vectors.T / scale[:, None]
        self.folded = _folded_axes(prime)
        rounding = 1e-14 * prime.delta  # no grid can do better
        self._refine(max(rounding, min(tolerance, _ACCURACY.get(self.tau, 1e-3))))

    def log_constant(self) -> LogIntegral:
        of_cover = sum(block.sign * float(log_constants(self.prime.delta, block.factor)) for block in self.blocks)
        value = of_cover + np.log(self.integral) + np.linalg.slogdet(self.whitener)[1] - self.tau * LOG_2PI
        of_units = (self.prime.delta + self.prime.pattern.degrees) @ np.log(self.deviations)
        rounding = 1e-14 * (abs(of_cover) + abs(of_units))
        return LogIntegral(float(value - of_units), "fourier", numerical_error=float(self.error + rounding))

    def mean(self) -> Floats:
        """The entries of E K: the closed form on the cover at D + iT, averaged against the integrand."""
        if self.prime.is_diagonal:
            return self.prime.diagonal_mean()
        averages = [np.zeros_like(block.reduced) for block in self.moving]
        for shift in (0, 0.5):
            for t, terms, _ in self._terms(shift):
                for block, average in zip(self.moving, averages, strict=True):
                    average += (np.linalg.inv(block.shifted(t).T).T @ terms).real / (2 * self.integral)
        mean = np.zeros_like(self.prime.completion)
        for block in self.blocks:
            mean[np.ix_(block.members, block.members)] += 2 * block.sign * block.power * block.inverse
        for block, average in zip(self.moving, averages, strict=True):
            lift = block.inverse[:, block.touched] @ block.reduced
            change = lift @ (average - np.linalg.inv(block.reduced)) @ lift.T
            mean[np.ix_(block.members, block.members)] += 2 * block.sign * block.power * change
        return self.prime.pattern.entries(mean) / self.prime.pattern.outer(self.deviations)

    def _refine(self, tolerance: float) -> None:
        """Compare the rule with its shift by half a step, whose leading error is the opposite, and average them."""
        degrees = self.prime.delta + 3
        self.width = np.sqrt(degrees)
        self.step = min(1.3, 9 / np.log(1 / tolerance)) / self.width
        self.reach = np.arccosh((tolerance / 30) ** (-1 / (degrees - 1)))
        while True:
            sums = np.zeros((2, 2))
            for row, shift in zip(sums, (0, 0.5), strict=True):
                for _, terms, outermost in self._terms(shift):
                    row += terms.real.sum(), np.abs(terms[outermost]).sum()
            self.integral, rim = sums.mean(axis=0)
            coarseness, truncation = abs(sums[0, 0] - self.integral) / abs(self.integral), rim / abs(self.integral)
            self.error = max(coarseness + truncation, tolerance / 10)  # the two rules can agree by chance
            if not self.error > tolerance or (3.5 * self.reach / self.step) ** self.tau > _MOST_POINTS:
                return
            self.step *= 0.75 if coarseness > tolerance / 2 else 1
            self.reach *= 1.25 if truncation > tolerance / 2 else 1

    def _terms(self, shift: float) -> Iterator[tuple[Floats, np.ndarray, np.ndarray]]:
        """Batches of points, the rule's terms there, and which points are on the rim."""
        half = int(np.ceil(self.reach / self.step))
        x = self.step * np.arange(-half - shift, half + shift + 0.5)
        nodes, weights = self.width * np.sinh(x), self.step * self.width * np.cosh(x)
        starts = np.where(self.folded, len(x) // 2, 0)
        shape = len(x) - starts
        for start in range(0, shape.prod(), _POINTS_PER_BATCH):
            numbers = np.arange(start, min(start + _POINTS_PER_BATCH, shape.prod()))
            index = np.array(np.unravel_index(numbers, shape)) + starts[:, None]
            t = self.whitener @ nodes[index]
            exponent = sum(-block.sign * block.power * block.log_determinant_ratio(t) for block in self.moving)
            copies = 1 << np.count_nonzero(2 * index[self.folded] >= len(x), axis=0)
            terms = np.exp(exponent) * (weights[index].prod(axis=0) * copies)
            yield t, terms, ((index == 0) | (index == len(x) - 1)).any(axis=0)


def _folded_axes(prime: Prime) -> Bools:
    """The axes of which the positive half is enough.

    -T gives the conjugate of T, which folds one axis. If D is diagonal, the sign of each vertex can be changed, which
    folds all the axes of a spanning forest of the added edges.
    """
    if not prime.is_diagonal:
        return np.arange(len(prime.fill)) == 0
    trees, folded = np.arange(prime.pattern.p), []
    for a, b in prime.fill:
        folded.append(trees[a] != trees[b])
        trees[trees == trees[a]] = trees[b]
    return np.array(folded)


def _blocks(prime: Prime, D: Floats) -> Iterator[_Block]:
    tree = clique_tree(prime.cover)
    assert tree is not None
    for sign, groups in ((1, tree.parts), (-1, tree.separators)):
        for members in map(np.array, filter(None, groups.tolist())):
            position = np.full(prime.pattern.p, -1)
            position[members] = np.arange(len(members))
            edges = np.flatnonzero((position[prime.fill] >= 0).all(axis=1))
            touched, ends = np.unique(position[prime.fill[edges]], return_inverse=True)
            factor = dense.factor_definite(D[members[:, None], members])
            yield _Block(
                members, sign, (prime.delta + len(members) - 1) / 2, factor, edges, touched, ends.reshape(-1, 2)
            )

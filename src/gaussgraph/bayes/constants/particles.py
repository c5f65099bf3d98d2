"""Monte Carlo on the rows of the Cholesky factor of K, for the constant of a prime and for exact draws.

As in Atay-Kayis and Massam (2005), K = ΦᵀΦ, the entries of Φ on the graph are free, and those on fill edges follow
from the zeros of K. Here each row of Φ is drawn given its fill entries, which leaves a weight of at most one. A row
depends only on its subtree of the elimination tree, so each subtree keeps a population of its own: resampling them
estimates the constant, and rejecting by the weights leaves exact, independent draws.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.constants.populations import MOST_STEPS_PER_PARTICLE, mean_weights, resample
from gaussgraph.bayes.prime import Prime
from gaussgraph.bayes.wishart import log_row_constant
from gaussgraph.graphs.chordal import perfect_order
from gaussgraph.linalg import dense
from gaussgraph.linalg.pattern import Pattern, pair_keys

_SPREAD_BEFORE_RESAMPLING = 1.0


@dataclass(frozen=True, eq=False)
class _Row:
    """One row of Φ. Its family is its free later neighbors, its later neighbors by fill, and last its own vertex.

    A particle carries, for some fill edges, the sum that the rows so far have put in that entry of K. The row takes
    those of its own fill edges and hands on those among its later neighbors, `pairs`.
    """

    family: Ints
    free: int
    degrees: float
    factor: Floats  # of D on the family
    regression: Floats  # from normals, fill entries and diagonal to the free entries
    pairs: Ints  # shape (2, count), as positions in the family
    children: list[tuple[int, Ints]]  # earlier rows, and where their pairs go among this row's fill edges and pairs

    @property
    def fill(self) -> int:
        return len(self.family) - self.free - 1

    def draw(self, sums: Floats, tilted: bool, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The row for each particle, and minus the log of its weight. The row is added to `sums`.

        If `tilted`, the diagonal is rescaled toward its law given the sums, and a weight may exceed one.
        """
        phi = np.empty((len(self.family), sums.shape[1]))
        half_square, penalty = rng.standard_gamma(self.degrees / 2, sums.shape[1]), np.zeros(sums.shape[1])
        slope, pivot = self.factor[-1, self.free : -1], self.factor[-1, -1]
        whitened = self.factor[self.free : -1, self.free : -1].T @ sums[: self.fill]
        pull = np.einsum("ij,ij->j", whitened, whitened)
        if tilted and self.fill:
            stiffness = 1 + slope @ slope / pivot**2
            scale = (0.5 + np.sqrt(0.25 + pull * (stiffness * (pivot / self.degrees) ** 2))) / stiffness
            penalty = half_square * (scale - 1) - self.degrees / 2 * np.log(scale)
            half_square *= scale
        square = half_square * (2 / pivot**2)
        penalty += pull / (2 * square)
        if slope.any():
            penalty += square * (slope @ slope / 2) - slope @ whitened
        np.sqrt(square, out=phi[-1])
        if self.pairs.size or not tilted:
            np.divide(sums[: self.fill], -phi[-1], out=phi[self.free : -1])
            rng.standard_normal(out=phi[: self.free])
            phi[: self.free] = self.regression @ phi
            sums[self.fill :] += phi[self.pairs[0]] * phi[self.pairs[1]]
        return phi, penalty


class FactorRows:
    """The rows of Φ for one prime, in an elimination order."""

    def __init__(self, prime: Prime) -> None:
        self.prime = prime
        self.order, self.families = _elimination(prime)
        self.steps = _steps(self.families)

    @cached_property
    def rows(self) -> list[_Row]:
        return _plan(self.prime, self.order, self.families)

    @cached_property
    def width(self) -> int:
        return max(len(row.family) + row.pairs.size for row in self.rows)

    def survivors(self, size: int, rng: np.random.Generator) -> Floats:
        """The entries of exact, independent draws of K: as many as are left of `size` particles."""
        pending: dict[int, Floats] = {}
        history = []
        for number, row in enumerate(self.rows):
            count = min((pending[child].shape[1] for child, _ in row.children), default=size)
            if not count:
                return np.empty((0, self.prime.pattern.size))
            sums = np.zeros((row.fill + row.pairs.shape[1], count))
            for child, places in row.children:
                sums[places] += pending.pop(child)[:, :count]
            phi, penalty = row.draw(sums, False, rng)
            kept = np.flatnonzero(penalty < rng.standard_exponential(count)) if row.fill else np.arange(count)
            pending[number] = sums[row.fill :, kept]
            history.append((phi, kept))
        return self._assemble(history, min(sums.shape[1] for sums in pending.values()))

    def _assemble(self, history: list[tuple[Floats, Ints]], count: int) -> Floats:
        """Trace the survivors back from the roots to the leaves, and add up their rows."""
        entries = np.zeros((self.prime.pattern.size, count))
        inherited: dict[int, Ints] = {}
        for number, row in reversed(list(enumerate(self.rows))):
            phi, kept = history[number]
            chosen = kept[inherited.pop(number, slice(count))]
            inherited.update({child: chosen for child, _ in row.children})
            slots = np.tril(self.prime.pattern.locate(row.family[:, None], row.family) + 1) - 1
            a, b = np.nonzero(slots >= 0)
            phi = phi[:, chosen]
            entries[slots[a, b]] += phi[a] * phi[b]
        return entries.T

    @cached_property
    def _log_bound(self) -> float:
        """The constant if every weight were one."""
        total = 0.0
        for row in self.rows:
            pivots = np.log(row.factor.diagonal())
            total += float(log_row_constant(self.prime.delta, row.free, pivots[-1], pivots[: row.free].sum()))
        return total

    def log_estimates(self, populations: int, size: int, rng: np.random.Generator) -> Floats:
        pending: dict[int, tuple[Floats, Floats]] = {}
        totals = np.full(populations, self._log_bound)
        for number, row in enumerate(self.rows):
            if not row.fill and not row.pairs.size:
                continue
            sums, penalty = np.zeros((row.fill + row.pairs.shape[1], populations * size)), np.zeros(populations * size)
            for child, places in row.children:
                child_sums, child_penalty = pending.pop(child)
                sums[places] += child_sums
                penalty += child_penalty
            penalty += row.draw(sums, True, rng)[1]
            sums = sums[row.fill :]
            if not len(sums) or penalty.var() > _SPREAD_BEFORE_RESAMPLING:
                logs, weights = mean_weights(-penalty, populations)
                totals += logs
                sums = sums.take(resample(weights, rng), axis=1) if len(sums) else sums
                penalty = np.zeros(populations * size)
            pending[number] = sums, penalty
        return totals


def _elimination(prime: Prime) -> tuple[Ints, list[Ints]]:
    """An order, and the later neighbors of each vertex in it after filling.

    The order of the cover makes the least fill. A banded order shares the free entries more evenly among the rows,
    which evens the weights, so it is taken if it is not much dearer.
    """
    pattern, sparsest = prime.pattern, perfect_order(prime.cover)
    assert sparsest is not None
    options = [(order, _later_neighbors(pattern, order)) for order in (sparsest, prime.banded_order)]
    free = [np.bincount(np.argsort(order)[pattern.edges].min(axis=1), minlength=pattern.p) for order, _ in options]
    costs = [_steps(later) * (counts.var() + 0.1) for (_, later), counts in zip(options, free, strict=True)]
    return options[1] if costs[1] < costs[0] and _steps(options[1][1]) < MOST_STEPS_PER_PARTICLE else options[0]


def _later_neighbors(pattern: Pattern, order: Ints) -> list[Ints]:
    """For each place in the order, its later neighbors after filling, earliest first."""
    ends = np.argsort(order)[pattern.edges]
    joined = np.zeros((pattern.p, pattern.p), dtype=bool)
    joined[ends.min(axis=1), ends.max(axis=1)] = True
    families = []
    for row in joined:
        later = np.flatnonzero(row)
        joined[later[:1], later[1:]] = True
        families.append(order[later])
    return families


def _steps(families: list[Ints]) -> float:
    return float(sum(len(later) ** 2 + 8 * len(later) + 20 for later in families))


def _plan(prime: Prime, order: Ints, families: list[Ints]) -> list[_Row]:
    pattern, D, rank = prime.pattern, prime.completion, np.argsort(order)
    absent = ~pattern.mask()
    waiting: list[list[tuple[int, Ints]]] = [[] for _ in order]
    rows = []
    for number, (v, later) in enumerate(zip(order, families, strict=True)):
        filled = later[absent[v, later]]
        family = np.concatenate((later[~absent[v, later]], filled, [v]))
        free = len(later) - len(filled)
        pairs = np.array(np.nonzero(absent[family[:-1, None], family[:-1]] & (family[:-1, None] < family[:-1])))
        handed_on = pair_keys(pattern.p, *family[pairs])
        keys = np.concatenate((pair_keys(pattern.p, filled, v), handed_on))
        sorter = np.argsort(keys)
        children: list[tuple[int, Ints]] = [
            (child, sorter[np.searchsorted(keys, held, sorter=sorter)]) for child, held in waiting[number]
        ]
        if len(handed_on):
            waiting[rank[later[0]]].append((number, handed_on))
        factor = dense.factor_definite(D[family[:, None], family])
        root = lapack.dtrtri(factor[:free, :free], lower=1)[0].T if free else np.empty((0, 0))
        regression = np.hstack((root, -root @ factor[free:, :free].T))
        rows.append(_Row(family, free, prime.delta + free, factor, regression, pairs, children))
    return rows

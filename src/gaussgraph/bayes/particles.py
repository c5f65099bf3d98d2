"""Monte Carlo on the rows of the Cholesky factor of K, for the constant of a prime and for exact draws.

As in Atay-Kayis and Massam (2005), K = ΦᵀΦ, the entries of Φ on the graph are free, and those on fill edges follow
from the zeros of K. Here each row of Φ is drawn given its fill entries, which leaves a weight of at most one. A row
depends only on its subtree of the elimination tree, so each subtree keeps a population of its own: resampling them
estimates the constant, and rejecting by the weights leaves exact, independent draws.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.normalizer import STANDARD_ERRORS, LogIntegral
from gaussgraph.bayes.prime import Prime
from gaussgraph.bayes.wishart import log_row_constant
from gaussgraph.errors import InputError
from gaussgraph.graphs.chordal import perfect_order
from gaussgraph.linalg.pattern import pair_keys
from gaussgraph.runtime.threads import map_threads

_STEPS_ALLOWED = 1e9  # unless the number of draws is given
_MOST_STEPS_PER_PARTICLE = 2e7
_VALUES_PER_POPULATION = 1 << 22
_LEAST_POPULATIONS = 24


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

    def draw(self, sums: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The row for each particle, and minus the log of its weight. The row is added to `sums`."""
        phi = np.empty((len(self.family), sums.shape[1]))
        rng.standard_gamma(self.degrees / 2, out=phi[-1])
        np.sqrt(phi[-1] * (2 / self.factor[-1, -1] ** 2), out=phi[-1])
        np.divide(sums[: self.fill], -phi[-1], out=phi[self.free : -1])
        if self.free:
            rng.standard_normal(out=phi[: self.free])
            phi[: self.free] = self.regression @ phi
        sums[self.fill :] += phi[self.pairs[0]] * phi[self.pairs[1]]
        psi = self.factor[self.free :, self.free : -1].T @ phi[self.free :]
        return phi, np.einsum("ij,ij->j", psi, psi) / 2


class Rows:
    """The rows of Φ for one prime, in an elimination order."""

    def __init__(self, prime: Prime) -> None:
        self.prime = prime
        order = perfect_order(prime.cover)
        assert order is not None
        rank = np.argsort(order)
        later = np.bincount(rank[prime.cover.edges].min(axis=1), minlength=len(order))
        self.steps = float((later**2 + 8 * later + 20).sum())
        if self.steps > _MOST_STEPS_PER_PARTICLE:
            raise InputError(
                f"Monte Carlo would take too long on a prime component with {len(prime.fill):,} fill edges. "
                "Try method='laplace'."
            )
        self.rows = _plan(prime, order, rank)
        self.largest_population = max(64, _VALUES_PER_POPULATION // max(r.fill + r.pairs.size for r in self.rows))

    def log_constant(self, rng: np.random.Generator, tolerance: float, draws: int | None) -> LogIntegral:
        """Average independent populations: `draws` particles in all, or else until the error meets the tolerance."""
        allowed = draws or _STEPS_ALLOWED / self.steps
        size = int(max(2, min(max(allowed / _LEAST_POPULATIONS, 0 if draws else 64), 4096, self.largest_population)))
        most = max(_LEAST_POPULATIONS, round(allowed / size))
        logs: list[float] = []
        wanted = most if draws else _LEAST_POPULATIONS
        while len(logs) < wanted:
            logs += map_threads(lambda r: self._log_mean_weight(size, r), rng.spawn(wanted - len(logs)))
            value, error = _log_average(np.array(logs))
            if STANDARD_ERRORS * error > tolerance:
                wanted = int(min(most, 1.1 * len(logs) * (STANDARD_ERRORS * error / tolerance) ** 2))
        return LogIntegral(float(self._log_bound() + value), "monte-carlo", error)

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
            phi, penalty = row.draw(sums, rng)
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

    def _log_bound(self) -> float:
        """The constant if every weight were one."""
        total = 0.0
        for row in self.rows:
            pivots = np.log(row.factor.diagonal())
            total += float(log_row_constant(self.prime.delta, row.free, pivots[-1], pivots[: row.free].sum()))
        return total

    def _log_mean_weight(self, size: int, rng: np.random.Generator) -> float:
        """The log of an unbiased estimate, from one population for each subtree."""
        pending: dict[int, tuple[Floats, Floats]] = {}
        total = 0.0
        for number, row in enumerate(self.rows):
            if not row.fill and not row.pairs.size:
                continue
            sums, penalty = np.zeros((row.fill + row.pairs.shape[1], size)), np.zeros(size)
            for child, places in row.children:
                child_sums, child_penalty = pending.pop(child)
                sums[places] += child_sums
                penalty += child_penalty
            penalty += row.draw(sums, rng)[1]
            sums = sums[row.fill :]
            if row.fill:
                weights = np.exp(penalty.min() - penalty)
                if not len(sums) or weights.sum() ** 2 < 0.7 * size * (weights @ weights):
                    total += np.log(weights.mean()) - penalty.min()
                    sums, penalty = sums.take(_resample(weights, rng), axis=1) if len(sums) else sums, np.zeros(size)
            pending[number] = sums, penalty
        return total


def _plan(prime: Prime, order: Ints, rank: Ints) -> list[_Row]:
    pattern, D = prime.pattern, prime.completion
    indptr, indices, _ = prime.cover.neighbors
    absent = np.zeros((pattern.p, pattern.p), dtype=bool)
    absent[prime.fill[:, 0], prime.fill[:, 1]] = absent[prime.fill[:, 1], prime.fill[:, 0]] = True
    waiting: list[list[tuple[int, Ints]]] = [[] for _ in order]
    rows = []
    for number, v in enumerate(order):
        later = indices[indptr[v] : indptr[v + 1]]
        later = later[rank[later] > number]
        filled = later[absent[v, later]]
        family = np.concatenate((later[~absent[v, later]], filled, [v]))
        free = len(later) - len(filled)
        pairs = np.array(np.nonzero(absent[family[:-1, None], family[:-1]] & (family[:-1, None] < family[:-1])))
        handed_on = pair_keys(pattern.p, *family[pairs])
        keys = np.concatenate((pair_keys(pattern.p, filled, v), handed_on))
        sorter = np.argsort(keys)
        children = [(child, sorter[np.searchsorted(keys, held, sorter=sorter)]) for child, held in waiting[number]]
        if len(handed_on):
            waiting[rank[later].min()].append((number, handed_on))
        factor = np.linalg.cholesky(D[family[:, None], family])
        root = lapack.dtrtri(factor[:free, :free], lower=1)[0].T if free else np.empty((0, 0))
        regression = np.hstack((root, -root @ factor[free:, :free].T))
        rows.append(_Row(family, free, prime.delta + free, factor, regression, pairs, children))
    return rows


def _resample(weights: Floats, rng: np.random.Generator) -> Ints:
    """Systematic resampling, shuffled because populations are later paired by position."""
    edges = np.cumsum(weights)
    edges = np.minimum(edges * (len(weights) / edges[-1]) + rng.random(), len(weights)).astype(np.int64)
    edges[-1] = len(weights)
    return rng.permutation(np.repeat(np.arange(len(weights)), np.diff(edges, prepend=0)))


def _log_average(logs: Floats) -> tuple[float, float]:
    """The log of the mean of unbiased estimates, and its standard error.

    The sample variance of very skewed estimates is too small, so it is taken from that of their logs, as if they
    were lognormal. Beyond that, the error is what separates the mean of such estimates from their median.
    """
    variance = logs.var(ddof=1) * (len(logs) - 1) / (len(logs) - 3)
    error = min(np.sqrt(np.expm1(min(variance, 100)) / len(logs)), variance / 2 + np.sqrt(variance))
    return float(logs.max() + np.log(np.exp(logs - logs.max()).mean())), float(error)

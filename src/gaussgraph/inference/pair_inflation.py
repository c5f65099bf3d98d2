"""How much more the partial correlations of single pairs vary than normal theory says, by sandwiches.

One pair's sandwich is noisy. So it departs from the mean over all pairs only as far as the pairs' spread exceeds that
noise: not at all on Gaussian rows, and almost wholly on many rows of a questionnaire.
"""

from itertools import combinations

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.pattern import Pattern

FEWEST_UNITS = 8
"""A sandwich over fewer clusters says too little."""

_VALUES_SAMPLED, _FEWEST_PAIRS, _MOST_PAIRS = 2_000_000, 300, 2000
_VALUES_PER_STRIP = 1 << 15
_LEAST_RATIO = 1e-3
_STUDENT = 1.25  # as in residual_products


class PairInflation:
    """The inflation for each of some `groups` of rows, which may have `units`, such as people, in common.

    Parameters
    ----------
    residuals
        p × n: each variable less its regression on its neighbors in the `graph`.
    groups, units
        A number from zero for each row. Rows of different units are independent; by default each row is one.
    """

    def __init__(self, residuals: Floats, graph: Pattern, groups: Ints, units: Ints | None = None) -> None:
        self.graph, self.sizes, n = graph, np.bincount(groups), len(groups)
        self.u = np.ascontiguousarray(residuals / np.sqrt(np.maximum((residuals**2).mean(axis=1), 1e-300))[:, None])
        units = np.arange(n) if units is None else np.unique(units, return_inverse=True)[1]
        cells, places = np.unique(np.column_stack((groups, units)), axis=0, return_inverse=True)
        self.summing = None if len(cells) == n and (np.diff(places.ravel()) > 0).all() else summing(places.ravel())
        self.cell_sizes, self.cell_units = np.bincount(places.ravel()), cells[:, 1]
        self.bounds = np.searchsorted(cells[:, 0], np.arange(len(self.sizes) + 1))
        self.is_crossed = len(cells) > units.max() + 1
        count = int(np.clip(_VALUES_SAMPLED // n, _FEWEST_PAIRS, _MOST_PAIRS))
        absent, edges = some_absent(graph, count), graph.edges[:: -(-len(graph.edges) // count) or 1]
        self._rules: list[tuple[Floats, Floats, Floats]] = []
        for pairs in (absent, edges):
            ratios, noises = self._measured(pairs if len(pairs) else np.concatenate((absent, edges)))
            mean = self._rules[0][0] if self._rules else ratios.mean(axis=1, keepdims=True)
            noise = noises.mean(axis=1, keepdims=True)
            logs = np.log(ratios / mean) + noise / 2
            # Two imagined ratios of one keep a lone sandwich from being trusted for its noise.
            trust = np.maximum(1 - noise * (logs.shape[1] + 2) / ((logs**2).sum(axis=1, keepdims=True) + 1e-300), 0)
            self._rules.append((mean, noise, trust))
        self._measures_all = graph.p * (graph.p - 1) // 2 <= count

    @property
    def typical(self) -> float:
        """The mean factor of the pairs that are no edge."""
        return float(self._rules[0][0][0, 0])

    def factors(self, pairs: Ints, variances: Floats, notable: Bools) -> Floats:
        """The factor of each of the groups' `variances`, for their differences if there are several groups.

        Among many pairs, only edges and the `notable` are measured singly. Where the pooled rows and the groups' own
        disagree, the larger variance is taken. So is the largest for any two groups, if they have units in common.
        """
        is_edge = self.graph.locate(*pairs.T) >= 0
        found = np.repeat(self._rules[0][0], len(pairs), axis=1)
        for kind, (mean, noise, trust) in zip((~is_edge, is_edge), self._rules, strict=True):
            if trust.any() and len(chosen := np.flatnonzero(kind & (notable | is_edge | self._measures_all))):
                logs = np.log(self._measured(pairs[chosen])[0] / mean) + noise / 2
                found[:, chosen] = mean * np.exp(trust * logs) * (1 + _STUDENT * trust * noise)
        if self.is_crossed or len(found) == 1:
            return found.max(axis=0, keepdims=True)
        pooled, own = found[:1], found[1:]
        return np.where((own * variances).sum(axis=0) > (pooled * variances).sum(axis=0), own, pooled)

    def _measured(self, pairs: Ints) -> tuple[Floats, Floats]:
        """Each version of the sandwich over the Gaussian variance, and the relative variance of that estimate."""
        step, found = max(_VALUES_PER_STRIP // self.u.shape[1], 1), []
        for start in range(0, len(pairs), step):
            terms = influences(self.u, pairs[start : start + step])
            found.append([_sandwich(*version) for version in self._versions(terms)])
        ratios, noises = np.concatenate(found, axis=2).transpose(1, 0, 2)
        return np.maximum(ratios, _LEAST_RATIO), noises

    def _versions(self, terms: Floats) -> list[tuple[Floats, float]]:
        """Sums over units, each with the sum of squares that independent Gaussian rows would give."""
        sums, own = terms if self.summing is None else (self.summing @ terms.T).T, []
        for size, start, stop in zip(self.sizes, self.bounds[:-1], self.bounds[1:], strict=True):
            part, shares = sums[:, start:stop], self.cell_sizes[start:stop] / size
            own.append((part - part.sum(axis=1, keepdims=True) * shares, size * (1 - shares @ shares)))
        if not self.is_crossed:
            return [(sums, float(self.sizes.sum())), *own] if len(own) > 1 else own
        spread = np.zeros((len(own), len(terms), self.cell_units.max() + 1))
        for g, (part, _) in enumerate(own):
            spread[g][:, self.cell_units[self.bounds[g] : self.bounds[g + 1]]] = part / self.sizes[g]
        scales = [expected / size**2 for (_, expected), size in zip(own, self.sizes, strict=True)]
        return [(spread[g] - spread[h], scales[g] + scales[h]) for g, h in combinations(range(len(own)), 2)]


def influences(u: Floats, pairs: Ints) -> Floats:
    """Pairs × rows: each row's pull on Fisher's z, from the residuals `u` (p × n) of unit variance."""
    x, y = (u[end] for end in pairs.T)
    terms = x * y
    r = terms.mean(axis=1, keepdims=True)
    return (terms - r / 2 * (x * x + y * y)) / np.maximum(1 - r * r, 1e-12)


def some_absent(graph: Pattern, count: int) -> Ints:
    """The pairs that are not edges: all of them, or about `count` that are always the same."""
    p = graph.p
    if p * (p - 1) // 2 <= 2 * count:
        pairs = Pattern.complete(p).edges
    else:
        first, steps = np.random.default_rng(0).integers((0, 1), p, (count, 2)).T
        pairs = Pattern.from_pairs(p, np.column_stack((first, (first + steps) % p))).edges
    return pairs[graph.locate(*pairs.T) < 0]


def _sandwich(sums: Floats, expected: float) -> tuple[Floats, Floats]:
    squares = sums * sums
    total = np.maximum(squares.sum(axis=1), 1e-300)
    return total / expected, np.einsum("ij,ij->i", squares, squares) / total / total - 1 / sums.shape[1]


def summing(groups: Ints, weights: Floats | None = None) -> sparse.csr_array:
    """The matrix that sums rows by group."""
    return sparse.csr_array((np.ones(len(groups)) if weights is None else weights, (groups, np.arange(len(groups)))))

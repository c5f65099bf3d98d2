"""Every graph on a few vertices. Graph g has the k-th edge of the complete graph if bit k of g is set.

Log constants and means both add over a decomposition, so only the prime graphs need integrals.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import permutations

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.bayes import wishart
from gaussgraph.bayes.constants.fourier import FourierIntegral
from gaussgraph.bayes.laws.g_wishart import TOLERANCE
from gaussgraph.bayes.prime import Prime
from gaussgraph.linalg import dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.progress import task

MOST_VERTICES = 6

VALUE, ERROR, MEAN = 0, 1, slice(2, None)
"""The columns of a table: the log constant, its error, and perhaps the entries of E K on the complete graph."""


def edge_indicators(p: int) -> Bools:
    """Which edges each graph has."""
    pairs = p * (p - 1) // 2
    return (np.arange(1 << pairs)[:, None] >> np.arange(pairs) & 1).astype(bool)


def constants(delta: float, D: Floats, decomposable: bool = False, *, with_means: bool = False) -> Floats:
    """The table. If `decomposable`, the rows of other graphs are NaN."""
    p = len(D)
    if with_means or np.count_nonzero(D) > p:
        return _tabulate(p, lambda members, graph: _integrate(members, graph, delta, D, with_means), decomposable)
    logs = np.log(D.diagonal())
    table = _identity_constants(p, delta, decomposable).copy()
    table[:, VALUE] -= (delta * logs.sum() + edge_indicators(p) @ logs[Pattern.complete(p).edges].sum(axis=1)) / 2
    return table


@lru_cache(16)
def _identity_constants(p: int, delta: float, decomposable: bool) -> Floats:
    """With D = I, graphs that differ only in their numbering share a constant."""
    known: dict[tuple[int, int], Floats] = {}

    def integrate(members: Ints, graph: Pattern) -> Floats:
        key = graph.p, int(_renumbered_bits(graph.p)[:, graph.edges[:, 0], graph.edges[:, 1]].sum(axis=1).min())
        if key not in known:
            known[key] = _integrate(members, graph, delta, np.eye(p), False)
        return known[key]

    return _tabulate(p, integrate, decomposable)


@cache
def _renumbered_bits(k: int) -> Ints:
    """The bit of each pair, under every numbering of k vertices."""
    complete, orders = Pattern.complete(k), np.array(list(permutations(range(k))))
    return 1 << (complete.locate(orders[:, :, None], orders[:, None, :]) - k).clip(0)


def _integrate(members: Ints, graph: Pattern, delta: float, D: Floats, with_mean: bool) -> Floats:
    """The row of a prime graph on these vertices."""
    whole, block = Pattern.complete(len(D)), D[members[:, None], members]
    row = np.zeros(2 + with_mean * whole.size)
    if graph.size == graph.p * (graph.p + 1) // 2:
        factor = dense.factor_definite(block)
        row[VALUE], mean = wishart.log_constants(delta, factor), graph.entries(wishart.mean_blocks(delta, factor))
    else:
        integral = FourierIntegral(Prime(graph, delta, graph.entries(block)), TOLERANCE)
        constant = integral.log_constant()
        row[VALUE], row[ERROR], mean = constant.value, constant.error, integral.mean() if with_mean else row[:0]
    if with_mean:
        row[MEAN][whole.locate(members[graph.rows], members[graph.columns])] = mean
    return row


def _tabulate(p: int, integrate: Callable[[Ints, Pattern], Floats], decomposable: bool) -> Floats:
    """Fill a table for each set of vertices, smaller sets first. Sets are bits too."""
    edges = Pattern.complete(p).edges
    ends, bits = (1 << edges).sum(axis=1), 1 << np.arange(len(edges))
    within = [int(bits[ends & subset == ends].sum()) for subset in range(1 << p)]
    everything = np.arange(1 << len(edges))
    graphs = [everything[everything & ~pairs == 0] for pairs in within]
    width = len(integrate(np.arange(1), Pattern.complete(1)))
    tables = [np.zeros((1, width))]

    def rows(subset: int, of: Ints) -> Floats:
        return tables[subset][np.searchsorted(graphs[subset], of & within[subset])]

    for subset in range(1, 1 << p):
        table, left = np.full((len(graphs[subset]), width), np.nan), np.arange(len(graphs[subset]))
        for first, second in _covers(subset):
            shared, across = within[first & second], within[subset] & ~(within[first] | within[second])
            splits = graphs[subset][left] & (shared | across) == shared
            if splits.any():
                found = graphs[subset][left[splits]]
                table[left[splits]] = rows(first, found) + rows(second, found) - rows(first & second, found)
                left = left[~splits]
        members = np.flatnonzero(subset >> np.arange(p) & 1)
        primes = left[-1:] if decomposable else left
        with task("Integrating" if len(primes) > 100 else None, len(primes)) as advance:
            for k in primes:
                graph = Pattern(len(members), np.searchsorted(members, edges[graphs[subset][k] & bits > 0]))
                table[k] = integrate(members, graph)
                advance(1)
        tables.append(table)
    return tables[-1]


def _covers(subset: int) -> Iterator[tuple[int, int]]:
    """The pairs of smaller sets whose union is this one."""
    smaller = [part for part in range(1, subset) if part & subset == part]
    return ((first, second) for first in smaller for second in smaller if first < second and first | second == subset)

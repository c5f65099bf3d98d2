"""What the prior says about one edge: its odds, divided by the ratio C_{G+e}(δ, D) / C_G(δ, D)."""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.runtime.compiled import kernel

ROOT_2PI = float(np.sqrt(2 * np.pi))

FIXED, MOVING, CALIBRATING = range(3)
"""What a sweep does to the graph: nothing; move it; or measure the ratios on it, given the prior for a law."""


_VERTEX, _NEIGHBORS, _COUNT, _MEMBERS = range(4)


class EdgePrior(NamedTuple):
    """The prior factor for the edge (i, j) is ``odds[i, j] / ratios[number of common neighbors]``.

    That is only a proposal if `exchange` is set. If there is a `table`, which holds the log constant of every graph
    by its bits, it takes the place of `ratios`.
    """

    odds: Floats
    ratios: Floats
    table: Floats
    exchange: bool
    delta: float
    numbers: Floats  # room for the exchange step, shape (p + 1, p)
    indices: Ints  # likewise, shape (p + 2, p + 3)


def edge_prior(odds: Floats, ratios: Floats, table: Floats, exchange: bool, delta: float) -> EdgePrior:
    """An `EdgePrior` for one chain."""
    p = len(odds) * exchange
    return EdgePrior(
        odds, ratios, table, exchange, float(delta), np.empty((p + 1, p)), np.empty((p + 2, p + 3), np.int64)
    )


NO_PRIOR = edge_prior(np.empty((0, 0)), np.empty(0), np.empty(0), False, 3)


@kernel(borrows=True)
def tabulated_ratio(table: Floats, joined: Bools, i: int, j: int) -> float:
    graph, bit, own = 0, 1, 0
    for a in range(len(joined)):
        for b in range(a + 1, len(joined)):
            if a == min(i, j) and b == max(i, j):
                own = bit
            elif joined[a, b]:
                graph += bit
            bit *= 2
    return np.exp(table[graph + own] - table[graph])


@kernel(borrows=True)
def ratio_of(prior: EdgePrior, joined: Bools, i: int, j: int) -> float:
    if len(prior.table):
        return tabulated_ratio(prior.table, joined, i, j)
    common = 0
    for v in range(len(joined)):
        common += joined[i, v] & joined[j, v]
    return prior.ratios[common]


@kernel(borrows=True)
def exchange_accepts_swap(
    joined: Bools, i: int, old: int, new: int, prior: EdgePrior, rng: np.random.Generator
) -> bool:
    """Whether removing (i, old) and adding (i, new) both stand. The graph is given without either."""
    if not exchange_accepts(joined, i, new, prior, ratio_of(prior, joined, i, new), rng):
        return False
    joined[i, old] = joined[old, i] = True
    stands = exchange_accepts(joined, i, old, prior, ratio_of(prior, joined, i, old), rng)
    joined[i, old] = joined[old, i] = False
    return stands


@kernel(borrows=True)
def exchange_accepts(joined: Bools, i: int, j: int, prior: EdgePrior, assumed: float, rng: np.random.Generator) -> bool:
    """Whether a flip of (i, j), proposed as if the ratio were `assumed`, stands under the true ratio.

    This is the exchange algorithm as the second stage of a delayed acceptance. An exact draw from the prior on the
    proposed graph gives odds for the edge whose use in place of the ratio keeps detailed balance.
    """
    p, adding, delta = len(joined), not joined[i, j], prior.delta
    sums, row, plan = prior.numbers, prior.numbers[p], prior.indices
    steps = _plan_draw(joined, i, j, plan)
    while True:
        for v in range(p):
            for w in range(p):
                sums[v, w] = 0.0
        allowance = 2 * rng.standard_exponential()
        for step in range(steps):
            v, diagonal = plan[step, _VERTEX], 0.0
            for a in range(plan[step, _COUNT]):
                w = plan[step, _MEMBERS + a]
                if joined[v, w]:
                    row[a] = rng.standard_normal()
                else:
                    if not diagonal:
                        diagonal = np.sqrt(2 * rng.standard_gamma((delta + plan[step, _NEIGHBORS]) / 2))
                    row[a] = -sums[max(v, w), min(v, w)] / diagonal
                    allowance -= row[a] * row[a]
                    if allowance < 0:
                        break
                for b in range(a):
                    sums[w, plan[step, _MEMBERS + b]] += row[a] * row[b]
            if allowance < 0:
                break
        if allowance < 0:
            continue
        diagonal = np.sqrt(2 * rng.standard_gamma((delta + adding) / 2))
        square = (sums[max(i, j), min(i, j)] / diagonal) ** 2
        if allowance >= (0.0 if adding else square):
            odds = ROOT_2PI * diagonal * np.exp(square / 2)
            return rng.random() < (assumed / odds if adding else odds / assumed)


@kernel(borrows=True)
def _plan_draw(joined: Bools, i: int, j: int, plan: Ints) -> int:
    """Order all vertices but i and j by minimum degree, and count the rows of the Cholesky factor that must be drawn.

    Each has a row of `plan`: its vertex, the number of its later neighbors, and the entries that have a part in a zero
    of K or in K_ij. The last two rows hold each vertex's neighbors as bits, with the fill and without.
    """
    p, steps = len(joined), 0
    for v in range(p):
        around = np.int64(0)
        for w in range(p):
            around |= np.int64(joined[v, w]) << w
        plan[p, v] = plan[p + 1, v] = around & ~(np.int64(v == i) << j | np.int64(v == j) << i)
    left = (1 << p) - 1 - (1 << i) - (1 << j)
    for _ in range(p - 2):
        best, least = 0, p
        for v in range(p):
            degree, bits = 0, plan[p, v] if left >> v & 1 else (1 << p) - 1
            while bits:
                bits &= bits - 1
                degree += 1
            if degree < least:
                best, least = v, degree
        left, family, count, neighbors = left - (1 << best), plan[p, best], 0, 0
        for w in range(p):
            if family >> w & 1:
                plan[p, w] = (plan[p, w] | family) & ~(1 << w | 1 << best)
                plan[steps, _MEMBERS + count], neighbors = w, neighbors + joined[best, w]
                count += not joined[best, w] or family & ~plan[p + 1, w] != 1 << w
        plan[steps, _VERTEX], plan[steps, _NEIGHBORS], plan[steps, _COUNT] = best, neighbors, count
        steps += count > 0
    return steps

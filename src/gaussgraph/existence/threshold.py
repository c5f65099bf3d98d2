"""The fewest zero-mean rows for which the SME of a space exists: by bounds where they meet, else by generic ranks."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.estimators.score.uniqueness import check_unique
from gaussgraph.existence.generic_rank import MOST_FREE, Equations, Rank, chance_of_error, core, generic_rank
from gaussgraph.graphs.chordal import clique_tree
from gaussgraph.graphs.cliques import maximal_cliques
from gaussgraph.graphs.cores import core_numbers
from gaussgraph.graphs.planarity import is_planar
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.routes import moments_for_fitting
from gaussgraph.moments.rows import DEFAULT_MEMORY, Rows

_TRIALS = 2
_MOST_CLIQUES = 20_000


class Bound(NamedTuple):
    """At least, or at most, this many rows are needed. `reason` may mention ``{variables}``.

    `doubt` bounds the chance that it is wrong: zero for a proof, and NaN for a rank in floating point.
    """

    rows: int
    reason: str
    variables: Ints | tuple[()] = ()
    doubt: float = 0.0


def threshold_bounds(space: Space, rng: np.random.Generator) -> tuple[Bound, Bound]:
    """A lower and an upper bound, which are equal unless a generic rank is past its size limit."""
    pattern = space.pattern
    is_graph = space.dimension == pattern.size
    if is_graph and (tree := clique_tree(pattern)) is not None:
        lower = _clique(tree.parts.group(int(tree.parts.sizes.argmax())))
        return lower, Bound(lower.rows, "the graph is chordal, so its largest clique decides")
    equations = Equations.of(Space(pattern) if is_graph else space)
    lower, upper = _counted(equations), _peeled(pattern, equations, is_graph)
    if lower.rows <= 4 < upper.rows and is_planar(pattern.induced(np.flatnonzero(core_numbers(pattern) >= 4))):
        upper = Bound(4, "the graph is planar, once vertices with fewer than 4 neighbors are removed in turn")
    if is_graph and lower.rows < upper.rows:
        lower = _raised_by_clique(pattern, lower)
    step = 1
    while lower.rows < upper.rows:
        # The answer is usually at or near the lower bound.
        n = min(lower.rows + step - 1, (lower.rows + upper.rows - 1) // 2)
        bound = _tried(space, equations, n, rng)
        if bound is None:
            break
        lower, upper, step = (lower, bound, step) if bound.rows == n else (bound, upper, 2 * step)
    return lower, upper


def zero_mean_moments(rows: Floats) -> Moments:
    return moments_for_fitting(Rows(rows, None, np.zeros(rows.shape[1]), DEFAULT_MEMORY))


def _least_rows(parameters: Ints, vertices: Ints) -> Ints:
    """The least n for which n rows on p vertices hold as many free numbers as the parameters, n(2p - n + 1)/2."""
    root = np.sqrt(np.maximum((2 * vertices + 1.0) ** 2 - 8.0 * parameters, 0))
    n = np.floor(vertices + 0.5 - root / 2).astype(np.int64)
    return n + (n * (2 * vertices - n + 1) < 2 * parameters)


def _too_many(parameters: int, members: Ints, rows: int) -> Bound:
    n, p = rows - 1, len(members)
    reason = (
        f"{parameters:,} parameters belong to the {p:,} variables {{variables}} alone, and with one row fewer their "
        f"covariance has only {n * (2 * p - n + 1) // 2:,} free values"
    )
    return Bound(rows, reason, np.sort(members)) if n else Bound(1, "no model can do without data")


def _counted(equations: Equations) -> Bound:
    """The dimension count on each tail of the order, which includes the whole model and every core."""
    parameters = np.cumsum(equations.counts[::-1])
    rows = _least_rows(parameters, np.arange(1, len(parameters) + 1))
    k = int(rows.argmax())
    members = equations.order[::-1][: k + 1]
    if k and parameters[k] == (k + 1) * (k + 2) // 2:
        return _clique(members)
    return _too_many(int(parameters[k]), members, int(rows[k]))


def _clique(members: Ints) -> Bound:
    return Bound(len(members), "the clique {variables} needs a row for each member", np.sort(members))


def _raised_by_clique(pattern: Pattern, lower: Bound) -> Bound:
    kept = np.flatnonzero(core_numbers(pattern) >= lower.rows)
    with suppress(InputError):  # too many cliques to list; the rank will decide
        cliques = maximal_cliques(pattern.induced(kept), most=_MOST_CLIQUES + 10 * len(kept))
        if cliques.sizes.max(initial=0) > lower.rows:
            return _clique(kept[cliques.group(int(cliques.sizes.argmax()))])
    return lower


def _peeled(pattern: Pattern, equations: Equations, is_graph: bool) -> Bound:
    if not is_graph and equations.separate:
        n = int(equations.counts.max())
        bound = Bound(n, f"the variables can be ordered so that each meets no more new parameters than {n:,}")
        if n <= core_numbers(pattern).max() + 1:
            return bound
    n = int(equations.counts.max() if is_graph else core_numbers(pattern).max() + 1)
    return Bound(n, f"the {n:,}-core is empty: removing vertices of degree below {n:,}, again and again, leaves none")


def _tried(space: Space, equations: Equations, n: int, rng: np.random.Generator) -> Bound | None:
    """That n rows suffice, or that n + 1 are needed. None if the rank is too large to compute."""
    left = core(equations, n)
    parameters, sizes = np.bincount(left.parts, left.counts).astype(np.int64), np.bincount(left.parts)
    for part in np.flatnonzero(_least_rows(parameters, sizes) > n)[:1]:
        return _too_many(int(parameters[part]), left.vertices[left.parts == part], n + 1)
    if not equations.whole:
        return _tried_numerically(space, n, rng)
    for _ in range(_TRIALS):
        rank = generic_rank(left, rng)
        if rank is Rank.TOO_LARGE:
            return None
        if rank is Rank.FULL:
            return Bound(n, "the equation has full rank at a random point, in exact arithmetic")
    reason = f"with one row fewer the equation was singular at {_TRIALS} random points, in exact arithmetic"
    return Bound(n + 1, reason, doubt=chance_of_error(left) ** _TRIALS)


def _tried_numerically(space: Space, n: int, rng: np.random.Generator) -> Bound | None:
    """Exact arithmetic would take the rounding in a basis of real numbers for structure."""
    if space.dimension > MOST_FREE:
        return None
    pattern = space.pattern
    assert space.basis is not None
    scaled = abs(space.basis) / abs(space.basis).max(axis=0).toarray().ravel()
    units = scaled.tocsr()[: pattern.p].max(axis=1).toarray().ravel() ** -0.5
    for _ in range(_TRIALS + 1):
        with suppress(NotEstimableError):
            moments = zero_mean_moments(rng.standard_normal((n, pattern.p)) * units)
            check_unique(space, moments, np.ones(pattern.p, np.bool_))
            return Bound(n, "the equation has full rank at a random point, in floating point", doubt=np.nan)
    return Bound(n + 1, "with one row fewer the equation was singular at random points, in floating point", (), np.nan)

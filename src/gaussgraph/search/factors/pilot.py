"""A quick look at whether any principal component stands for something hidden.

A large eigenvalue proves nothing: a stiff lattice has them, and so has a hub. But in a sparse graph a variable's few
strongest correlates say all that the others do. So a component is a sign of a factor if, without the variable's own
term, it still predicts the variable given those correlates.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.eigenpairs import Eigenpairs, leading_pairs
from gaussgraph.moments.base import Moments

_CORRELATES, _DEFLATED_CORRELATES = 4, 6
_LEFT_IN = 2.0  # of each eigenvalue, when the components are taken out
_MOST_TARGETS = 256
_FIRST_COMPONENTS = 8
# Mean χ² statistics, which are near one without factors; benchmarks/factors.py has their range on the six families.
_SUSPECT, _WORTH_TRYING = 3.2, 2.4
_LARGEST_STATISTIC = 40.0  # so that a few variables with many neighbors do not decide the mean
_ABOVE_NOISE = 1.1
_DOMINANT = 4.0  # a variable that weighs this many times as much as the fifth heaviest is the component: a hub


class Pilot(NamedTuple):
    """How many factors to start from, the strongest sign of one, and the components, in standard units."""

    count: int
    evidence: float
    components: Floats


def pilot(correlations: Moments, most: int, share: float = 1.0) -> Pilot:
    """Look for up to `most` factors. `share` is the part of the rows' evidence that is real."""
    p, n = correlations.p, correlations.dof * share
    multiply, rng = correlations.multiplier(np.arange(p)), np.random.default_rng(0)
    noise = (1 + np.sqrt(p / correlations.dof)) ** 2
    width = min(_FIRST_COMPONENTS, most + 1)
    rough = leading_pairs(multiply, np.asarray, multiply(rng.standard_normal((p, width))), width, 0.0, 1)
    # A component whose variables show a mean χ² of 2 has an eigenvalue of about 2p/n.
    if rough.values[0] < max(noise, 2 * p / n) or _signs(correlations, multiply, rough, n, 4).max() < _WORTH_TRYING:
        return Pilot(0, 0.0, rough.vectors)
    pairs = rough
    while True:
        start = np.hstack((pairs.vectors, rng.standard_normal((p, width + 2 - pairs.vectors.shape[1]))))
        pairs = leading_pairs(multiply, np.asarray, start, 1, 0.03, 2)
        pairs = leading_pairs(
            multiply, np.asarray, pairs.vectors, int((pairs.values[:width] > 1.5 * noise).sum()), 1e-3, 20
        )
        signs = (_signs(correlations, multiply, pairs, n, 1) * (pairs.values > _ABOVE_NOISE * noise))[
            : min(width, most)
        ]
        count = int(np.flatnonzero(np.append(True, signs > _WORTH_TRYING))[-1])
        if count < width - 1 or width > most:
            return Pilot(count * bool(signs.max() > _SUSPECT), float(signs.max()), pairs.vectors)
        width = min(2 * width, most + 1)


def _signs(
    correlations: Moments, multiply: Callable[[Floats], Floats], pairs: Eigenpairs, n: float, thinning: int
) -> Floats:
    """For each component, the mean χ² of its partial correlation with some variables, given their correlates."""
    values, V = pairs.values, pairs.vectors
    WV = V * values if pairs.errors.max() < 1e-3 else multiply(V)
    targets = _targets(V[:, :4] ** 2 @ values[:4], thinning)
    own = sparse.csr_array((np.ones(len(targets)), targets, np.arange(len(targets) + 1)), (len(targets), len(V)))
    # Under a factor, the strongest correlates are those whose noise has its sign, and together they would make up
    # for it. So most are chosen with the components taken out.
    strongest = partial(correlations.strongest, targets, own, np.ones(len(V)))
    deflation = -V[targets] * np.maximum(values - _LEFT_IN, 0), V
    leaders = np.hstack((strongest(_CORRELATES), strongest(_DEFLATED_CORRELATES, deflation)))
    targets, leaders = targets[(full := (leaders >= 0).all(axis=1))], leaders[full]
    if not len(targets):
        return np.zeros(len(values))
    members, size = np.column_stack((leaders, targets)), leaders.shape[1] + 1
    blocks = correlations.blocks(np.arange(0, members.size + 1, size), members.ravel()).reshape(-1, size, size)
    weights = V[targets][:, None]
    # The covariances with each component less the target's own term, whitened by the correlates and then the target.
    crossed = np.linalg.solve(
        np.linalg.cholesky(blocks + 1e-4 * np.eye(size)), WV[members] - blocks[:, :, -1:] * weights
    )
    left = values - 2 * V[targets] * WV[targets] + V[targets] ** 2 - (crossed[:, :-1] ** 2).sum(axis=1)
    statistics = np.minimum(n * crossed[:, -1] ** 2 / np.maximum(left, 1e-6), _LARGEST_STATISTIC)
    heaviest = -np.partition(-(V**2), (0, min(4, len(V) - 1)), axis=0)
    return statistics.mean(axis=0) * (heaviest[0] < _DOMINANT * heaviest[min(4, len(V) - 1)] + 2 / len(V))


def _targets(explained: Floats, thinning: int) -> Ints:
    """Variables spread evenly by how well the components explain them, which their order does not change."""
    count = min(len(explained), _MOST_TARGETS // thinning)
    return np.argsort(explained)[(2 * np.arange(count) + 1) * len(explained) // (2 * count)]

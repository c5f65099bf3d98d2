"""Finding hubs before the search starts.

Leaves of one hub are correlated, and a greedy search can settle with leaves joined to one another as proxies for it.
Started with the hub's edges in place, it drops those that are wrong instead.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.pattern import pair_keys, sorted_unique
from gaussgraph.moments.base import Moments

FEWEST_VARIABLES = 41
_FEWEST_LEAVES = 20
_MOST_HUBS = 24
_STANDING_OUT = 0.4


def hub_edges(correlations: Moments, weakest_leaders: Ints) -> Ints:
    """The keys of the pairs that join a likely hub to a variable correlated with it.

    `weakest_leaders` holds, for each variable, the last of its few most correlated partners.
    """
    p, dof, everyone = correlations.p, correlations.dof, np.arange(correlations.p)
    crowded = np.flatnonzero(weakest_leaders >= 0)
    crowded = crowded[correlations.entries(crowded, weakest_leaders[crowded]) ** 2 > 0.02 + 2 * np.log(p) / dof]
    if len(crowded) < _FEWEST_LEAVES:
        return np.arange(0)
    hubs = _likely_hubs(correlations)
    hubs, others = np.repeat(hubs, p), np.tile(everyone, len(hubs))
    joined = (hubs != others) & (correlations.entries(hubs, others) ** 2 > 4 / dof) if len(hubs) else []
    return sorted_unique(pair_keys(p, hubs[joined], others[joined]))


def _likely_hubs(correlations: Moments) -> Ints:
    """The variables that the leading principal components explain far better than they explain the rest."""
    p, dof = correlations.p, correlations.dof
    multiply = correlations.multiplier(np.arange(p))
    image: Floats = np.random.default_rng(0).standard_normal((p, min(_MOST_HUBS, dof // 4) + 1))
    for _ in range(4):
        basis = np.linalg.qr(image)[0]
        image = multiply(basis)
    values, vectors = np.linalg.eigh(basis.T @ image)
    strong = values > 2 * (1 + np.sqrt(p / dof)) ** 2
    unexplained = 1 - ((image @ vectors[:, strong]) ** 2 / values[strong]).sum(axis=1)
    best = np.argsort(unexplained)
    return best[: strong.sum()][
        unexplained[best[: strong.sum()]] < _STANDING_OUT * unexplained[best[strong.sum() + _FEWEST_LEAVES // 2]]
    ]

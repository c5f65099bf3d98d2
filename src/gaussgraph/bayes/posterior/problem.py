"""A prior over graphs and their precision matrices, with the data that update it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments

_LEAST_RESIDUAL_SHARE = 1e-10


@dataclass(frozen=True, eq=False)
class GraphPrior:
    """Edges are independent with these `odds`, and K given the graph is G-Wishart(δ, D). All matrices are dense."""

    delta: float
    D: Floats
    odds: Floats
    f: int
    U: Floats

    @property
    def p(self) -> int:
        return len(self.D)

    @cached_property
    def pairs(self) -> Pattern:
        return Pattern.complete(self.p)

    @property
    def posterior_delta(self) -> float:
        return self.delta + self.f

    @cached_property
    def posterior_D(self) -> Floats:
        return self.D + self.U


def default_edge_prior(p: int) -> float:
    """Two neighbors a vertex on average, and at most even odds."""
    return min(0.5, 2 / max(p - 1, 1))


def residual_variances(moments: Moments, pattern: Pattern) -> Floats:
    """The variance of each variable given its neighbors, from an unbiased regression: the default D, over δ - 2.

    D is added to the scatter matrix. An identity would add noise as large as a standardized variable itself, which
    swamps a small residual variance and breaks the independences. It would also make every edge look cheap.
    """
    indptr, indices, _ = pattern.neighborhoods
    scaled, shares = moments.standardized(), np.empty(moments.p)
    for v in range(moments.p):
        members = indices[indptr[v] : indptr[v + 1]]
        R = scaled.block(members)
        explained = R[0, 1:] @ np.linalg.lstsq(R[1:, 1:], R[0, 1:])[0] if len(members) > 1 else 0.0
        shares[v] = (1 - explained) * moments.dof / max(moments.dof - len(members) + 1, 1)
        if not shares[v] > _LEAST_RESIDUAL_SHARE:
            raise NotEstimableError(
                "The default prior is scaled by residual variances, and one of {variables} is an exact linear "
                "function of the others. Remove it, or pass D=.",
                members,
            )
    return shares * moments.variances * (moments.n / moments.dof)

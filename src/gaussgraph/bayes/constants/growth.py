"""Monte Carlo for the constant of a prime when D is diagonal, as in a prior, by growing the graph vertex by vertex.

Scale K to a matrix R with a unit diagonal. The scales integrate out, and leave ∫ det(R)^((δ-2)/2) over the edges.
Let Σ be the inverse of R on the vertices so far, and L Lᵀ its block on the k earlier neighbors of a new vertex.
The new entries r lie in the ball |Lᵀr| < 1. With t = Lᵀr / √(1 - |Lᵀr|²), their part of the integral is
(1 + |t|²)^(-(δ+k)/2) dt / det L, and Σ gains a term of rank one. There is no fill, so a small δ does no harm.

Each edge still to come at a vertex b will bring a factor of about Σ_bb^(-1/2). The weights hold those factors in
advance, and the proposal for t allows for them, which leaves the weights nearly even on a sparse graph. They are not
even around a hub or in a dense graph, where the rows of `particles` do better.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.constants.populations import mean_weights, resample
from gaussgraph.bayes.prime import Prime
from gaussgraph.runtime.compiled import kernel

_SPREAD_BEFORE_RESAMPLING = 0.3


@dataclass(frozen=True, eq=False)
class _Step:
    """A new vertex. Σ is kept only on the front: the vertices that still await edges, each in a slot."""

    neighbors: Ints  # their slots
    awaited: Floats  # for each slot, the edges to come after this step
    slot: int  # its own, which may be one that this step frees
    own: int  # the edges that it awaits

    def take(self, Sigma: Floats, delta: float, rng: np.random.Generator) -> Floats:
        """Update Σ, which has the particles last, and return the logs of the factors that their weights gain."""
        k, front, count = len(self.neighbors), len(self.awaited), Sigma.shape[-1]
        variances, Z = np.einsum("iij->ij", Sigma[:front, :front]), Sigma[self.neighbors, :front]
        inflation = np.empty((k, count))
        for a, v in enumerate(self.neighbors):
            for b in range(a):
                Z[a] -= Z[b, v] * Z[b]
            inflation[a] = variances[v] / Z[a, v]
            Z[a] /= np.sqrt(Z[a, v])
        # A multivariate t, with the curvature that the twisted integrand has at zero and about its tails.
        degrees = delta + self.own + self.awaited[self.neighbors].sum() / max(k, 1)
        shares = (degrees + k) / (delta + self.own + k + self.awaited @ (Z * Z / variances))
        t = rng.standard_normal((k, count)) / np.sqrt(2 * rng.standard_gamma(degrees / 2, count))
        logs = (degrees + k) * np.log1p(np.einsum("aj,aj->j", t, t)) + np.log(inflation * shares).sum(axis=0)
        t *= np.sqrt(shares)
        change, variance = np.einsum("aij,aj->ij", Z, t), 1 + np.einsum("aj,aj->j", t, t)
        logs -= (delta + k + self.own) * np.log(variance) + self.awaited @ np.log(1 + change * change / variances)
        change[self.slot] = np.sqrt(variance)
        Sigma[self.slot] = Sigma[:, self.slot] = 0
        _add_outer(Sigma, change)
        return logs / 2 + (k * np.log(np.pi) / 2 + gammaln(degrees / 2) - gammaln((degrees + k) / 2))


class Growth:
    """The steps for one prime."""

    def __init__(self, prime: Prime) -> None:
        self.delta, self.plan = prime.delta, _plan(prime)
        fronts, k = np.array([(len(step.awaited), len(step.neighbors)) for step in self.plan]).T
        self.steps = float((fronts * (fronts / 2 + 6 + k * (k + 3)) + 30).sum())
        self.front = int(fronts.max())
        self.width = self.front * (self.front + 8)
        half = (prime.delta + prime.pattern.degrees) / 2
        self.log_scales = float((gammaln(half) + half * (np.log(2) - np.log(prime.D[: prime.pattern.p]))).sum())

    def log_estimates(self, populations: int, size: int, rng: np.random.Generator) -> Floats:
        Sigma = np.repeat(np.eye(self.front)[:, :, None], populations * size, axis=2)
        totals, logs = np.full(populations, self.log_scales), np.zeros(populations * size)
        for step in self.plan:
            if logs.var() > _SPREAD_BEFORE_RESAMPLING:
                means, weights = mean_weights(logs, populations)
                totals, logs, Sigma = totals + means, 0 * logs, Sigma.take(resample(weights, rng), axis=2)
            logs += step.take(Sigma, self.delta, rng)
        return totals + mean_weights(logs, populations)[0]


def _plan(prime: Prime) -> list[_Step]:
    indptr, indices, _ = prime.pattern.neighborhoods
    slots, awaited, plan = np.full(prime.pattern.p, -1), np.zeros(prime.pattern.p + 1), []
    for v in prime.banded_order[::-1]:
        around = slots[indices[indptr[v] + 1 : indptr[v + 1]]]
        neighbors = around[around >= 0]
        front = np.flatnonzero(awaited).max(initial=-1) + 1
        awaited[neighbors] -= 1
        slots[v] = slot = int(np.argmin(awaited))
        plan.append(_Step(neighbors, awaited[: max(front, slot + 1)].copy(), slot, len(around) - len(neighbors)))
        awaited[slot] = plan[-1].own
    return plan


@kernel(steps=lambda Sigma, change: Sigma.size, vectorize=True)
def _add_outer(Sigma: Floats, change: Floats) -> None:
    for a in range(len(change)):
        for b in range(len(change)):
            for j in range(change.shape[1]):
                Sigma[a, b, j] += change[a, j] * change[b, j]

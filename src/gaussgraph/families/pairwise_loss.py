"""The score matching loss of a pairwise family on given rows, as `pairwise_lasso` needs it."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.families.pairwise import Features, facing, stars
from gaussgraph.linalg.pattern import Pattern


class RowLoss:
    """The mean score as a function of the edges, with each variable's own parameters at their best."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.p, self.m, self.n = features.u.shape
        self.width, self.own = self.m**2, features.own_slopes.shape[1]
        grams = features.own_slopes @ features.own_slopes.transpose(0, 2, 1)
        sizes = np.einsum("jaa->ja", grams).prod(axis=1)
        if (flat := np.flatnonzero(~(np.linalg.det(grams) > 1e-12 * sizes))).size:
            raise NotEstimableError(
                "Too few distinct values in {variables} to estimate even one variable's law (zeros do not count, nor "
                "do differences below a millionth of the values). Leave them out.",
                flat,
            )
        self._inverses = np.linalg.inv(grams)
        self._alone = -np.einsum("jab,jb->ja", self._inverses, features.own_bends.sum(axis=2))

    def quadratic(self, pattern: Pattern) -> tuple[Floats, Floats]:
        blocks, linear = [], np.zeros((len(pattern.edges), self.width))
        for j, neighbors, edges in stars(pattern):
            slopes, bends = self.features.design(j, neighbors)
            own, rest = slopes[: self.own], slopes[self.own :]
            cross = rest @ own.T
            rest -= cross @ self._inverses[j] @ own
            blocks.append((rest @ rest.T).ravel() / self.n)
            linear[edges] -= (bends[self.own :].sum(axis=1) + cross @ self._alone[j]).reshape(-1, self.width) / self.n
        return np.concatenate(blocks), linear

    def profile(self, pattern: Pattern, theta: Floats) -> tuple[Floats, Floats]:
        """The best own parameters, and the *residuals* (p, m, n): times u_k, they are the gradient for an edge to k."""
        features, own = self.features, np.empty((self.p, self.own))
        residuals = np.empty_like(features.u)
        for j, neighbors, edges in stars(pattern):
            Phi = facing(theta[edges].reshape(-1, self.m, self.m), j, neighbors)
            score = (np.tensordot(Phi, features.u[neighbors], ([0, 2], [0, 1])) * features.slopes[j]).sum(axis=0)
            own[j] = self._alone[j] - self._inverses[j] @ (features.own_slopes[j] @ score)
            residuals[j] = (score + own[j] @ features.own_slopes[j]) * features.slopes[j] + features.bends[j]
        return own, residuals

    def slopes(self, pattern: Pattern, theta: Floats) -> Floats:
        half = self.profile(pattern, theta)[1].reshape(-1, self.n) @ self.features.u.reshape(-1, self.n).T
        return np.sqrt(self.pair_sums((half + half.T) ** 2)) / self.n

    def pair_sums(self, matrix: Floats) -> Floats:
        """The sums of a matrix over the m × m block of each pair of variables."""
        return matrix.reshape(self.p, self.m, self.p, self.m).sum(axis=(1, 3))

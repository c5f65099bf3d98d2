"""Two sampling laws on a decomposable graph: that of the scatter matrix on the graph, and that of the MLE of K."""

import numpy as np
from scipy.special import gammaln

from gaussgraph.arrays import Floats
from gaussgraph.bayes.stacks import Stack, stacks
from gaussgraph.bayes.wishart import bartlett_rows, inverse_blocks
from gaussgraph.errors import InputError
from gaussgraph.graphs.decomposition import Decomposition
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern


class Scatter:
    """The hyper-Wishart law: the entries on the graph of a Wishart(f, Σ) matrix, where Σ⁻¹ has the graph's zeros."""

    def __init__(self, pattern: Pattern, tree: Decomposition, f: float, Sigma: Floats) -> None:
        self.pattern, self.tree, self.f, self.Sigma = pattern, tree, f, Sigma
        self.stacks = stacks(pattern, tree)
        self.factors = [stack.factors(Sigma, "The covariance") for stack in self.stacks]
        self.largest = tree.parts.group(int(tree.parts.sizes.argmax()))
        if not f > len(self.largest) - 1:
            raise InputError(
                f"The clique {{variables}} needs more than {len(self.largest) - 1} degrees of freedom, not {f:g}.",
                self.largest,
            )

    def log_density(self, U: Floats) -> float:
        """Wishart densities on the cliques over those on the separators."""
        total = 0.0
        for stack, L in zip(self.stacks, self.factors, strict=True):
            try:
                root = np.linalg.cholesky(U[stack.slots])
            except np.linalg.LinAlgError:
                return -np.inf
            total += _log_wishart(self.f, L, root, stack.k) - _log_wishart(self.f, L, root, stack.given)
        return total

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Continue Bartlett's decomposition from each separator, whose block is already drawn, over its clique."""
        entries = np.zeros((size, self.pattern.size))
        for stack in stacks(self.pattern, self.tree, rounds=_depths(self.tree)):
            L, s = stack.factors(self.Sigma, "The covariance"), stack.given
            degrees = self.f - np.arange(s, stack.k, dtype=np.float64)
            regression = L[:, s:, :s] @ np.linalg.inv(L[:, :s, :s])
            for batch in stack.batches(size):
                held = entries[batch]
                root = np.linalg.cholesky(held[:, stack.slots[:, :s, :s]])
                rows = L[:, s:, s:] @ bartlett_rows((len(held), len(L)), s, degrees, rng)
                rows[..., :s] += regression @ root
                across = rows[..., :s] @ root.mT
                held[:, stack.slots[:, s:]] = np.concatenate((across, rows @ rows.mT), axis=-1)
        return entries

    def lauritzen(self, U: Floats, name: str = "The scatter") -> Floats:
        """For each row of entries, the K on the graph whose inverse has them."""
        K = np.zeros_like(U)
        for stack in self.stacks:
            for batch in stack.batches(len(U)):
                stack.add(inverse_blocks(stack.factors(U[batch], name), stack.given), K[batch])
        return K

    def mean_of_lauritzen(self) -> Floats:
        if not self.f > len(self.largest) + 1:
            raise InputError(
                f"The mean is infinite: the clique {{variables}} needs more than {len(self.largest) + 1} degrees of "
                f"freedom, not {self.f:g}.",
                self.largest,
            )
        mean = np.zeros(self.pattern.size)
        for stack, L in zip(self.stacks, self.factors, strict=True):
            weights = 1 / (self.f - stack.k - 1), 1 / (self.f - stack.given - 1)
            stack.add(inverse_blocks(L, stack.given, *weights), mean)
        return mean

    def log_density_of_lauritzen(self, K: Floats) -> float:
        """The map from K to its inverse on the graph has the Jacobian Π det(U_C)^(|C|+1) / Π det(U_S)^(|S|+1)."""
        factor = cholesky(self.pattern, K)
        if factor is None:
            return -np.inf
        U = factor.selected_inverse()
        return self.log_density(U) + sum(_log_jacobian(stack, U) for stack in self.stacks)


def _log_wishart(f: float, L: Floats, root: Floats, k: int) -> float:
    """The summed log densities of the leading k × k blocks, from the Cholesky factors of Σ and U."""
    L, root = L[:, :k, :k], root[:, :k, :k]
    constant = f * k / 2 * np.log(2) + k * (k - 1) / 4 * np.log(np.pi) + gammaln((f - np.arange(k)) / 2).sum()
    powers = (f - k - 1) * np.log(root.diagonal(0, 1, 2)).sum() - f * np.log(L.diagonal(0, 1, 2)).sum()
    return float(powers - (np.linalg.solve(L, root) ** 2).sum() / 2 - len(L) * constant)


def _log_jacobian(stack: Stack, U: Floats) -> float:
    pivots = np.log(stack.factors(U, "The inverse").diagonal(0, 1, 2))
    return float(2 * (stack.k + 1) * pivots.sum() - 2 * (stack.given + 1) * pivots[:, : stack.given].sum())


def _depths(tree: Decomposition) -> np.ndarray:
    depths = [0] * (len(tree) + 1)
    for k, parent in enumerate(tree.parents.tolist()):
        depths[k] = depths[parent] + 1
    return np.array(depths[:-1])

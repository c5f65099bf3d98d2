"""The sampling laws of the covariance and of the MLE on a named decomposable graph."""

from typing import Any

from gaussgraph.api.law_inputs import graph_for, matrix_entries, point_entries
from gaussgraph.arrays import Floats, Seed
from gaussgraph.bayes.laws.hyper_wishart import Scatter
from gaussgraph.errors import InputError, checked_count, naming, real_above
from gaussgraph.graphs.chordal import clique_tree
from gaussgraph.results.draws import Draws, as_draws, check_room
from gaussgraph.runtime.randomness import generator


class _SamplingLaw:
    """The law of the scatter matrix, or of its image under a subclass's `_transform`."""

    def __init__(self, graph: Any, f: float, covariance: Any, *, divisor: float | None = None) -> None:
        self.graph = graph_for(graph, "The covariance", covariance)
        self.names, pattern = self.graph.vertices, self.graph.pattern
        self.f = real_above("f", f, 0)
        self.divisor = self._default_divisor() if divisor is None else real_above("divisor", divisor, 0)
        tree = clique_tree(pattern)
        if tree is None:
            raise InputError(
                f"{type(self).__name__} needs a decomposable graph, and this one has a cycle without a chord."
            )
        with naming(self.names):
            Sigma = matrix_entries("The covariance", covariance, self.names, pattern)
            self._scatter = Scatter(pattern, tree, self.f, Sigma / self.divisor)

    def mean(self, *, edges_only: bool = False) -> Floats:
        """The mean. With `edges_only`, its diagonal and then its entries on ``graph.edges``."""
        check_room(self.graph.pattern, 1, edges_only)
        with naming(self.names):
            return self._mean() if edges_only else self.graph.pattern.dense(self._mean())

    def sample(self, size: int, *, rng: Seed = None, edges_only: bool = False) -> Draws:
        """Exact, independent draws, of shape (size, p, p) with zeros off the graph, or (size, p + edges)."""
        check_room(self.graph.pattern, checked_count("size", size, 0), edges_only)
        with naming(self.names):
            entries = self._transform(self._scatter.draw(int(size), generator(rng)))
        return as_draws(self.graph.pattern, entries, edges_only)

    def _default_divisor(self) -> float:
        return 1.0

    def _mean(self) -> Floats:
        return self.f * self._scatter.Sigma

    def _transform(self, covariances: Floats) -> Floats:
        return covariances

    def __repr__(self) -> str:
        sizes = f"{len(self.names):,} vertices, {len(self.graph.pattern.edges):,} edges"
        return f"<{type(self).__name__}: {sizes}, f = {self.f:g}, divisor = {self.divisor:g}>"


class HyperWishart(_SamplingLaw):
    """The law of the entries of a scatter matrix U on a decomposable graph, when the graph's model holds.

    It lives on the dual cone: entries on the graph that are positive definite on every clique. Its density is the
    product of Wishart densities on the cliques over those on the separators.

    Parameters
    ----------
    graph
        A decomposable `Graph` or anything that gives one. Matrices follow the order of `names`.
    f
        The degrees of freedom: n - 1, or n if the mean is known. Any real number above the largest clique's size - 1.
    covariance
        The true Σ. Only its entries on the graph matter.
    divisor
        Gives the law of U / divisor; n makes that the sample covariance. The default is 1.

    Examples
    --------
    >>> import numpy as np
    >>> HyperWishart([(0, 1), (1, 2)], 9, np.eye(3) + 1, divisor=10).mean()
    array([[1.8, 0.9, 0. ],
           [0.9, 1.8, 0.9],
           [0. , 0.9, 1.8]])
    """

    def log_density(self, U: Any) -> float:
        """The log density at a matrix, whose entries off the graph are ignored. It is -inf outside the cone."""
        entries = point_entries("U", U, self.graph, zeros_required=False)
        assert entries is not None
        return self._scatter.log_density(entries)


class MLELaw(_SamplingLaw):
    """The law of the maximum likelihood estimate of K on a decomposable graph, when the graph's model holds.

    The estimate is the image of the `HyperWishart` U / n under the Lauritzen map. It is not G-Wishart, and its mean is
    n {Σ_C [Σ_C⁻¹]⁰ / (f - |C| - 1) - Σ_S [Σ_S⁻¹]⁰ / (f - |S| - 1)}.

    Parameters
    ----------
    graph, f, covariance
        As for `HyperWishart`.
    divisor
        The number of rows, n. The default is f + 1, as when the mean is estimated; pass f if it is known.

    Examples
    --------
    >>> import numpy as np
    >>> MLELaw([(0, 1)], 8, np.eye(2)).mean()
    array([[1.8, 0. ],
           [0. , 1.8]])
    """

    def log_density(self, K: Any) -> float:
        """The log density at a matrix, or at its entries as `sample` gives them. It is -inf outside the cone."""
        entries = point_entries("K", K, self.graph, zeros_required=True)
        with naming(self.names):
            return -float("inf") if entries is None else self._scatter.log_density_of_lauritzen(entries)

    def _default_divisor(self) -> float:
        return self.f + 1

    def _mean(self) -> Floats:
        return self._scatter.mean_of_lauritzen()

    def _transform(self, covariances: Floats) -> Floats:
        return self._scatter.lauritzen(covariances)

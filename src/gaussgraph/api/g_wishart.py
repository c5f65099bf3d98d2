"""The G-Wishart law on a named graph."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.api.law_inputs import checked_delta, graph_for, matrix_entries, point_entries
from gaussgraph.arrays import Seed
from gaussgraph.bayes.constants.normalizer import LogIntegral
from gaussgraph.bayes.laws.g_wishart import NORMALIZER_METHODS, TOLERANCE, Law
from gaussgraph.errors import InputError, check_choice, checked_count, naming, real_above
from gaussgraph.models.names import positions
from gaussgraph.results.draws import Draws, Mean, as_draws, check_room
from gaussgraph.runtime.randomness import generator
from gaussgraph.treatments.prepare import prepare


class GWishart:
    """The conjugate law for a precision matrix K with the zeros of a graph.

    Its density is det(K)^((δ-2)/2) exp(-tr(KD)/2) / C_G(δ, D) over the diagonal and edge entries of positive definite
    K. On the complete graph it is the Wishart law with δ + p - 1 degrees of freedom and scale D⁻¹.

    Parameters
    ----------
    graph
        A `Graph` or anything that gives one. Matrices follow the order of `names`.
    delta
        Any real number above 2, up to 10¹².
    D
        A symmetric matrix, dense, sparse or a labeled data frame; or a diagonal; or a multiple of the identity.
        Only its entries on the graph matter, and some positive definite matrix must have them.

    Examples
    --------
    >>> law = GWishart([(0, 1), (1, 2), (2, 3), (3, 0)], 3, np.eye(4))
    >>> constant = law.log_normalizer()
    >>> round(constant.value, 7), constant.method
    (9.2610508, 'fourier')
    >>> draws = law.sample(100, rng=0)
    >>> draws.shape, draws.method
    ((100, 4, 4), 'exact')
    """

    def __init__(self, graph: Any, delta: float = 3.0, D: Any = 1.0) -> None:
        self.graph = graph_for(graph, "D", D)
        self.names = self.graph.vertices
        self.delta = checked_delta(delta)
        self.notes: tuple[str, ...] = ()
        with naming(self.names):
            self._law = Law(self.graph.pattern, self.delta, matrix_entries("D", D, self.names, self.graph.pattern))

    @property
    def D(self) -> sparse.csr_array:
        """The entries of D on the graph."""
        return self.graph.pattern.matrix(self._law.D)

    def log_normalizer(
        self, *, method: str = "auto", tolerance: float = TOLERANCE, draws: int | None = None, rng: Seed = 0
    ) -> LogIntegral:
        """log C_G(δ, D), with its `value`, `method` and `error`.

        The constant splits over prime components, and complete ones have a closed form.

        Parameters
        ----------
        method
            For the other components. ``"auto"`` takes ``"fourier"`` for up to five fill edges and otherwise
            ``"monte-carlo"``, or ``"laplace"`` where δ is so large that its error is the smaller.
        tolerance
            The error to aim for. Monte Carlo gives up after a few seconds' steps and reports what it reached.
        draws
            The number of Monte Carlo draws for each component, in place of `tolerance`.
        """
        check_choice("method", method, NORMALIZER_METHODS)
        draws = None if draws is None else checked_count("draws", draws, 100)
        with naming(self.names):
            return self._law.log_constant(method, real_above("tolerance", tolerance, 0), draws, generator(rng))

    def log_density(self, K: Any, *, normalized: bool = True) -> float:
        """The log density at a matrix, or at its entries as `sample` gives them. It is -inf outside the cone.

        If `normalized`, it carries the error of ``log_normalizer()``.
        """
        entries = point_entries("K", K, self.graph, zeros_required=True)
        value = -np.inf if entries is None else self._law.log_kernel(entries)
        return value - self._log_constant if normalized and value > -np.inf else value

    def mode(self, *, edges_only: bool = False) -> np.ndarray:
        """(δ - 2) times the K whose inverse agrees with D on the graph. See `sample` for `edges_only`."""
        check_room(self.graph.pattern, 1, edges_only)
        with naming(self.names):
            return self._law.mode.copy() if edges_only else self.graph.pattern.dense(self._law.mode)

    def mean(self, *, draws: int = 2000, rng: Seed = 0, edges_only: bool = False) -> Mean:
        """E K, as an array with a `method` and `standard_errors`.

        Prime components with more than four fill edges average `draws` draws, unless D is diagonal.
        See `sample` for `edges_only`.
        """
        check_room(self.graph.pattern, 1, edges_only)
        with naming(self.names):
            mean, errors, method = self._law.mean(checked_count("draws", draws, 10), generator(rng))
        shaped = np.asarray if edges_only else self.graph.pattern.dense
        return Mean.of(shaped(mean), method=method, standard_errors=shaped(errors))

    def sample(self, size: int, *, rng: Seed = None, method: str = "auto", edges_only: bool = False) -> Draws:
        """Draws of K, as an array of shape (size, p, p) with a `method` and an `effective_size`.

        Parameters
        ----------
        method
            For the prime components that are not complete. ``"auto"`` draws exactly and independently where that
            is affordable, and otherwise runs a thinned Gibbs sampler. ``"exact"`` and ``"mcmc"`` insist on one.
        edges_only
            Return shape (size, p + edges): the diagonal, and then the entries of ``graph.edges``.
        """
        check_choice("method", method, ("auto", "exact", "mcmc"))
        check_room(self.graph.pattern, checked_count("size", size, 0), edges_only)
        with naming(self.names):
            entries, effective_size = self._law.draw(int(size), method, generator(rng))
        return as_draws(self.graph.pattern, entries, edges_only, effective_size)

    def update(self, data: Any = None, *, mean: Any = None, scatter: Any = None, f: float | None = None) -> "GWishart":
        """The posterior, with δ + f and D + U.

        Give either `data`, used in their own units, whose scatter matrix U has f = n - 1 degrees of freedom (n with
        a known `mean`); or that `scatter` and `f` themselves. The posterior's `notes` say how any missing values
        were treated.
        """
        pattern, notes = self.graph.pattern, self.notes
        if (data is None) == (scatter is None) or (scatter is None) != (f is None):
            raise InputError("update takes either data, or scatter= and its degrees of freedom f=.")
        if data is None:
            U, degrees = matrix_entries("scatter", scatter, self.names, pattern), real_above("f", f, 0)
        else:
            sample = prepare(data, mean=mean, columns=self.names).complete
            moments = sample.moments.subset(positions(self.names, sample.names, "The graph"))
            U, degrees, notes = moments.n * moments.on(pattern), moments.dof, notes + sample.about.notes
        posterior = GWishart(self.graph, self.delta + degrees, pattern.matrix(self._law.D + U))
        posterior.notes = notes
        return posterior

    @cached_property
    def _log_constant(self) -> float:
        return self.log_normalizer().value

    def __repr__(self) -> str:
        edges = len(self.graph.pattern.edges)
        text = f"<GWishart: {len(self.names):,} vertices, {edges:,} edges, delta = {self.delta:g}>"
        return "\nNote: ".join((text, *self.notes))

"""The Gaussian graphical model truncated to non-negative values."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, check_flags
from gaussgraph.families.exponential import WeightFunction, check_within, checked_array, checked_weights
from gaussgraph.families.pairwise import Features, PairwiseFamily
from gaussgraph.families.weight import Weight
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.graph import Graph

_MOST_FOR_EXACT_TEST = 12


class NonNegativeGaussian(PairwiseFamily):
    """q(x) ∝ exp(-xᵀKx/2 + ηᵀx) for x ≥ 0, with K zero off a graph. Exact zeros in the data are allowed.

    θ lists (K_jj, η_j) for each variable, then -K_jk for each edge; `pack` and `parameters` convert.
    `sample` is a Gibbs sampler, so its law is exact only in the limit of many sweeps.

    Parameters
    ----------
    graph
        A `Graph`, or a number of variables for the complete graph.
    weight
        h, which must vanish at zero. The default is h(x) = x.
    fit_eta
        If false, η is zero and is left out of θ.

    Examples
    --------
    >>> family = NonNegativeGaussian(2)
    >>> family.pack([[1.0, -0.4], [-0.4, 2.0]], eta=[0.5, 0.0])
    array([1. , 0.5, 2. , 0. , 0.4])
    """

    title = "non-negative Gaussian model"
    edge_names = ("-K",)

    def __init__(self, graph: Graph | int, *, weight: WeightFunction | None = None, fit_eta: bool = True) -> None:
        super().__init__(graph)
        check_flags(fit_eta=fit_eta)
        self.weight = Weight() if weight is None else weight
        if not callable(self.weight):
            raise InputError(f"weight is a function that returns (h, h′), such as Weight(2), not {weight!r}.")
        self.own_names = ("K", "eta") if fit_eta else ("K",)

    def pack(self, precision: Any, eta: Any = None) -> Floats:
        """θ for a matrix K that is zero off the graph, and a vector η."""
        K = checked_array("precision", precision, (self.p, self.p))
        eta = np.zeros(self.p) if eta is None else checked_array("eta", eta, (self.p,))
        entries = self.pattern.entries(K)
        if not np.allclose(K, self.pattern.dense(entries), rtol=1e-8, atol=0):
            raise InputError("precision must be symmetric, and zero off the family's graph.")
        if eta.any() and len(self.own_names) == 1:
            raise InputError("eta must be zero in a family with fit_eta=False.")
        own = np.column_stack((entries[: self.p], eta))[:, : len(self.own_names)]
        return np.append(own, -entries[self.p :])

    def parameters(self, theta: Floats) -> dict[str, Any]:
        own = self.split(self._shaped(theta))[0]
        return {"precision": self.pattern.matrix(self._entries(theta)), "eta": own[:, 1:].sum(axis=1)}

    def in_units(self, theta: Floats, scale: Floats) -> Floats:
        """θ for the variables times `scale`."""
        own, edges = self.split(theta)
        own = own / scale[:, None] ** np.array([2, 1])[: own.shape[1]]
        return np.append(own, edges[:, 0] / self.pattern.outer(scale)[self.p :])

    def features(self, x: Floats) -> Features:
        u = np.ascontiguousarray(x.T)[:, None]
        h, bends = (np.ascontiguousarray(part.T)[:, None] for part in checked_weights(self.weight, x))
        slopes, count = np.sqrt(h), len(self.own_names)
        own_slopes, own_bends = np.hstack([-slopes * u, slopes][:count]), np.hstack([-h - bends * u, bends][:count])
        return Features(u, slopes, bends, own_slopes, own_bends)

    def check_rows(self, x: Floats) -> None:
        check_within(x, 0, np.inf, "The non-negative model")

    def flaw(self, theta: Floats) -> str | None:
        """The density can be normalized for every η just when xᵀKx > 0 for all x ≥ 0 but zero."""
        entries, p = self._entries(theta), self.p
        if (entries[:p] <= 0).any():
            count = np.count_nonzero(entries[:p] <= 0)
            return f"K's diagonal is not positive for {count} of the {p} variables, whose tails are too heavy"
        # Positive entries off the diagonal only help.
        if any(cholesky(self.pattern, e) for e in (entries, np.append(entries[:p], np.minimum(entries[p:], 0)))):
            return None
        verdicts = [_copositive(block) for block in _negative_components(self.pattern, entries)]
        if False in verdicts:
            return "x'Kx is not positive for some non-negative x, so the density cannot be normalized"
        return "K is not positive definite, nor could x'Kx be shown positive for x >= 0" if None in verdicts else None

    def edge_columns(self, theta: Floats) -> dict[str, Floats]:
        entries = self._entries(theta)
        scale = np.sqrt(np.where(entries[: self.p] > 0, entries[: self.p], np.nan))
        return {"strength": -(entries / self.pattern.outer(scale))[self.p :], "precision": entries[self.p :]}

    def _entries(self, theta: Floats) -> Floats:
        own, edges = self.split(theta)
        return np.append(own[:, 0], -edges)

    def _conditional(self, own: Floats, field: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        center = (own[1:].sum() + field[0]) / np.sqrt(own[0])
        tail = log_ndtr(center) - rng.standard_exponential(len(center))  # in logarithms, so that far tails are exact
        x = np.maximum(center - ndtri_exp(tail), 0.0) / np.sqrt(own[0])
        return x, x[None]


def _negative_components(pattern: Pattern, entries: Floats) -> list[Floats]:
    """The blocks of K on the components of its negative entries. K is copositive just when all of them are."""
    from scipy.sparse.csgraph import connected_components

    K = pattern.matrix(entries)
    count, labels = connected_components(K < 0, directed=False)
    return [K[labels == k][:, labels == k].toarray() for k in range(count)]


def _copositive(K: Floats) -> bool | None:
    """Strictly so unless a principal block has a positive eigenvector with eigenvalue ≤ 0. None if too large to say."""
    values, vectors = np.linalg.eigh(K)
    if values[0] > 0:
        return True
    if any(x.any() and x @ K @ x <= 0 for x in (np.maximum(vectors[:, 0], 0), np.maximum(-vectors[:, 0], 0))):
        return False
    if len(K) > _MOST_FOR_EXACT_TEST:
        return None
    for size in range(2, len(K) + 1):
        subsets = np.array(list(combinations(range(len(K)), size)))
        values, vectors = np.linalg.eigh(K[subsets[:, :, None], subsets[:, None]])
        if ((values <= 0) & ((vectors > 0).all(axis=1) | (vectors < 0).all(axis=1))).any():
            return False
    return True

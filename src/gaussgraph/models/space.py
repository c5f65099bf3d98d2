"""The one idea of a model that estimators see: a pattern, and a linear map from parameters to its entries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.precision import Precision


@dataclass(frozen=True, eq=False)
class Space:
    """A linear space of symmetric matrices, K = Σ θ_u e_u.

    Column u of `basis` holds the entries of e_u on `pattern`; the columns are independent.
    Without a basis every entry is a parameter, which is the model of an uncolored graph.
    With `factors`, K is the precision given that many hidden ones. If `closed`, the variables have a constant sum.
    """

    pattern: Pattern
    basis: sparse.csr_array | None = None
    factors: int = 0
    closed: bool = False

    @property
    def dimension(self) -> int:
        return self.pattern.size if self.basis is None else self.basis.shape[1]

    @property
    def parameters(self) -> int:
        """Those of K and of the loadings, less their rotations."""
        return self.dimension + self.factors * (self.pattern.p - self.closed) - self.factors * (self.factors - 1) // 2

    @property
    def is_plain(self) -> bool:
        """Whether K is the whole precision."""
        return not (self.factors or self.closed)

    def precision(self, theta: Floats, loadings: Floats | None = None) -> Precision:
        """The whole precision matrix at these parameters."""
        loadings = np.empty((self.pattern.p, 0)) if loadings is None else loadings
        return Precision(self.pattern, self.expand(theta), loadings, self.closed)

    def expand(self, theta: Floats) -> Floats:
        """The entries of Σ θ_u e_u."""
        return theta if self.basis is None else self.basis @ theta

    def collect(self, values: Floats) -> Floats:
        """The transpose of `expand`: sums values over the entries of each e_u."""
        return values if self.basis is None else self._transpose @ values

    def collect_sizes(self, sizes: Floats) -> Floats:
        """As `collect`, with the absolute values of the basis, so that nothing cancels."""
        return sizes if self.basis is None else abs(self._transpose) @ sizes

    def traces(self, entries: Floats) -> Floats:
        """tr(e_u A) for each u, given the entries of a symmetric A."""
        return self.collect(self.pattern.multiplicity * entries)

    @cached_property
    def _transpose(self) -> sparse.csr_array:
        return sparse.csr_array(self.basis).T.tocsr()

"""Cholesky factors of symmetric matrices on a pattern."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from gaussgraph.arrays import Floats
from gaussgraph.linalg.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Cholesky:
    """A positive definite matrix K, factored."""

    pattern: Pattern
    lower: Floats

    @property
    def log_determinant(self) -> float:
        return 2 * float(np.log(np.diag(self.lower)).sum())

    def solve(self, right: Floats) -> Floats:
        """K⁻¹ times a vector, or a matrix of p rows."""
        return linalg.cho_solve((self.lower, True), right)

    def color(self, noise: Floats) -> Floats:
        """Turn rows of white noise, shape (n, p), into rows with covariance K⁻¹."""
        return linalg.solve_triangular(self.lower, noise.T, lower=True, trans="T").T

    def selected_inverse(self) -> Floats:
        """The entries of K⁻¹ on the pattern."""
        return self.pattern.entries(self.solve(np.eye(self.pattern.p)))


def cholesky(pattern: Pattern, entries: Floats) -> Cholesky | None:
    """Factor the matrix with these entries; None if it is not positive definite."""
    try:
        return Cholesky(pattern, np.linalg.cholesky(pattern.dense(entries)))
    except np.linalg.LinAlgError:
        return None

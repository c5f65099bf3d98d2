"""Rows with missing values, and the moments that they are expected to have under a Gaussian model."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.linalg.blocks import invert_factor
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import check_scales
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.rows import PowerSums, Rows
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.memory import format_bytes


class Expectation(NamedTuple):
    """The E-step: the `moments` about the updated `mean`, and what the log-likelihood needs besides log det K."""

    moments: MatrixMoments
    mean: Floats
    misfit: float


class IncompleteRows:
    """Rows in which NaN marks a missing value."""

    def __init__(self, rows: Rows) -> None:
        needed = 8 * rows.p * (3 * rows.p + 4 * rows.n)
        if needed > rows.memory:
            raise InputError(
                f"Missing values in a table of {rows.n:,} × {rows.p:,} need {format_bytes(needed)} of working memory, "
                f"and {format_bytes(rows.memory)} is allowed. Raise memory=, or select fewer columns."
            )
        self.values = rows.read(0, rows.n).astype(np.float64)
        self.memory = rows.memory
        self.missing = np.isnan(self.values)
        self.n, self.p = rows.n, rows.p
        self.known_mean, self.dof = rows.known_mean, self.n - (rows.known_mean is None)
        self.counts = self.n - self.missing.sum(axis=0)
        if len(scarce := np.flatnonzero(self.counts < 2)):
            raise InputError("A column needs at least two values. Leave out {variables}.", scarce)
        first = self.values[self.missing.argmin(axis=0), np.arange(self.p)]
        self.center = first + np.nanmean(self.values - first, axis=0) if self.known_mean is None else self.known_mean
        self._centered = np.where(self.missing, 0, self.values - self.center)
        self.variances = (self._centered**2).sum(axis=0) / self.counts
        check_scales(self.variances)
        self.is_partial = self.missing.any(axis=1)

    @property
    def complete_rows(self) -> Floats:
        return self.values[~self.is_partial]

    def shape(self) -> tuple[Floats, Floats]:
        """The skewness and excess kurtosis of each column's observed values."""
        return PowerSums(1, PowerSums.of(self._centered, np.zeros(self.p)).sums / self.counts).shape()

    def joint_counts(self, pattern: Pattern) -> Floats:
        """For each entry, the rows in which both variables are observed."""
        return pattern.entries(self._pair_sums(1.0 - self._partial[1]))

    def expect(self, precision: sparse.csr_array, mean: Floats) -> Expectation:
        """Complete the rows under N(mean, K⁻¹). The log-likelihood is (n log det K - misfit)/2."""
        centered, missing = self._partial
        shift = mean - self.center
        filled, scatter = np.where(missing, 0, centered - shift), np.zeros((self.p, self.p))
        arrays = (precision.indptr.astype(np.int64), precision.indices.astype(np.int64), precision.data)
        log_determinants = _complete(*arrays, missing, filled, scatter)
        sums, whole = self._whole_sums
        whole_count = self.n - len(filled)
        scatter += filled.T @ filled
        scatter += whole - np.outer(sums - whole_count * shift, shift) - np.outer(shift, sums)
        # The conditional covariances in the scatter add one for each missing value to this trace.
        trace = precision.multiply(scatter).sum() if self.p > 200 else (precision.toarray() * scatter).sum()
        misfit = trace - missing.sum() + log_determinants + self.counts.sum() * np.log(2 * np.pi)
        step = (filled.sum(axis=0) + sums - whole_count * shift) / self.n * (self.known_mean is None)
        return Expectation(
            MatrixMoments(scatter / self.n - np.outer(step, step), self.n, self.dof), mean + step, misfit
        )

    def retention(self, precision: sparse.csr_array) -> Floats:
        """For each pair, about what share of the information on its entry of K is observed; p × p.

        A row informs on a variable's residual if it has the variable, and less so for each neighbor that it lacks.
        """
        scale = sparse.diags_array(precision.diagonal() ** -0.5)
        explained = (scale @ precision @ scale).power(2)
        missing = self._partial[1]
        return self._pair_sums(np.where(missing, 0, np.maximum(1 - missing @ explained, 0.2))) / self.n

    def _pair_sums(self, weights: Floats) -> Floats:
        """Sums over all rows of products of weights, given those of the partial rows; the others weigh one."""
        return weights.T @ weights + (self.n - len(weights))

    @cached_property
    def _partial(self) -> tuple[Floats, Bools]:
        return np.ascontiguousarray(self._centered[self.is_partial]), np.ascontiguousarray(
            self.missing[self.is_partial]
        )

    @cached_property
    def _whole_sums(self) -> tuple[Floats, Floats]:
        whole = self._centered[~self.is_partial]
        return whole.sum(axis=0), whole.T @ whole


@kernel(
    steps=lambda indptr, indices, data, missing, *_: missing.size / 4 + 3 * missing.sum() * len(data) / len(indptr),
    vectorize=True,
)
def _complete(indptr: Ints, indices: Ints, data: Floats, missing: Bools, rows: Floats, scatter: Floats) -> float:
    """Fill centered rows with conditional means, and add the conditional covariances to `scatter`.

    A row's missing values fall into groups that are connected in K, and those are independent given the rest.
    Returns the sum of the log determinants of K on the groups.
    """
    p = rows.shape[1]
    place, group, right = np.full(p, -1), np.empty(p, np.int64), np.empty(p)
    block, inverse_row, log_determinants = np.empty((1, 1)), np.empty(p), 0.0
    for r in range(len(rows)):
        place[:] = -1
        for seed in range(p):
            if not missing[r, seed] or place[seed] >= 0:
                continue
            group[0], place[seed], size, done = seed, 0, 1, 0
            while done < size:
                right[done] = 0.0
                for at in range(indptr[group[done]], indptr[group[done] + 1]):
                    j = indices[at]
                    if not missing[r, j]:
                        right[done] -= data[at] * rows[r, j]
                    elif place[j] < 0:
                        group[size], place[j] = j, size
                        size += 1
                done += 1
            if size > len(block):
                block = np.empty((size, size))
            for a in range(size):
                block[a, :size] = 0.0
                for at in range(indptr[group[a]], indptr[group[a] + 1]):
                    if missing[r, indices[at]]:
                        block[a, place[indices[at]]] = data[at]
            invert_factor(block, size, 1e-15)
            for a in range(size):
                log_determinants -= 2 * np.log(block[a, a])
                inverse_row[: a + 1] = 0.0
                for c in range(a, size):
                    source, factor = block[c], block[c, a]
                    for b in range(a + 1):
                        inverse_row[b] += factor * source[b]
                for b in range(a + 1):
                    covariance = inverse_row[b]
                    scatter[group[a], group[b]] += covariance
                    rows[r, group[a]] += covariance * right[b]
                    if b < a:
                        scatter[group[b], group[a]] += covariance
                        rows[r, group[b]] += covariance * right[a]
    return log_determinants

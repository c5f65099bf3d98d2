"""Rows with missing values, and the moments that they are expected to have under a Gaussian model."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.linalg.blocks import invert_factor
from gaussgraph.linalg.cholesky import is_dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import check_scales
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.rows import PowerSums, Rows, power_sums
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
        self.values = np.ascontiguousarray(rows.read(0, rows.n), np.float64)
        self.n, self.p, self.dof, self.known_mean = rows.n, rows.p, rows.dof, rows.known_mean
        self.worth = rows.worth
        self.counts, center, self.is_partial = _survey(self.values)
        if self.counts.min() < 2:
            raise InputError(
                "A column needs at least two values. Leave out {variables}.", np.flatnonzero(self.counts < 2)
            )
        self.center = center if self.known_mean is None else self.known_mean
        whole, partial, gaps, sums, self._moments = _split(self.values, self.center, self.is_partial, self.counts)
        self._partial, self._whole, self._whole_sums = (partial, gaps), whole, sums
        self.variances = self._moments[1]
        check_scales(self.variances)

    @property
    def complete_rows(self) -> Floats:
        return self.values[~self.is_partial]

    @property
    def missing_share(self) -> float:
        return float((self.n - self.counts).sum() / self.values.size)

    def shape(self) -> tuple[Floats, Floats]:
        """The skewness and excess kurtosis of each column's observed values."""
        return PowerSums(1, self._moments).shape()

    def scarce_pairs(self, pattern: Pattern, least: int) -> Ints:
        """The edges that are observed together in fewer rows than this."""
        if self.n - len(self._partial[1]) >= least:
            return pattern.edges[:0]
        return pattern.edges[pattern.entries(self._pair_sums(1.0 - self._partial[1]))[self.p :] < least]

    def expect(self, pattern: Pattern, entries: Floats, mean: Floats) -> Expectation:
        """Complete the rows under N(mean, K⁻¹), given K. The log-likelihood is (n log det K - misfit)/2."""
        centered, missing = self._partial
        shift = mean - self.center
        filled, scatter = np.where(missing, 0, centered - shift), np.zeros((self.p, self.p))
        indptr, indices, slots = pattern.neighborhoods
        log_determinants = _complete(indptr, indices, entries[slots], missing, filled, scatter)
        sums, whole_count = self._whole_sums, self.n - len(filled)
        scatter += filled.T @ filled
        if whole_count:
            scatter += self._whole_scatter
            scatter -= np.column_stack((sums - whole_count * shift, shift)) @ np.array([shift, sums])
        # The conditional covariances in the scatter add one for each missing value to this trace.
        trace = (pattern.multiplicity * entries) @ scatter[pattern.rows, pattern.columns]
        misfit = trace - missing.sum() + log_determinants + self.counts.sum() * np.log(2 * np.pi)
        step = (filled.sum(axis=0) + sums - whole_count * shift) / self.n * (self.known_mean is None)
        scatter /= self.n
        covariance = blas.dger(-1.0, step, step, a=scatter.T, overwrite_a=True).T
        return Expectation(MatrixMoments(covariance, self.worth, self.dof), mean + step, misfit)

    def retention(self, pattern: Pattern, entries: Floats) -> Floats:
        """For each pair, about what share of the information on its entry of K is observed; p × p.

        A row informs on a variable's residual if it has the variable, and less so for each neighbor that it lacks.
        """
        shares = entries**2 / pattern.outer(entries[: self.p])
        explained = pattern.dense(shares) if is_dense(pattern) else pattern.matrix(shares)
        missing = self._partial[1]
        return self._pair_sums(np.where(missing, 0, np.maximum(1 - missing @ explained, 0.2))) / self.n

    @cached_property
    def _whole_scatter(self) -> Floats:
        return self._whole.T @ self._whole

    def _pair_sums(self, weights: Floats) -> Floats:
        """Sums over all rows of products of weights, given those of the partial rows; the others weigh one."""
        return weights.T @ weights + (self.n - len(weights))


def completed(centered: Floats, precision: sparse.csr_array) -> Floats:
    """Centered rows with their conditional means in their gaps."""
    filled, places = np.nan_to_num(centered), (v.astype(np.int64) for v in (precision.indptr, precision.indices))
    _complete(*places, precision.data, np.isnan(centered), filled, np.zeros(precision.shape))
    return filled


@kernel(steps=lambda values: 2 * values.size)
def _survey(values: Floats) -> tuple[Ints, Floats, Bools]:
    """Each column's count and mean, which is exact for a constant column, and which rows have gaps."""
    n, p = values.shape
    counts, sums, origin, is_partial = np.zeros(p, np.int64), np.zeros(p), np.zeros(p), np.empty(n, np.bool_)
    for j in range(p):
        for r in range(n):
            origin[j] = values[r, j]
            if origin[j] == origin[j]:
                break
    for r in range(n):
        row, seen = values[r], 0
        for j in range(p):
            known = row[j] == row[j]
            sums[j] += row[j] - origin[j] if known else 0.0
            counts[j] += known
            seen += known
        is_partial[r] = seen < p
    for j in range(p):
        sums[j] = origin[j] + sums[j] / counts[j]
    return counts, sums, is_partial


@kernel(steps=lambda values, *_: 5 * values.size)
def _split(
    values: Floats, center: Floats, is_partial: Bools, counts: Ints
) -> tuple[Floats, Floats, Bools, Floats, Floats]:
    """The centered whole rows, the others with zeros, their gaps, the whole rows' sums, and the columns' moments."""
    (n, p), m, k = values.shape, 0, 0
    for r in range(n):
        m += is_partial[r]
    whole, partial, gaps = np.empty((n - m, p)), np.empty((m, p)), np.empty((m, p), np.bool_)
    for r in range(n):
        row, out = values[r], partial[k] if is_partial[r] else whole[r - k]
        for j in range(p):
            out[j] = row[j] - center[j] if row[j] == row[j] else 0.0
        for j in range(p if is_partial[r] else 0):
            gaps[k, j] = row[j] != row[j]
        k += is_partial[r]
    sums, moments = power_sums(whole), power_sums(partial)
    for a in range(4):
        for j in range(p):
            moments[a, j] = (moments[a, j] + sums[a, j]) / counts[j]
    return whole, partial, gaps, sums[0], moments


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

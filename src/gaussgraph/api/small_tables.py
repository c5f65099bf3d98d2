"""The default `learn` on many subsets of the rows of one small table, almost wholly in kernels.

At a few dozen variables `learn` spends most of its time between kernels, holding the GIL. This takes the same steps
without that cost, and declines whatever is unusual.
"""

from typing import Any

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.small_likelihood import invert_definite, small_likelihood
from gaussgraph.linalg.normal_quantile import normal_quantile
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.rows import PowerSums
from gaussgraph.runtime.compiled import kernel, never_small
from gaussgraph.samples.incomplete import FEWEST_JOINT_ROWS, LIGHT_SHARE, SEARCH_TOLERANCE
from gaussgraph.samples.normality import troublesome_columns
from gaussgraph.search.calibrated.hubs import FEWEST_VARIABLES
from gaussgraph.search.small_calibrated import small_calibrated_search

MOST_VARIABLES = FEWEST_VARIABLES - 1  # larger tables are first searched for hubs

_MOST_VALUES = 10_000_000
_FIT_TOLERANCE = 1e-5  # far below the spread of the resamples
_DEFAULTS = {"method": ("calibrated",), "refit": ("auto", "mle"), "transform": ("auto", "none", "normal-scores")}


def suits_small_table(values: Floats, options: dict[str, Any]) -> bool:
    """Whether `SmallTable` covers this table and these options of `learn`."""
    given = {name for name, value in options.items() if value is not None} - {"sparsity", "memory"}
    usual = all(name in _DEFAULTS and options[name] in _DEFAULTS[name] for name in given)
    return (
        usual
        and options.get("sparsity", 1) >= 1
        and 2 <= values.shape[1] <= MOST_VARIABLES
        and values.size <= _MOST_VALUES
    )


class SmallTable:
    """Rows with NaN for missing, sorted once so that any subset can be ranked by counting."""

    def __init__(self, values: Floats, options: dict[str, Any]) -> None:
        self.columns = np.array(values.T, np.float64, order="C")
        self.levels = np.array([np.unique(column, return_inverse=True)[1] for column in self.columns], np.int64)
        self.filled = (~np.isnan(values)).sum(axis=1) > 0
        self.pairs = Pattern.complete(len(self.columns))
        self.transform, self.sparsity = options.get("transform", "auto"), options.get("sparsity", 1.0)

    def learn(self, rows: Ints) -> tuple[Ints, Floats] | None:
        """The keys and partial correlations of the edges for these rows; None if `learn` itself must be asked."""
        rows, p = rows[self.filled[rows]], self.pairs.p
        if len(rows) <= 2 * p:
            return None
        fitted = _Sample(self, rows, np.arange(0))
        if not fitted.is_ordinary():
            return None
        if self.transform == "normal-scores":
            fitted = _Sample(self, rows, np.arange(p))
        searched, shapes = fitted, fitted.shapes()
        unusual = troublesome_columns(*shapes, fitted.counts if len(fitted.partial) else len(rows))
        if not len(unusual):
            shapes = (np.zeros(p), np.zeros(p))
        elif self.transform == "auto":
            searched = _Sample(self, rows, unusual)
            shapes = searched.shapes()
        present = self._search(searched, shapes)
        if present is None:
            return None
        i, j = self.pairs.edges[present].T
        graph = np.zeros((p, p), bool)
        graph[i, j] = graph[j, i] = True
        if (found := fitted.fit(graph, _FIT_TOLERANCE)) is None:
            return None
        return self.pairs.keys[present], -_unit_diagonal(found[1])[i, j]

    def _search(self, sample: "_Sample", shapes: tuple[Floats, Floats]) -> Bools | None:
        if (found := sample.fit(~np.eye(self.pairs.p, dtype=bool), SEARCH_TOLERANCE)) is None:
            return None
        retention = sample.retention(found[1])[self.pairs.edges[:, 0], self.pairs.edges[:, 1]]
        correlations = _unit_diagonal(found[0])
        return small_calibrated_search(self.pairs, correlations, sample.n - 1, self.sparsity, shapes, retention)


class _Sample:
    """Some rows, standardized, with the `ranked` columns as normal scores. It stands for `IncompleteRows`."""

    def __init__(self, table: SmallTable, rows: Ints, ranked: Ints) -> None:
        self.n, self.p = len(rows), table.pairs.p
        columns, self.counts, self.sums, self.partial, self.missing = _take(table.columns, table.levels, rows, ranked)
        self.whole = columns @ columns.T

    def is_ordinary(self) -> bool:
        """Whether few values are missing, and the complete rows are many and far from collinear."""
        enough = self.n - len(self.partial) > max(2 * self.p, FEWEST_JOINT_ROWS)
        if not (enough and self.missing.sum() <= LIGHT_SHARE * self.n * self.p and self.sums[1].all()):
            return False
        sums = self.partial.sum(axis=0)
        scatter = self.whole - np.outer(sums, sums) / (self.n - len(self.partial))
        return scatter.diagonal().min() > 1e-6 and invert_definite(scatter, np.empty_like(scatter))

    def shapes(self) -> tuple[Floats, Floats]:
        return PowerSums(1, self.sums).shape()

    def fit(self, graph: Bools, tolerance: float) -> tuple[Floats, Floats] | None:
        """The expected covariance and the MLE of K."""
        S, K = np.empty((2, self.p, self.p))
        return (
            (S, K) if small_likelihood(self.whole, self.partial, self.missing, self.n, graph, tolerance, S, K) else None
        )

    def retention(self, K: Floats) -> Floats:
        weights = np.where(self.missing, 0, np.maximum(1 - self.missing @ _unit_diagonal(K) ** 2, 0.2))
        return (weights.T @ weights + (self.n - len(weights))) / self.n


def _unit_diagonal(matrix: Floats) -> Floats:
    scale = matrix.diagonal() ** -0.5
    return matrix * scale * scale[:, None]


@kernel(steps=never_small)
def _take(table: Floats, levels: Ints, rows: Ints, ranked: Ints) -> tuple[Floats, Ints, Floats, Floats, Bools]:
    """The standardized columns with zeros for incomplete rows, their counts and moments, and those rows with gaps."""
    p, n = len(table), len(rows)
    columns, counts, sums = np.empty((p, n)), np.empty(p, np.int64), np.zeros((4, p))
    lacking = np.zeros(n, np.int64)
    for j in range(p):
        source, column, count = table[j], columns[j], 0
        for r in range(n):
            column[r] = value = source[rows[r]]
            lacking[r] += value != value
            count += value == value
        counts[j] = count
    for j in ranked:
        _to_scores(columns[j], levels[j], rows, counts[j])
    for j in range(p):
        sums[1, j], sums[2, j], sums[3, j] = _standardize(columns[j], counts[j])
    incomplete = np.flatnonzero(lacking)
    partial, missing = np.zeros((len(incomplete), p)), np.zeros((len(incomplete), p), np.bool_)
    for j in range(p):
        for k, row in enumerate(incomplete):
            missing[k, j] = np.isnan(columns[j, row])
            partial[k, j], columns[j, row] = 0.0 if missing[k, j] else columns[j, row], 0.0
    return columns, counts, sums, partial, missing


@kernel(steps=never_small)
def _to_scores(column: Floats, levels: Ints, rows: Ints, count: int) -> None:
    """As `normal_scores`. Missing values have the highest level."""
    scores, below = np.zeros(len(levels)), 0.0
    for r in rows:
        scores[levels[r]] += 1
    for level in range(len(scores)):
        ties = scores[level]
        if ties > 0:
            scores[level] = normal_quantile((2 * below + ties + 1) / (2 * count + 2)) if below < count else np.nan
            below += ties
    for r in range(len(rows)):
        column[r] = scores[levels[rows[r]]]


@kernel(steps=never_small, vectorize=True)
def _standardize(column: Floats, count: int) -> tuple[float, float, float]:
    """Returns the second to fourth moments of the result; zeros for a column that is constant to rounding."""
    mean = second = third = fourth = 0.0
    for r in range(len(column)):
        mean += column[r] if column[r] == column[r] else 0.0
    mean /= count
    for r in range(len(column)):
        x = column[r] - mean if column[r] == column[r] else 0.0
        second, third, fourth = second + x * x, third + x * x * x, fourth + (x * x) * (x * x)
    if not (second > 1e-16 * count * mean * mean and 1e-100 < second < 1e100):
        return 0.0, 0.0, 0.0
    scale = np.sqrt(count / second)
    for r in range(len(column)):
        column[r] = (column[r] - mean) * scale
    return 1.0, third / count * scale**3, fourth / count * scale**4

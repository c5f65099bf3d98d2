"""A covariance or correlation matrix given in place of rows."""

from collections.abc import Iterable
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name, column_labels
from gaussgraph.errors import InputError, check_distinct, check_flags, listing, naming
from gaussgraph.linalg import dense
from gaussgraph.moments.base import check_scales
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.threads import map_ranges

CHECKED_WHOLE = 500
"""Up to this many variables a matrix is copied, and checked whole for being semidefinite."""

_TILE = 64


class Covariance:
    """A sample covariance or correlation matrix and the number of rows behind it.

    Parameters
    ----------
    matrix
        A symmetric, positive semidefinite array or data frame. Up to 500 variables it is copied and checked whole.
        A larger one is checked for being semidefinite on the blocks that a fit uses, and is not copied:
        leave it unchanged while its fits are in use.
    n
        The number of rows.
    names
        The variables' names. The default is a data frame's columns, or 0 … p - 1.
    ddof
        The matrix has divisor ``n - ddof``, as in ``numpy.cov``. The default is also that of R's ``cov``.
    mean_known
        Whether the rows were centered at a known mean, which saves a degree of freedom.

    Examples
    --------
    >>> Covariance([[1.0, 0.5], [0.5, 1.0]], n=100, names=["a", "b"])
    <Covariance of 2 variables from 100 rows>
    """

    names: tuple[Name, ...]
    n: int
    mean_known: bool
    moments: MatrixMoments
    notes: tuple[str, ...] = ()
    """How the matrix was made, if this library made it. Fits repeat these sentences."""

    def __init__(
        self, matrix: Any, n: int, names: Iterable[Name] | None = None, ddof: int = 1, mean_known: bool = False
    ) -> None:
        check_flags(mean_known=mean_known)
        values, labels = _square(matrix), column_labels(matrix)
        p = len(values)
        if names is None:
            names = labels or range(p)
        if isinstance(names, str) or not isinstance(names, Iterable):
            raise InputError(f"names is a list with one name for each variable, not {names!r}.")
        if not isinstance(ddof, Real) or not 0 <= float(ddof) < np.inf:
            raise InputError(f"ddof is 1 for a matrix with divisor n - 1, or 0 for divisor n, not {ddof!r}.")
        self.names = tuple(names.tolist() if isinstance(names, np.ndarray) else names)
        if len(self.names) != p:
            raise InputError(f"The covariance matrix has {p} variables but {len(self.names)} names.")
        check_distinct(self.names, "variable")
        if labels and {new for old, new in zip(labels, self.names, strict=True) if new != old}.intersection(labels):
            raise InputError(
                f"The matrix is labeled {listing(labels, 3)}, and names= would move those labels to other variables. "
                "Leave it out, or reorder the matrix itself."
            )
        if not isinstance(n, Real) or not float(n).is_integer() or n <= max(ddof, 0 if mean_known else 1):
            raise InputError(f"n is the number of rows, a whole number above {max(ddof, not mean_known):d}, not {n!r}.")
        self.n, self.ddof, self.mean_known = int(n), ddof, mean_known
        self.moments = MatrixMoments(
            values.copy() if p <= CHECKED_WHOLE else values,
            self.n,
            self.n - (not mean_known),
            np.full(p, np.sqrt((self.n - ddof) / self.n)),
        )
        self.matrix = self.moments.matrix
        with naming(self.names):
            _check_entries(self.matrix)
            if p <= CHECKED_WHOLE:
                _check_semidefinite(self.moments, values_are_single=_is_single(matrix))
                self.moments.checked = True

    def __repr__(self) -> str:
        return f"<Covariance of {len(self.names):,} variables from {self.n:,} rows>"


def _square(matrix: Any) -> Floats:
    if isinstance(matrix, str | PathLike):
        raise InputError(f"Covariance takes the matrix itself. For a file, use read({str(matrix)!r}, n=...).")
    try:
        values = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
        values = values.astype(np.float64, copy=False, casting="unsafe" if values.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"A covariance matrix holds only real numbers: {error}.") from None
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not values.size:
        raise InputError(
            f"A covariance matrix is square, but this one has shape {values.shape}. Pass rows as they are."
        )
    return values


def _is_single(matrix: Any) -> bool:
    return (matrix if hasattr(matrix, "dtype") else np.asarray(matrix)).dtype == np.float32


def _check_entries(matrix: Floats) -> None:
    variances = matrix.diagonal()
    bad = np.flatnonzero(~(np.isfinite(variances) & (variances >= 0)))
    if len(bad):
        raise InputError("The variance of {variables} is negative, infinite or missing.", bad)
    check_scales(variances)
    deviations = np.sqrt(variances)
    strips = -(-len(matrix) // _TILE)
    i = max(map_ranges(lambda start, stop: _flawed_row(matrix, deviations, start, stop), strips, matrix.size))
    if i < 0:
        return
    with np.errstate(invalid="ignore"):
        j = np.flatnonzero(_flawed.function(matrix[i], matrix[:, i], deviations[i] * deviations))[0]
    i, j = sorted((i, j))
    upper, lower = matrix[i, j], matrix[j, i]
    if not np.isfinite([upper, lower]).all():
        raise InputError("The covariance of {variables} is infinite or missing.", (i, j))
    if abs(upper - lower) > 1e-6 * max(abs(upper), abs(lower)):
        raise InputError(
            f"The covariance matrix is not symmetric: for {{variables}} it has both {upper:.8g} and {lower:.8g}.",
            (i, j),
        )
    raise InputError(
        "The covariance matrix is not positive semidefinite: the correlation of {variables} is outside [-1, 1].", (i, j)
    )


@kernel(inline=True)
def _flawed(upper: Any, lower: Any, bound: Any) -> Any:
    """Whether mirror entries differ, exceed the product of the deviations, or are not numbers."""
    return np.logical_not((np.abs(upper - lower) <= 1e-6 * bound) & (np.abs(upper) <= (1 + 1e-6) * bound))


@kernel(steps=lambda matrix, *_: 5 * matrix.size)
def _flawed_row(matrix: Floats, deviations: Floats, start: int, stop: int) -> int:
    """A row with a flawed entry among strips `start` to `stop`, or -1. Tiles keep the transposed reads in cache."""
    mirror = np.empty((_TILE, _TILE))
    for top in range(start * _TILE, min(stop * _TILE, len(matrix)), _TILE):
        height = min(_TILE, len(matrix) - top)
        for left in range(0, top + 1, _TILE):
            width = min(_TILE, len(matrix) - left)
            for b in range(width):
                source = matrix[left + b, top : top + height]
                for a in range(height):
                    mirror[a, b] = source[a]
            for a in range(height):
                row, bounds = matrix[top + a, left : left + width], deviations[left : left + width]
                flaws = 0
                for b in range(width):
                    flaws += _flawed(row[b], mirror[a, b], deviations[top + a] * bounds[b])
                if flaws:
                    return top + a
    return -1


def _check_semidefinite(moments: MatrixMoments, values_are_single: bool) -> None:
    correlations = moments.standardized().dense()
    rounding = (1e-6 if values_are_single else 1e-10) * len(correlations)
    correlations[np.diag_indices_from(correlations)] += rounding
    if dense.factor(correlations, 0.0, overwrite=True, clean=False) is None:
        eigenvalues, vectors = np.linalg.eigh(moments.standardized().dense())
        weights = np.abs(vectors[:, 0])
        raise InputError(
            f"The covariance matrix is not positive semidefinite: its correlations have the eigenvalue "
            f"{eigenvalues[0]:.3g}, mainly on {{variables}}. Typing errors, rounding and pairwise deletion can cause "
            "this. If you have the rows, pass them.",
            np.argsort(-weights)[: np.count_nonzero(weights >= weights.max() / 2)],
        )

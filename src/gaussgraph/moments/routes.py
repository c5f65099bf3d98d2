"""Whether to form W from the rows, or to compute its entries on demand."""

import numpy as np
from numpy.typing import DTypeLike

from gaussgraph.moments.base import Moments
from gaussgraph.moments.columns import ColumnMoments, by_columns
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.rows import Rows

_ALWAYS_FORMED = 200
_PRODUCT_WORTH_SINGLE = 2e10


def moments_for_fitting(rows: Rows) -> Moments:
    """A fit needs few entries, so W is formed only when it is small."""
    return _formed(rows, np.float64) if rows.p <= _ALWAYS_FORMED else ColumnMoments(by_columns(rows))


def moments_for_searching(rows: Rows) -> Moments:
    """A search looks at every pair, so W is formed if the working memory allows."""
    return _formed(rows, np.float64) if _fits(rows, 8) else ColumnMoments(by_columns(rows))


def rough_moments(rows: Rows) -> Moments | None:
    """W from single-precision arithmetic, twice as fast, if the data are single precision and the product is long."""
    worthwhile = rows.dtype == np.float32 and rows.n * rows.p**2 >= _PRODUCT_WORTH_SINGLE and _fits(rows, 12)
    return _formed(rows, np.float32) if worthwhile else None


def _fits(rows: Rows, bytes_per_entry: int) -> bool:
    return bytes_per_entry * rows.p**2 <= 0.7 * rows.memory


def _formed(rows: Rows, dtype: DTypeLike) -> MatrixMoments:
    matrix, scale = rows.product(dtype)
    return MatrixMoments(matrix, rows.worth, rows.dof, scale)

"""Whatever the user passes as data, turned into names and moments."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, listing, naming
from gaussgraph.files.frames import frame_table, is_frame
from gaussgraph.files.read import read_table
from gaussgraph.files.table import Table
from gaussgraph.models.names import positions
from gaussgraph.moments.base import Moments
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.routes import moments_for_fitting
from gaussgraph.moments.rows import DEFAULT_MEMORY, Rows


@dataclass(frozen=True, eq=False)
class Dataset:
    """Checked data under their names. `source` is the rows, or the moments of a `Covariance`."""

    names: tuple[Name, ...]
    source: Rows | Moments
    mean: Floats
    notes: tuple[str, ...] = ()

    @cached_property
    def moments(self) -> Moments:
        return moments_for_fitting(self.source) if isinstance(self.source, Rows) else self.source

    @property
    def rows(self) -> Floats | None:
        """All the rows in memory, not to be changed; None for a `Covariance`."""
        return self.source.read(0, self.source.n) if isinstance(self.source, Rows) else None


def prepare(
    data: Any,
    *,
    mean: Any = None,
    columns: Sequence[Name] | None = None,
    transform: str = "none",
    memory: Any = DEFAULT_MEMORY,
    with_shapes: bool = False,
) -> Dataset:
    """Check an array, data frame, file, `Table` or `Covariance`.

    Only the variables named in `columns` are kept, if it is given; they stay in the data's order.
    `with_shapes` has the first pass over the rows also gather skewness and kurtosis.
    """
    if isinstance(data, Covariance):
        names, kept = _chosen(data.names, columns)
        moments = data.moments if kept is None else data.moments.subset(kept)
        given = _mean(mean, names, data.names, kept)
        return Dataset(names, moments, np.zeros(len(names)) if given is None else given, data.notes)
    table = as_table(data, columns)
    names, kept = _chosen(table.names, columns)
    rows = Rows(table.values, kept, _mean(mean, names, table.names, kept), memory, order=4 if with_shapes else 2)
    if rows.dof < 1:
        raise InputError("One row says nothing about covariances unless the mean is known. Add rows, or give mean=.")
    with naming(names):
        _check_finite(rows)
    return Dataset(names, rows, rows.mean, table.notes)


def as_table(data: Any, wanted: Sequence[Name] | None = None) -> Table:
    """Rows under their names. Columns of a file or frame that are not `wanted` may hold anything."""
    if isinstance(data, Table):
        table = data
    elif isinstance(data, str | os.PathLike):
        table = _selecting(lambda select: read_table(data, select=select), wanted)
    elif is_frame(data):
        table = _selecting(lambda select: frame_table(data, select=select), wanted)
    else:
        values = _as_rows(data)
        table = Table(tuple(range(values.shape[1])), values)
    _check_not_a_matrix(table.values)
    return table


def _selecting(read: Any, wanted: Sequence[Name] | None) -> Table:
    """The whole table if it holds all that is wanted, since only that shows the columns' order; else just those."""
    if wanted is None:
        return read(None)
    try:
        table = read(None)
        if set(wanted) <= set(table.names):
            return table
    except InputError:
        pass
    return read(list(wanted))


def _as_rows(data: Any) -> Any:
    """An array, or anything else two-dimensional that slices into arrays."""
    if sparse.issparse(data):
        raise InputError("The data are a sparse matrix. Pass rows as a dense array, or a matrix as Covariance(W, n).")
    if isinstance(data, np.ma.MaskedArray):
        data = data.astype(np.float64).filled(np.nan)
    elif not isinstance(data, np.memmap) and not hasattr(data, "chunks"):
        try:
            data = np.asarray(data)
            if data.dtype.kind in "OUS":
                data = data.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Data are equally long rows of numbers, a data frame, a file's path or a Covariance ({error})."
            ) from None
    if data.dtype.kind not in "fiub":
        raise InputError(f"The data must be real numbers, not {data.dtype}.")
    if len(data.shape) != 2 or 0 in data.shape:
        raise InputError(f"The data need rows (observations) and columns (variables), but have shape {data.shape}.")
    return data


def _check_not_a_matrix(values: Any) -> None:
    n, p = values.shape
    if n != p or n < 2:
        return
    corner = np.asarray(values[:200, :200], dtype=np.float64)
    scale = np.sqrt(np.abs(np.outer(corner.diagonal(), corner.diagonal())))
    blank = np.isnan(corner) | np.isnan(corner.T)
    with np.errstate(invalid="ignore"):
        mirrored = (np.abs(corner - corner.T) <= 1e-6 * scale) & (np.abs(corner) <= (1 + 1e-6) * scale)
    if (corner.diagonal() > 0).all() and (mirrored | blank).all():
        raise InputError(
            f"The table is a symmetric {p} × {p} matrix, so it looks like correlations or covariances and not like "
            "rows of observations. Give the number of rows behind it: Covariance(matrix, n), read(path, n=...) "
            "or --n on the command line."
        )


def _chosen(names: tuple[Name, ...], columns: Sequence[Name] | None) -> tuple[tuple[Name, ...], Ints | None]:
    if columns is None or tuple(columns) == names:
        return names, None
    kept = np.sort(positions(columns, names, "The model"))
    if not len(kept):
        raise InputError("The model has no vertices.")
    return tuple(names[k] for k in kept.tolist()), None if len(kept) == len(names) else kept


def _mean(mean: Any, names: tuple[Name, ...], all_names: tuple[Name, ...], kept: Ints | None) -> Floats | None:
    """A number, a mapping by name, or one value for each column (of the data, or of those kept)."""
    if mean is None:
        return None
    if hasattr(mean, "keys"):
        given = list(mean.keys())
        mean = [mean[given[k]] for k in positions(names, given, "The table", "the names in mean=")]
    try:
        vector = np.array(mean, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"mean is a number, or one number for each column, not {mean!r}.") from None
    if kept is not None and vector.shape == (len(all_names),):
        vector = vector[kept]
    if vector.shape not in ((), (len(names),)) or not np.isfinite(vector).all():
        raise InputError(f"mean needs one finite number, or {len(names)} for the columns {listing(names)}.")
    return np.broadcast_to(vector, len(names)).copy()


def _check_finite(rows: Rows) -> None:
    suspects = np.flatnonzero(~np.isfinite(rows.variances))
    if not len(suspects):
        return
    for start, stop in rows.spans(1 << 22):
        chunk = rows.read(start, stop, suspects)
        for row, column in np.argwhere(~np.isfinite(chunk))[:1]:
            what = "a missing" if np.isnan(chunk[row, column]) else "an infinite"
            raise InputError(f"Column {{variables}} has {what} value in row {start + row + 1}.", [suspects[column]])
    raise InputError("The values of {variables} are too large to square. Change their units.", suspects)

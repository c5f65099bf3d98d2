"""Whatever the user passes as data, checked and turned into a `Sample`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, check_choice, listing, naming
from gaussgraph.models.names import positions, vector_in_order
from gaussgraph.moments.base import check_scales
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.normal_scores import normal_scores
from gaussgraph.moments.rows import DEFAULT_MEMORY, Rows
from gaussgraph.runtime.scratch import release, scratch_array
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.incomplete import IncompleteSample
from gaussgraph.samples.sample import About, Sample
from gaussgraph.samples.sources import as_table, working_memory

TRANSFORMS = ("none", "normal-scores", "polychoric")
_LARGEST_VALUE = 1e140
_SERIAL_CORRELATION = 0.7
_MEAN_OF_MATRIX = (
    "The matrix is already centered, so the mean is taken for that of its rows, and serves only for new rows. "
    "If it was known beforehand, make the Covariance with mean_known=True."
)


def prepare(
    data: Any,
    *,
    mean: Any = None,
    columns: Sequence[Name] | None = None,
    transform: str = "none",
    memory: Any = DEFAULT_MEMORY,
    may_rank: bool = True,
) -> Sample:
    """Check an array, data frame, file, `Table` or `Covariance`.

    Only the variables named in `columns` are kept, if it is given; they stay in the data's order.
    `may_rank` is as in `About`.
    """
    check_choice("transform", transform, TRANSFORMS)
    memory = working_memory(memory)
    if transform != "none" and (mean is not None or isinstance(data, Covariance)):
        raise InputError(f"transform={transform!r} works on the order of the values, so it needs rows and no mean=.")
    if isinstance(data, Covariance):
        names, kept = _chosen(data.names, columns)
        moments = data.moments if kept is None else data.moments.subset(kept)
        given = _mean(mean, names, data.names, kept)
        scale = "centered" if given is None and not data.mean_known else "data"
        notes = data.notes + (() if given is None or data.mean_known else (_MEAN_OF_MATRIX,))
        return CompleteSample(About(names, scale, notes), moments, given)
    table = as_table(data, columns, memory)
    names, kept = _chosen(table.names, columns)
    rows = _row_type(table.values)(table.values, kept, _mean(mean, names, table.names, kept), memory)
    with naming(names):
        incomplete, notes = _has_missing_values(rows), table.notes
        if incomplete and len(empty := _empty_rows(rows)):
            notes += (f"Left out the rows with no value at all: {listing((empty + 1).tolist(), 5)}.",)
            rows = _without_rows(rows, empty)
            incomplete = _has_missing_values(rows)
        if rows.dof < 1:
            raise InputError(
                "One row says nothing about covariances unless the mean is known. Add rows, or give mean=."
            )
        notes += _serial_note(rows)
        about = About(names, "data", notes, may_rank and transform == "none")
        sample = IncompleteSample(about, rows) if incomplete else CompleteSample(about, rows)
        return sample if transform == "none" else _transformed(sample, rows, transform)


def _transformed(sample: Sample, rows: Rows, transform: str) -> Sample:
    # A transform would hide that a column is the sum of others, and leave its distortions in the result.
    if CompleteSample(sample.about, rows).examined_whole:
        sample.check()
    about = replace(sample.about, scale=transform)
    if transform == "normal-scores":
        return sample.like(normal_scores(rows), about.noting("Each column was replaced by its normal scores."))
    from gaussgraph.samples.latent import LatentSample

    return LatentSample(about, rows)


def _row_type(values: Any) -> type[Rows]:
    if not hasattr(values, "dask"):
        return Rows
    from gaussgraph.moments.cluster import ClusterRows

    return ClusterRows


def _chosen(names: tuple[Name, ...], columns: Sequence[Name] | None) -> tuple[tuple[Name, ...], Ints | None]:
    if columns is None or tuple(columns) == names:
        return names, None
    known, spelled = set(names), {str(name): name for name in names}
    kept = np.unique(positions([v if v in known else spelled.get(str(v), v) for v in columns], names, "The model"))
    if not len(kept):
        raise InputError("The model has no vertices.")
    return tuple(names[k] for k in kept.tolist()), None if len(kept) == len(names) else kept


def _mean(mean: Any, names: tuple[Name, ...], all_names: tuple[Name, ...], kept: Ints | None) -> Floats | None:
    """A number, a mapping by name, or one value for each column (of the data, or of those kept)."""
    if mean is None:
        return None
    mean = vector_in_order("mean", mean, names)
    try:
        vector = np.array(mean, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"mean is a number, or one number for each column, not {mean!r}.") from None
    if kept is not None and vector.shape == (len(all_names),):
        vector = vector[kept]
    if vector.shape not in ((), (len(names),)) or not np.isfinite(vector).all():
        raise InputError(f"mean needs one finite number, or {len(names)} for the columns {listing(names)}.")
    return np.broadcast_to(vector, len(names)).copy()


def _serial_note(rows: Rows) -> tuple[str, ...]:
    """A warning if rows resemble their predecessors, as prices do, judging by a corner of the table."""
    if rows.n < 30 or not isinstance(rows.values, np.ndarray):
        return ()
    corner = rows.read(0, 200, slice(0, 25))
    with np.errstate(all="ignore"):
        steps, spreads = np.diff(corner, axis=0), corner - corner.mean(axis=0)
        correlations = 1 - np.einsum("ij,ij->j", steps, steps) / np.einsum("ij,ij->j", spreads, spreads) / 2
    if 2 * np.count_nonzero(correlations > _SERIAL_CORRELATION) <= len(correlations):
        return ()
    return (
        "Most columns change little from row to row. If the rows are a time series, they count for far fewer than "
        "their number and many edges will be false: use differences or returns. If they are just sorted, all is well.",
    )


def _empty_rows(rows: Rows) -> Ints:
    return np.flatnonzero(np.concatenate(rows.map_chunks(lambda chunk: np.isnan(chunk).all(axis=1))))


def _without_rows(rows: Rows, empty: Ints) -> Rows:
    if len(empty) == rows.n:
        raise InputError("Every value in the table is missing.")
    values, filled = scratch_array((rows.n - len(empty), rows.p), rows.dtype, rows.memory / 4), 0
    for chunk in rows.chunks(min(1 << 22, rows.memory / 64)):
        kept = chunk[~np.isnan(chunk).all(axis=1)]
        values[filled : filled + len(kept)], filled = kept, filled + len(kept)
        release(values)
    return Rows(values, None, rows.known_mean, rows.memory)


def _has_missing_values(rows: Rows) -> bool:
    """Refuses infinite values on the way."""
    suspects = np.flatnonzero(~np.isfinite(rows.variances))
    missing = False
    for start, stop in rows.spans(min(1 << 22, rows.memory / 64)) if len(suspects) else ():
        chunk = rows.read(start, stop, suspects)
        missing |= bool(np.isnan(chunk).any())
        for row, column in np.argwhere(np.abs(chunk) > np.float64(_LARGEST_VALUE))[:1]:
            what = "an infinite value" if np.isinf(chunk[row, column]) else "a value too large to square"
            raise InputError(f"Column {{variables}} has {what} in row {start + row + 1}.", [suspects[column]])
    check_scales(rows.variances)
    return missing

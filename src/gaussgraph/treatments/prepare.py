"""Whatever the user passes as data, checked and turned into a `Sample`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, check_choice, listing, naming
from gaussgraph.files.table import Table
from gaussgraph.models.names import positions, vector_in_order
from gaussgraph.moments.base import check_scales
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.rows import DEFAULT_MEMORY, Rows
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.recorded import with_sizes
from gaussgraph.samples.sample import About, Origin, Sample
from gaussgraph.samples.sources import as_table, working_memory
from gaussgraph.treatments import compositions
from gaussgraph.treatments.depths import at_one_depth, deepest
from gaussgraph.treatments.design import Design, design_of
from gaussgraph.treatments.groups import for_fit_subjects
from gaussgraph.treatments.plan import Plan, treated
from gaussgraph.treatments.redundant import informative_columns, is_named
from gaussgraph.treatments.views import rows_of, sample_of, some_rows

_AS_GIVEN = Plan()
TRANSFORMS = ("auto", "none", "normal-scores", "spearman", "polychoric", "log-ratio")
_LARGEST_VALUE = 1e140
_RAW_COUNTS = (
    "These look like counts of unequal depth, and were fitted as they are. learn() takes their log-ratios, and so "
    "does fit() with transform='log-ratio'."
)
_MEAN_OF_MATRIX = (
    "The matrix is already centered, so the mean is taken for that of its rows, and serves only for new rows. "
    "If it was known beforehand, make the Covariance with mean_known=True."
)


def prepare(
    data: Any,
    *,
    mean: Any = None,
    columns: Sequence[Name] | None = None,
    transform: str = "auto",
    memory: Any = DEFAULT_MEMORY,
    plan: Plan = _AS_GIVEN,
    sets_aside: bool = True,
) -> Sample:
    """Check an array, data frame, file, `Table` or `Covariance`.

    Only the variables named in `columns` are kept, if it is given; they stay in the data's order.
    A `transform` of ``"auto"`` is none, but lets the default search rank.
    With `sets_aside`, and no `columns`, constant columns, copies and totals are left out with a note.
    """
    check_choice("transform", transform, TRANSFORMS)
    may_rank, transform, memory = transform == "auto", transform.replace("auto", "none"), working_memory(memory)
    if transform != "none" and (mean is not None or isinstance(data, Covariance)):
        how = "takes logarithms" if transform == "log-ratio" else "works on the order of the values"
        raise InputError(f"transform={transform!r} {how}, so it needs rows and no mean=.")
    if transform == "log-ratio" and not plan.allows_closed:
        raise InputError(
            "Log-ratios have a constant sum, which this method cannot take. Use learn(), bootstrap(), edge_tests(), "
            "compare_groups(), or fit() of an uncolored graph."
        )
    if isinstance(data, Covariance):
        for option in ("adjust", "cluster", "weights"):
            if getattr(plan, option) is not None and getattr(plan, option) is not False:
                raise InputError(f"{option}= needs the rows, and a Covariance has none.")
        names, kept = _chosen(data.names, columns)
        moments = data.moments if kept is None else data.moments.subset(kept)
        given = _mean(mean, names, data.names, kept)
        scale = "centered" if given is None and not data.mean_known else "data"
        notes = data.notes + (() if given is None or data.mean_known else (_MEAN_OF_MATRIX,))
        about = About(names, scale, notes, memory=memory).noting(from_matrix=True, mean_known=bool(data.mean_known))
        return _closed(CompleteSample(about, moments, given), plan)
    roles = [name for name in (plan.cluster, plan.weights) if isinstance(name, str)]
    listed = plan.adjust if isinstance(plan.adjust, list | tuple) else [plan.adjust]
    table = as_table(data, columns, memory, roles=roles, covariates=[v for v in listed if isinstance(v, str)])
    design = design_of(table, plan.adjust, plan.cluster, plan.weights)
    table = table.using(design.used)
    if mean is not None and (design.covariates or design.batches):
        raise InputError("adjust= estimates each row's mean, so it cannot go with a known mean=.")
    names, kept = _chosen(table.names, _variables(table, columns, design))
    rows = _row_type(table.values)(table.values, kept, _mean(mean, names, table.names, kept), memory)
    with naming(names):
        has_gaps = _has_missing_values(rows)
    redundant: tuple[str, ...] = ()
    # Log-ratios of a constant vary, and scikit-learn needs every column back.
    keeps_all = transform == "log-ratio" or plan.keeps_levels or (plan.allows_collinear and not is_named(table))
    if sets_aside and columns is None and not keeps_all:
        given_names, (names, rows, table) = names, _informative(names, rows, table)
        redundant = tuple(sorted(map(str, set(given_names) - set(names))))
    origin = Origin(None, design.clusters and design.clusters.codes, design.weights, total=rows.n)
    about = About(names, "data", table.notes, may_rank, memory=memory, source=table.source, origin=origin)
    with naming(names):
        sample = _usable(about.noting(mean_known=mean is not None, redundant=redundant), rows, design, has_gaps)
        if sample.sizes.dof < 1:
            raise InputError(
                "One row says nothing about covariances unless the mean is known. Add rows, or give mean=."
            )
        with serial_blas(sample.is_small):
            if plan.groups and plan.groups_are_subjects:
                return for_fit_subjects(
                    sample,
                    plan.groups,
                    lambda some, kept: _composed(with_sizes(some), design, transform, replace(plan, groups=kept)),
                )
            return _composed(with_sizes(sample), design, transform, plan)


def _informative(names: tuple[Name, ...], rows: Rows, table: Table) -> tuple[tuple[Name, ...], Rows, Table]:
    with serial_blas(rows.p <= 200):
        kept, notes = informative_columns(rows, names, is_named(table))
    if notes:
        columns = kept if rows.columns is None else rows.columns[kept]
        rows = type(rows)(rows.values, columns, None if rows.known_mean is None else rows.known_mean[kept], rows.memory)
        names = tuple(names[j] for j in kept.tolist())
    return names, rows, replace(table, notes=table.notes + notes)


def _closed(sample: Sample, plan: Plan) -> Sample:
    return compositions.closed(sample) if plan.allows_closed and not plan.allows_collinear else sample


def _composed(sample: Sample, design: Design, transform: str, plan: Plan) -> Sample:
    """The treated sample, on the scale that counts and shares call for."""
    free = plan.allows_closed and plan.searches and sample.about.may_rank and rows_of(sample).known_mean is None
    marked = _closed(sample, plan) if transform == "none" else sample
    counts = free and plan.robust and not (plan.keeps_levels or marked.about.closed)
    if transform == "log-ratio" or (counts and compositions.are_counts(deepest(sample, plan.groups))):
        sample = at_one_depth(sample, plan.groups) if plan.groups and plan.robust else sample
        ratios = compositions.as_log_ratios(sample, plan.prevalence, unasked=transform == "none")
        with naming(ratios.names):
            return treated(ratios, design, "none", plan)
    if transform == "none" and (plan.keeps_estimates or plan.keeps_levels) and compositions.are_counts(sample):
        marked = marked.relabeled(marked.about.noting(_RAW_COUNTS))
    result = treated(marked, design, transform, plan)
    if free and compositions.are_shares(marked):
        return compositions.searched_as(result, treated(compositions.as_log_ratios(sample, None), design, "none", plan))
    return result


def _variables(table: Table, columns: Sequence[Name] | None, design: Design) -> Sequence[Name] | None:
    """The columns that are wanted and have no other part to play."""
    if columns is not None and (twice := design.used.intersection(columns)):
        raise InputError(f"{listing(twice)} cannot be both a vertex of the model and a covariate, cluster or weight.")
    if columns is not None or design.used.isdisjoint(table.names):
        return columns
    if not (left := [name for name in table.names if name not in design.used]):
        raise InputError("No variable is left besides the covariates, clusters and weights.")
    return left


def _usable(about: About, rows: Rows, design: Design, has_gaps: bool) -> Sample:
    """The sample without the rows that say nothing, or cannot be adjusted."""
    unusable = design.unusable
    if has_gaps:
        empty = np.flatnonzero(np.concatenate(rows.map_chunks(lambda chunk: np.isnan(chunk).all(axis=1))))
        if len(empty) == rows.n:
            raise InputError("Every value in the table is missing.")
        unusable |= {"no value at all": empty} if len(empty) else {}
    if not unusable:
        return sample_of(about, rows)
    notes = [f"Left out the rows with {why}: {listing((some + 1).tolist(), 5)}." for why, some in unusable.items()]
    if not len(kept := np.delete(np.arange(rows.n), np.concatenate(list(unusable.values())))):
        raise InputError(f"No row is left. {' '.join(notes)}")
    return some_rows(about.noting(*notes, unusable=rows.n - len(kept), lacking=tuple(unusable)), rows, kept)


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

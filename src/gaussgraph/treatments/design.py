"""The options that name columns or give a value for each row: ``adjust=``, ``cluster=`` and ``weights=``."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, listing
from gaussgraph.files.columns import labels, matches
from gaussgraph.files.frames import frame_grid, is_frame
from gaussgraph.files.spelling import Lexicon
from gaussgraph.files.table import Table

_MOST_NUMBERED_GROUPS = 12
_ROWS_PER_GROUP = 3
FEWEST_FOR_MEAN = 4
"""Removing the mean of a smaller cluster would cost a third of its rows or more."""


class Grouping(NamedTuple):
    """Each row's group, numbered from zero; -1 where the label is missing."""

    name: str
    codes: Ints

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def is_coarse(self) -> bool:
        """Whether most groups are large enough to lose their means."""
        sizes = self.sizes[self.sizes > 1]
        return bool(len(sizes) and np.median(sizes) >= FEWEST_FOR_MEAN and 2 * sizes.sum() > len(self.codes))


class Design(NamedTuple):
    """What is known of each row of the table, besides its variables. `used` are the variables that this took."""

    covariates: dict[str, Floats]
    batches: list[Grouping]
    clusters: Grouping | None
    weights: Floats | None
    used: set[Name]

    @property
    def unusable(self) -> dict[str, Ints]:
        """The rows that must be left out, by reason."""
        rows = {f"no value of {name}": np.isnan(values) for name, values in self.covariates.items()}
        rows |= {f"no value of {batch.name}": batch.codes < 0 for batch in self.batches}
        rows |= {} if self.weights is None else {"a weight of zero": self.weights == 0}
        return {reason: np.flatnonzero(marks) for reason, marks in rows.items() if marks.any()}


def design_of(table: Table, adjust: Any, cluster: Any, weights: Any) -> Design:
    """`cluster` is None to look for an identifier that repeats, and False for no clusters."""
    used: set[Name] = set()
    covariates, batches = {}, []
    for name, values in _columns("adjust", adjust, table, used).items():
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise InputError(f"The covariate {name} has an infinite value in row {np.isinf(values).argmax() + 1:,}.")
        if values.dtype.kind == "f" and not _numbers_groups(values):
            covariates[name] = values
        else:
            batches.append(_grouping(name, values))
    if cluster is None or cluster is True:
        clusters = _repeated_identifier(table, used)
        if cluster and clusters is None:
            raise InputError("cluster=True needs an identifier column that repeats. Name the column: cluster='school'.")
    else:
        clusters = None if cluster is False else _clusters(*_one("cluster", cluster, table, used))
        if clusters and len(clusters.sizes) < 2:
            raise InputError(f"{clusters.name} has the same value in every row, so it makes no clusters.")
    return Design(covariates, batches, clusters, None if weights is None else _weights(weights, table, used), used)


def _columns(option: str, given: Any, table: Table, used: set[Name]) -> dict[str, Any]:
    """The columns that an option names or gives, under the names that notes use for them."""
    n = table.values.shape[0]
    if given is None:
        return {}
    if is_frame(given):
        grid = frame_grid(given)
        found = {listing([name]): labels(grid, j) for j, name in enumerate(grid.names)}
    elif _is_values(given, table):
        array = np.asarray(given)
        columns = dict(enumerate(array.T, 1)) if array.ndim == 2 else {"": array}
        grid = frame_grid(columns)
        found = {f"{option}= {k}".strip(): labels(grid, j) for j, k in enumerate(columns)}
    else:
        names = [*table.names, *table.others]
        chosen = [names[j] for j in matches(given, names, option)]
        used.update(chosen)
        found = {listing([name]): _column(table, name) for name in chosen}
    for values in found.values():
        if len(values) != n:
            raise InputError(f"{option} needs a value for each of the {n:,} rows, and has {len(values):,}.")
    return {
        name: values if values.dtype == object else np.asarray(values, np.float64) for name, values in found.items()
    }


def _is_values(given: Any, table: Table) -> bool:
    """Whether a list holds a value for each row, rather than names."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable) or not hasattr(given, "__len__"):
        return False
    count, shape = len(given), table.values.shape  # type: ignore[arg-type]
    if count == shape[0] or count > shape[1] + len(table.others):
        return True
    array = np.asarray(given)
    return array.ndim > 1 or (array.dtype.kind == "f" and bool((array % 1).any()))


def _column(table: Table, name: Name) -> Any:
    return table.others[name] if name in table.others else np.asarray(table.values[:, table.names.index(name)])


def _one(option: str, given: Any, table: Table, used: set[Name]) -> tuple[str, Any]:
    columns = _columns(option, given, table, used)
    if len(columns) != 1:
        raise InputError(f"{option} takes one column, not {len(columns):,}.")
    return columns.popitem()


def _numbers_groups(values: Floats) -> bool:
    """Whether a few whole numbers may be labels. Their means then also remove any trend in them."""
    levels = np.unique(values[~np.isnan(values)])
    return 2 < len(levels) <= min(_MOST_NUMBERED_GROUPS, len(values) / _ROWS_PER_GROUP) and not (levels % 1).any()


def _grouping(name: str, values: Any) -> Grouping:
    if values.dtype == object:
        levels, codes = np.unique([str(cell).strip() for cell in values], return_inverse=True)
        # A batch may well be called "None" or "-", which a column of numbers would not mean.
        lexicon = Lexicon(".", ())
        known = np.array([not np.isnan(lexicon[cell]) or cell in ("none", "-") for cell in levels.tolist()])
    else:
        levels, codes = np.unique(values, return_inverse=True)
        known = ~np.isnan(levels)
    return Grouping(name, np.where(known, np.cumsum(known) - 1, -1)[codes])


def _clusters(name: str, values: Any) -> Grouping:
    """A row with no label is a cluster by itself."""
    codes = _grouping(name, values).codes
    return Grouping(name, np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes))


def _repeated_identifier(table: Table, used: set[Name]) -> Grouping | None:
    """Of nested groupings, the finest that can lose its means removes the rest; else the coarsest holds the rest."""
    found = [_clusters(listing([name]), table.others[name]) for name in table.identifiers if name not in used]
    found = [grouping for grouping in found if 1 < len(grouping.sizes) < len(grouping.codes)]
    return max(found, key=lambda g: len(g.sizes) if g.is_coarse else -len(g.sizes), default=None)


def _weights(given: Any, table: Table, used: set[Name]) -> Floats:
    name, values = _one("weights", given, table, used)
    wrong = np.arange(1) if values.dtype == object else np.flatnonzero(~((values >= 0) & (values < np.inf)))
    for row in wrong[:1]:
        raise InputError(f"Weights are numbers of at least 0, but {name} has {values[row]} in row {row + 1:,}.")
    if not values.any():
        raise InputError(f"Every weight in {name} is zero.")
    return values / values.max()

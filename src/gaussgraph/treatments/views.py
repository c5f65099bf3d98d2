"""What the treatments share: small standardized views of a sample, and samples made from it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import listing
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.incomplete import IncompleteSample
from gaussgraph.samples.sample import About, Sample

FEWEST_ROWS = 12
"""With fewer, no flaw in the rows can be told from chance."""


def rows_of(sample: Sample) -> Rows:
    assert sample.rows is not None
    return sample.rows


def sample_of(about: About, rows: Rows) -> Sample:
    """The kind that suits these finite or missing values."""
    return (IncompleteSample if np.isnan(rows.variances).any() else CompleteSample)(about, rows)


def remade(sample: Sample, make: Callable[[Floats, slice], Floats], about: About | None = None) -> Sample:
    """The sample with each stretch of rows replaced by ``make(values, their places)``."""
    rows = rows_of(sample)
    return sample_of(about or sample.about, rows.derived(lambda a, b: make(rows.read(a, b), slice(a, b))))


def some_rows(about: About, rows: Rows, kept: Ints) -> Sample:
    """The sample of the rows at these places."""
    about = replace(about, origin=about.origin.taking(kept))
    return sample_of(about, rows.derived(lambda a, b: rows.take(kept[a:b]), len(kept)))


def row_names(about: About, places: Ints) -> str:
    """Rows for a note, counted from one in the user's table."""
    return f"row{'s' * (len(places) > 1)} {listing((about.origin.numbers_at(places) + 1).tolist(), 5)}"


def panel(sample: Sample, most: int, among: Ints | None = None) -> Ints:
    """Up to `most` columns that vary. They are spread evenly by kurtosis, which no order, unit or sign changes."""
    columns = np.flatnonzero(sample.sizes.variances > 0) if among is None else among
    if len(columns) <= most or (shapes := sample.shapes()) is None:
        return columns
    ordered = columns[np.argsort(keys := shapes[1][columns].round(7))]
    if not np.diff(shapes[1][ordered].round(7)).all():  # as for normal scores
        rows = rows_of(sample)
        sizes = np.abs(standardized(sample, rows.read(0, min(rows.n, 8), columns), columns)[0]).sum(axis=0)
        ordered = columns[np.lexsort((sizes, keys))]
    return ordered[(2 * np.arange(most) + 1) * len(columns) // (2 * most)]


def standardized(sample: Sample, values: Floats, columns: Ints | slice) -> tuple[Floats, Bools | None]:
    """Values of some columns in standard units with zeros for gaps, and where the gaps are, if there are any."""
    variances = sample.sizes.variances[columns]
    z = (values - sample.center[columns]) * np.where(variances > 0, variances, 1.0) ** -0.5
    if not np.isnan(z.sum()):
        return z, None
    z[gaps := np.isnan(z)] = 0
    return z, gaps


def whitener(z: Floats, ridge: float) -> Floats:
    """The symmetric matrix that makes the columns uncorrelated, but for directions of less variance than `ridge`."""
    values, vectors = np.linalg.eigh(z.T @ z / len(z))
    return vectors * (np.maximum(values, 0) + ridge * values.mean() + 1e-300) ** -0.5 @ vectors.T

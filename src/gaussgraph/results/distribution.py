"""The normal distribution that a fit defines: its draws, its density and its conditionals."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name, Seed
from gaussgraph.errors import InputError, check_distinct, listing
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.fitted import Fitted
from gaussgraph.models.edge_list import plain_names
from gaussgraph.models.names import positions
from gaussgraph.output.table import ResultTable
from gaussgraph.results.hypothesis import normal_multiple
from gaussgraph.results.new_rows import known_values
from gaussgraph.runtime.memory import fits_in_memory, format_bytes
from gaussgraph.runtime.randomness import generator
from gaussgraph.samples.closure import log_ratios

_VALUES_PER_CHUNK = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """The distribution of some variables given others. It converts to the array `mean`, and is indexed by name.

    Attributes
    ----------
    names
        The predicted variables.
    mean
        Their conditional means, with a row for each row given.
    """

    names: tuple[Name, ...]
    mean: Floats
    _pattern: Pattern = field()
    _entries: Floats = field()
    _places: Ints = field()
    _spread: Floats = field()

    @cached_property
    def variances(self) -> Floats:
        """The conditional variance of each variable, which is the same for every row. It takes the fit as exact."""
        direct = definite_factor(self._pattern, self._entries).selected_inverse()[self._places]
        return np.maximum(direct + self._spread, 0)

    def interval(self, *, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of prediction intervals, each shaped like `mean`."""
        margin = normal_multiple(level) * np.sqrt(self.variances)
        return self.mean - margin, self.mean + margin

    def __getitem__(self, name: Name) -> Floats:
        return self.mean[:, positions([name], self.names, "The index", "the predicted variables")[0]]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.mean, dtype, copy=copy)

    def __repr__(self) -> str:
        shown = ResultTable(dict(zip(map(str, self.names[:8]), self.mean.T, strict=False)))
        return f"Conditional means of {listing(self.names)}:\n{shown.text(10)}"


def sample(fit: Fitted, n: int, rng: Seed) -> Floats:
    if not isinstance(n, Integral) or n < 0:
        raise InputError(f"n is the number of rows to draw, not {n!r}.")
    p, factor, rng = len(fit.names), fit.factor, generator(rng)
    if not fits_in_memory(8 * int(n) * p):
        raise InputError(f"{n:,} rows take {format_bytes(8 * int(n) * p)}, more than is free. Draw them in batches.")
    rows = np.empty((n, p))
    for chunk in _chunks(rows):
        np.add(factor.color(rng.standard_normal(chunk.shape)), fit.mean, out=chunk)
        if fit.space.factors:
            chunk += rng.standard_normal((len(chunk), fit.space.factors)) @ fit.loadings.T
        if closure := fit.about.closure:
            chunk[:] = closure.moved(chunk, fit.mean.sum())
    return rows


def log_density(fit: Fitted, rows: Any) -> Floats:
    fit.about.check_new_rows()
    p = len(fit.names)
    known, values = known_values(rows, fit.names)
    if len(known) < p:
        absent = [fit.names[k] for k in np.setdiff1d(np.arange(p), known)]
        raise InputError(f"Scoring needs every variable of the fit, but the rows have no {listing(absent)}.")
    values = _on_subspace(fit, values)
    _check_not_levels(fit, known, values)
    return -np.add(*distances(fit, values)) / 2


def distances(fit: Fitted, values: Floats) -> tuple[Floats, Floats]:
    """Each row's squared Mahalanobis distance, and log det(2πΣ), both on the variables that it has."""
    log_determinant = fit.factor.log_determinant + fit.whole.log_determinant_shift
    volumes, parts = np.full(len(values), len(fit.names) * np.log(2 * np.pi) - log_determinant), []
    for chunk, own in zip(chunks := _chunks(values), np.array_split(volumes, len(chunks)), strict=True):
        centered = np.subtract(chunk.T, fit.mean[:, None], order="C")
        centered[missing := np.isnan(centered)] = 0
        pull = fit.whole @ centered
        parts.append(squares := np.einsum("ij,ij->j", centered, pull))
        for row in np.flatnonzero(missing.any(axis=0)):
            gaps = np.flatnonzero(missing[:, row])
            block = fit.whole.block(gaps)
            squares[row] -= pull[gaps, row] @ np.linalg.solve(block, pull[gaps, row])
            own[row] += np.linalg.slogdet(block)[1] - len(gaps) * np.log(2 * np.pi)
    return np.concatenate(parts), volumes


def predict(fit: Fitted, rows: Any, targets: Any) -> Prediction:
    fit.about.check_new_rows()
    fit.factor  # noqa: B018 - refuses an indefinite estimate, whose blocks may still be definite
    if "log-ratio" in fit.about.scale:
        raise InputError(
            "This fit describes log-ratios, and a row has none until all its columns are known. To predict counts or "
            "shares, fit its graph to the values themselves: fit(data, this.graph, factors=1)."
        )
    wanted = None if targets is None else name_list(targets)
    known, values = known_values(rows, fit.names, set(wanted or ()))
    _check_not_levels(fit, known, values)
    hidden = np.setdiff1d(np.arange(len(fit.names)), known)
    chosen = hidden if wanted is None else positions(wanted, fit.names, "targets", "the fit's variables")
    if not len(chosen):
        raise InputError("There is nothing to predict. Name variables with targets=, or leave their columns out.")
    pattern = fit.pattern.induced(hidden)
    entries = fit.entries[fit.pattern.locate(hidden[pattern.rows], hidden[pattern.columns])]
    G = (fit.whole if len(known) else replace(fit.whole, closed=False, free=None)).G
    centered, places = (values - fit.mean[known]).T, np.searchsorted(hidden, chosen)
    factor = definite_factor(pattern, entries)
    shift = factor.solve(fit.whole.direct[hidden][:, known] @ centered - G[hidden] @ (G[known].T @ centered))
    spread = np.zeros(len(hidden))
    if fit.whole.rank:  # Woodbury's identity, for what the known variables leave unknown of the factors
        reach = factor.solve(G[hidden])
        gains = reach @ np.linalg.pinv(np.eye(G.shape[1]) - G[hidden].T @ reach, 1e-12, hermitian=True)
        shift, spread = shift + gains @ (G[hidden].T @ shift), np.einsum("ij,ij->i", gains, reach)
        if closure := fit.about.closure:  # the hidden variables must also make up the sum
            with_sum = factor.solve(np.ones((len(hidden), 1)))[:, 0] + gains @ reach.sum(axis=0)
            along = with_sum if len(known) else closure.direction
            along = along / along.sum()
            shift -= np.outer(along, shift.sum(axis=0) - centered.sum(axis=0))
            spread += along * (along * with_sum.sum() - 2 * with_sum)
    names = tuple(fit.names[k] for k in chosen)
    return Prediction(names, fit.mean[chosen] - shift[places].T, pattern, entries, places, spread[places])


def _on_subspace(fit: Fitted, values: Floats) -> Floats:
    """Whole rows as a closed fit describes them. Counts and shares become log-ratios, if it is of those."""
    if not (closure := fit.about.closure):
        return values
    if closure.zero and (values >= 0).all():
        values = log_ratios(values, closure.zero)
    sums, total = values.sum(axis=1), fit.mean.sum()
    for row in np.flatnonzero(np.abs(sums - total) > closure.slack)[:1]:
        raise InputError(
            f"This fit is of rows that sum to {total if abs(total) > closure.slack else 0:.6g}, and gives no density "
            f"to others, but row {row + 1:,} sums to {sums[row]:.6g}. Scale or center the new rows as those were."
        )
    return values


def _check_not_levels(fit: Fitted, known: Ints, values: Floats) -> None:
    """A fit of changes would call levels all but impossible, or predict nonsense from them."""
    if "changes" not in fit.about.scale or not values.size:
        return
    z = (values - fit.mean[known]) / fit.moments.deviations[known]
    smooth = len(z) >= 10 and np.median((np.diff(z, axis=0) ** 2).mean(axis=0) - 0.3 * (z**2).mean(axis=0)) < 0
    if np.median(np.abs(z)) > (2 if smooth else 20):
        raise InputError(
            "This fit describes the changes from row to row, and these rows look like levels. Give their changes, as "
            "from numpy.diff(rows, axis=0), or learn again with robust=False for a fit of the levels."
        )


def name_list(names: Any) -> list[Name]:
    """One name, or several, as a list."""
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable) else plain_names(names)
    check_distinct(listed, "variable")
    return listed


def _chunks(rows: Floats) -> list[Floats]:
    return np.array_split(rows, max(1, min(len(rows), rows.size // _VALUES_PER_CHUNK)))

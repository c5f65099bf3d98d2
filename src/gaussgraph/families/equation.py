"""The score matching equation of a family, accumulated over chunks of rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError, naming, refusing
from gaussgraph.families.exponential import Family, Terms
from gaussgraph.models.names import positions
from gaussgraph.runtime.progress import task
from gaussgraph.scoring.gaussian import by_name, has_names
from gaussgraph.scoring.minimum import ScoreEstimate, checked_inverse, numbered_parameters, sandwich

MOST_PARAMETERS = 6000
_VALUES_PER_CHUNK = 1 << 20
_FIRST_ROWS = 7


def family_rows(x: Any, names: Sequence[Name] | None = None) -> Floats:
    """Rows of numbers, not copied if they are an array. A vector is one column.

    Columns are picked by `names`. An array's columns are called 0 … p - 1, and are taken in order for other names.
    """
    values = by_name(x, names)
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, values.data)
    with refusing("The data must be rows of real numbers; a covariance matrix is not enough."):
        values = values if hasattr(values, "chunks") else np.asarray(values)
        if values.dtype.kind not in "fiub":
            values = values.astype(np.float64, casting="same_kind" if values.dtype.kind == "c" else "unsafe")
    values = np.asarray(values)[:, None] if len(values.shape) == 1 else values
    if len(values.shape) != 2 or 0 in values.shape:
        raise InputError(f"The data need rows and columns, but have shape {values.shape}.")
    columns = [*range(values.shape[1])]
    if names and not has_names(x) and all(isinstance(name, int) for name in names) and list(names) != columns:
        return np.asarray(values)[:, positions(names, columns, "The family")]
    return values


def solve_equation(family: Family, x: Floats) -> ScoreEstimate:
    """Solve Σ DᵀD θ = -Σ (Dᵀ∇b + Δt) in one pass over the rows, and find its sandwich covariance in another."""
    n, (d, step) = len(x), _sizes(family, x)
    if d > MOST_PARAMETERS:
        raise InputError(
            f"score_match solves a dense system, in up to {MOST_PARAMETERS:,} parameters, and this family has {d:,}. "
            "Give it a sparser graph, or use learn_family."
        )
    H, linear, outer = np.zeros((d, d)), np.zeros(d), np.zeros((d, d))
    for chunk in _chunks(family, x, step, "Accumulating the equation"):
        for share in family.terms(chunk):
            flat = share.slopes.reshape(len(share.parameters), -1)
            H[np.ix_(share.parameters, share.parameters)] += flat @ flat.T
            linear[share.parameters] += share.linear.sum(axis=1)
    if not np.isfinite(H).all():
        raise InputError("The derivatives of the statistics are too large to square. Change the data's units.")
    advice = "Add rows, remove redundant statistics, or center and scale the data."
    with naming(family.names or numbered_parameters(d)):
        inverse = checked_inverse(H / n, 1e-13, advice)
    theta = -inverse @ linear / n
    theta -= inverse @ (H @ theta + linear) / n  # an explicit inverse loses digits, and this wins them back
    for chunk in _chunks(family, x, step, "Finding standard errors"):
        gradients = np.zeros((d, len(chunk)))
        for share in family.terms(chunk):
            gradients[share.parameters] += np.einsum("uic,ic->ui", share.slopes, _score(share, theta)) + share.linear
        outer += gradients @ gradients.T
    return ScoreEstimate(theta, sandwich(inverse, outer, n), float(theta @ linear) / (2 * n))


def hyvarinen_scores(family: Family, theta: Floats, x: Floats) -> Floats:
    """The Hyvärinen score of each row, with the family's weights."""
    parts = []
    for chunk in _chunks(family, x, _sizes(family, x)[1], None):
        scores = family.constant(chunk)
        for share in family.terms(chunk):
            scores = scores + (_score(share, theta) ** 2).sum(axis=1) / 2 + theta[share.parameters] @ share.linear
        parts.append(scores)
    return np.concatenate(parts)


def _score(share: Terms, theta: Floats) -> Floats:
    return np.tensordot(theta[share.parameters], share.slopes, 1)


def _sizes(family: Family, x: Floats) -> tuple[int, int]:
    """The number of parameters and of rows in a chunk, from a trial on a few rows."""
    if family.p not in (None, x.shape[1]):
        raise InputError(f"The family is for rows of {family.p} values, but these have {x.shape[1]}.")
    # A count that differs from p keeps a transposed result from passing for a right one.
    first = next(_chunks(family, x, _FIRST_ROWS + (x.shape[1] == _FIRST_ROWS), None))
    d, widest = 0, 0
    for share in family.terms(first):
        d, widest = max(d, share.parameters.max() + 1), max(widest, share.slopes.size // len(first))
    return int(d), max(_VALUES_PER_CHUNK // max(d, widest), min(d, 256) if widest <= d else 1)


def _chunks(family: Family, x: Floats, step: int, label: str | None) -> Iterator[Floats]:
    with task(label, len(x)) as advance:
        for start in range(0, len(x), step):
            chunk = np.array(x[start : start + step], dtype=np.float64)
            for row, column in np.argwhere(~np.isfinite(chunk))[:1]:
                message = f"Column {{variables}} has a missing or infinite value in row {start + row + 1}."
                raise InputError(message, [column])
            family.check_rows(chunk)
            yield chunk
            advance(len(chunk))

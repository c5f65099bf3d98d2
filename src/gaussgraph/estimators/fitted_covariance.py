"""Chosen entries of K⁻¹, without forming it when p is large."""

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError
from gaussgraph.linalg.cholesky import Cholesky, cholesky
from gaussgraph.linalg.pattern import Pattern, pair_keys

_ALWAYS_WHOLE = 300


def definite_factor(pattern: Pattern, entries: Floats) -> Cholesky:
    """The factor of an estimate that has to define a distribution."""
    factor = cholesky(pattern, entries)
    if factor is None:
        raise NotEstimableError(
            "This estimate is not positive definite, so it defines no distribution. Fit the MLE (method='mle')."
        )
    return factor


def covariance_at(pattern: Pattern, entries: Floats, rows: Ints, columns: Ints) -> Floats:
    """``K⁻¹[rows, columns]``, from the selected inverse on a pattern widened to hold these pairs."""
    p = pattern.p
    if p <= _ALWAYS_WHOLE or p * p <= 20 * len(rows):
        return definite_factor(pattern, entries).inverse()[rows, columns]
    wider = pattern.widened(pair_keys(p, rows, columns)[rows != columns])
    return definite_factor(wider, wider.carry(pattern, entries)).selected_inverse()[wider.locate(rows, columns)]

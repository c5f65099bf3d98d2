"""Estimates that minimize a score: in closed form for exponential families, and numerically for any other."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, naming
from gaussgraph.families.equation import family_rows, solve_equation
from gaussgraph.families.exponential import Family, checked_array
from gaussgraph.families.torus import WIDEST_RADIANS, TorusGraph
from gaussgraph.results.parameters import MinimumScore, ScoreMatch
from gaussgraph.samples.sources import as_table
from gaussgraph.scoring.gaussian import has_names
from gaussgraph.scoring.minimum import minimize_score, numbered_parameters
from gaussgraph.scoring.rules import ScoringRule, logarithmic


def score_match(x: Any, family: Family) -> ScoreMatch:
    """The score matching estimate in an exponential family, with sandwich standard errors.

    It solves the linear equation Σ DᵀD θ = -Σ (Dᵀ∇b + Δt), with D the Jacobian of the statistics t, and so needs no
    normalizing constant. The rows are read in chunks, twice. The estimate is never repaired: if it defines no
    distribution, the result says so.

    Parameters
    ----------
    x
        An array of n rows, a vector of n values, a data frame or a file's path. A family on a `Graph` picks named
        columns by name.
    family
        An `ExponentialFamily`, or one from `gaussgraph.families`.

    Examples
    --------
    >>> from gaussgraph.families import Gamma
    >>> score_match([1.0, 2.0, 3.0, 6.0], Gamma()).theta.round(3)
    array([2.571, 0.857])
    """
    if not isinstance(family, Family):
        raise InputError(f"family is an ExponentialFamily, or one such as families.Gamma(), not {family!r}.")
    columns = getattr(family, "variables", None)
    notes: tuple[str, ...] = ()
    if has_names(x):
        x = as_table(x, columns)
        columns, notes = columns or x.names, x.notes
    rows = family_rows(x, columns)
    with naming(columns or range(rows.shape[1])):
        found = solve_equation(family, rows)
    flaw = family.flaw(found.theta)
    if flaw:
        notes += (f"The estimate is outside the parameter space: {flaw}. More rows or another family may help.",)
    notes += _few_rows(len(rows), len(found.theta))
    if isinstance(family, TorusGraph) and np.abs(rows[:10_000]).max() > WIDEST_RADIANS:
        notes += (
            "The angles were taken in radians, though some are beyond two turns. Convert them if they are degrees.",
        )
    return ScoreMatch(
        theta=found.theta,
        covariance=found.covariance,
        names=family.names or numbered_parameters(len(found.theta)),
        n=len(rows),
        method="Score matching",
        converged=True,
        notes=notes,
        family=family,
        in_parameter_space=flaw is None if family.knows_parameter_space else None,
        columns=None if columns is None else tuple(columns),
    )


def minimum_score(
    x: Any,
    family: Callable[[Floats], Any],
    start: Any,
    *,
    rule: ScoringRule = logarithmic,
    names: Iterable[str] | None = None,
) -> MinimumScore:
    """The parameters with the least mean score, with sandwich standard errors. The logarithmic rule gives the MLE.

    Newton's method finds a local minimum, with numerical derivatives: about d² evaluations a step for d parameters.

    Parameters
    ----------
    x
        The outcomes, as `rule` takes them.
    family
        θ → a distribution that `rule` can score. Outside the parameter space it may raise a ValueError or be invalid.
    start
        The first θ, a vector.
    rule
        One of `gaussgraph.scoring`.
    names
        Of the parameters.

    Examples
    --------
    >>> from gaussgraph.scoring import brier
    >>> minimum_score([0, 1, 1, 1], lambda t: [1 - t[0], t[0]], [0.5], rule=brier).theta.round(6)
    array([0.75])
    """
    if not isinstance(rule, ScoringRule):
        raise InputError(f"rule is a scoring rule, such as gaussgraph.scoring.brier, not {rule!r}.")
    if not callable(family):
        raise InputError(f"family is a function from parameters to a distribution, not {family!r}.")
    first = checked_array("start", start := np.array(start, object, ndmin=1), (max(len(start), 1),))
    labels = numbered_parameters(len(first)) if names is None else tuple(names)
    if len(labels) != len(first):
        raise InputError(f"There are {len(first)} starting values but {len(labels)} names.")
    try:
        quote = family(first)
    except IndexError as error:
        raise InputError(f"The family seems to need more than the {len(first)} starting values: {error}.") from error
    n = np.size(rule.score(x, quote))
    if n < 2:
        raise InputError(f"An estimate with standard errors needs at least two outcomes, not {n}.")
    with naming(labels):
        found = minimize_score(lambda theta: np.ravel(rule.score(x, family(theta))), first)
    notes = () if found.converged else ("The search did not settle. The minimum may be at a bound or at infinity.",)
    return MinimumScore(
        theta=found.theta,
        covariance=found.covariance,
        names=labels,
        n=n,
        method=f"Minimum {type(rule).__name__} score",
        converged=found.converged,
        notes=notes + _few_rows(n, len(first)),
        score=found.score,
        distribution=family(found.theta),
    )


def _few_rows(n: int, d: int) -> tuple[str, ...]:
    note = f"With {n:,} rows for {d:,} parameters the covariance is singular, and standard errors can be far too small."
    return (note,) if n <= d else ()

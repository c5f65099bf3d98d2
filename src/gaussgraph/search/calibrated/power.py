"""What a search that found no edge could have found."""

import math

import numpy as np

from gaussgraph.arrays import Floats

_FOUR_IN_FIVE = 0.8416  # the normal quantile of 0.8
_NEARLY_PERFECT = 0.9


def detectable_size(threshold: float, dof: float) -> float:
    """The correlation whose statistic passes the threshold in four samples of five.

    The statistic is -(dof - 1.5) log(1 - r²), and atanh r is nearly normal, with variance 1/(dof - 2) and a bias of
    r/(2 dof). `benchmarks/few_rows.py` checks the chance.
    """
    if dof <= 2 or (critical := math.sqrt(-math.expm1(-threshold / (dof - 1.5)))) == 1:
        return 1.0
    return math.tanh(math.atanh(critical) - critical / (2 * dof) + _FOUR_IN_FIVE / math.sqrt(dof - 2))


def power_note(threshold: float, n: int, dof: int, discounts: Floats | None, sparsity: float, *, forced: bool) -> str:
    """The note on a graph with no edge, or with only `forced` ones."""
    size = detectable_size(threshold, dof * _retained(discounts))
    found = "No edge was found beyond the forced ones" if forced else "No edge was found"
    dial = "" if sparsity == 1 else f" at sparsity {sparsity:g}"
    if size >= _NEARLY_PERFECT:
        return f"{found}: {n:,} rows are too few to find anything{dial}, short of a nearly perfect correlation."
    return (
        f"{found}. These rows would show a partial correlation of {size:#.2g} four times in five{dial}; "
        "weaker ones may have been missed."
    )


def _retained(discounts: Floats | None) -> float:
    """The share of the rows' evidence that a typical pair has.

    A factor above one makes up for a correlation that filled-in values have diluted, and its inverse is the share.
    """
    if discounts is None:
        return 1.0
    factors = discounts[np.triu(discounts > 0, 1)]
    return float(np.median(np.minimum(factors, 1 / factors))) if len(factors) else 0.0

"""The outcome of a test, and the tail probabilities behind it."""

from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError


@dataclass(frozen=True, repr=False)
class HypothesisTest:
    """A test statistic and its p-value.

    Attributes
    ----------
    null
        The hypothesis that a small p-value speaks against.
    df
        The degrees of freedom of a χ² statistic, or the two of an F statistic.
    """

    method: str
    null: str
    statistic: float
    df: int | tuple[int, float]
    p_value: float
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        return "\n".join((self.method, f"Null: {self.null}", self._outcome(), *(f"Note: {n}" for n in self.notes)))

    def _outcome(self) -> str:
        law = f"F({self.df[0]:,}, {self.df[1]:,.6g})" if isinstance(self.df, tuple) else f"chi2({self.df:,})"
        return f"{law} = {self.statistic:.6g}, p = {self.p_value:.4g}"


@dataclass(frozen=True, repr=False)
class IndependenceTest(HypothesisTest):
    """A test of conditional independence. Between sets, `partial_correlation` is the largest canonical one."""

    partial_correlation: float

    def _outcome(self) -> str:
        return f"{super()._outcome()}, partial correlation {self.partial_correlation:.4g}"


def chi_square_tail(statistic: Floats | float, df: int = 1) -> Floats:
    from scipy.special import chdtrc, erfc

    return erfc(np.sqrt(statistic / 2)) if df == 1 else chdtrc(df, statistic)


def normal_multiple(level: float) -> float:
    """How many standard errors on each side give a two-sided interval this coverage."""
    from statistics import NormalDist

    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level is a probability between 0 and 1, such as 0.95, not {level!r}.")
    return -NormalDist().inv_cdf((1 - float(level)) / 2)

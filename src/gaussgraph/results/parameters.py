"""Estimated parameters of a family other than the Gaussian graphical model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import counted
from gaussgraph.families.equation import family_rows, hyvarinen_scores
from gaussgraph.families.exponential import Family
from gaussgraph.output.table import ResultTable
from gaussgraph.results.hypothesis import normal_multiple
from gaussgraph.results.summary import Summary, with_notes


@dataclass(frozen=True, eq=False, repr=False)
class ParameterFit:
    """Parameters that minimize a mean score.

    Attributes
    ----------
    theta, names
        The estimates and their names.
    covariance
        The sandwich estimate, which does not assume that the family holds the truth.
    n
        The number of rows.
    """

    theta: Floats
    covariance: Floats
    names: tuple[str, ...]
    n: int
    method: str
    converged: bool
    notes: tuple[str, ...]

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.maximum(self.covariance.diagonal(), 0.0))

    def intervals(self, *, level: float = 0.95) -> Floats:
        """Wald intervals, shape (d, 2)."""
        return self.theta[:, None] + np.outer(normal_multiple(level) * self.standard_errors, [-1, 1])

    def table(self, *, level: float = 0.95) -> ResultTable:
        """One row for each parameter: its name, estimate, standard error and interval."""
        lower, upper = self.intervals(level=level).T
        numbers = {"estimate": self.theta, "standard_error": self.standard_errors, "lower": lower, "upper": upper}
        return ResultTable({"parameter": self.names, **numbers})

    def summary(self) -> Summary:
        return with_notes([f"{self._headline()}; 95% intervals", "", self.table().text()], self.notes)

    def _headline(self) -> str:
        status = "" if self.converged else ", NOT CONVERGED"
        return f"{self.method}: {counted(len(self.theta), 'parameter')}, {self.n:,} rows{status}"

    def __repr__(self) -> str:
        return f"<{self._headline()}>"


@dataclass(frozen=True, eq=False, repr=False)
class MinimumScore(ParameterFit):
    """A `ParameterFit` with its mean `score` and its `distribution`, the family's member at `theta`."""

    score: float
    distribution: Any


@dataclass(frozen=True, eq=False, repr=False)
class ScoreMatch(ParameterFit):
    """A `ParameterFit` from `score_match`.

    Attributes
    ----------
    in_parameter_space
        Whether `theta` defines a distribution; None if the family cannot tell. If not, `notes` says why.
    columns
        The names of the data's columns, if they had any.
    """

    family: Family
    in_parameter_space: bool | None
    columns: tuple[Name, ...] | None

    @property
    def parameters(self) -> dict[str, Any]:
        """`theta` in the family's usual terms."""
        return self.family.parameters(self.theta) or dict(zip(self.names, self.theta.tolist(), strict=True))

    def hyvarinen_score(self, x: Any) -> Floats:
        """The score of each row, with the family's weight. Only scores with the same weight can be compared."""
        return hyvarinen_scores(self.family, self.theta, family_rows(x, self.columns))

    def _headline(self) -> str:
        return super()._headline() + ", OUTSIDE THE PARAMETER SPACE" * (self.in_parameter_space is False)

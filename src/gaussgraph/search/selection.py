"""What every search returns."""

from dataclasses import dataclass, replace
from typing import Any

from gaussgraph.estimators.estimate import Estimate
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space


@dataclass(frozen=True, eq=False)
class Selection:
    """A chosen graph.

    Attributes
    ----------
    details
        A frozen record of how it was chosen, shown to users as ``fit.search``. Its ``str`` is one line of the summary.
    estimate
        The search's own estimate on the pattern, in the units of the moments, if it has one.
    notes
        Sentences that users should read.
    factors, closed
        As in `Space`.
    guess
        With those, a rough estimate for the correlations.
    """

    pattern: Pattern
    details: Any
    estimate: Estimate | None = None
    notes: tuple[str, ...] = ()
    factors: int = 0
    closed: bool = False
    guess: Estimate | None = None

    @property
    def space(self) -> Space:
        return Space(self.pattern, None, self.factors, self.closed)

    def noting(self, *notes: str) -> "Selection":
        return replace(self, notes=self.notes + notes)

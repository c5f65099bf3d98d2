"""The record of a penalty path."""

from dataclasses import dataclass, field

import numpy as np

from gaussgraph.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyPath:
    """The penalties that were solved, from the largest down, and how each scored.

    Attributes
    ----------
    criterion
        ``"ebic"`` or ``"cv"``; None if one penalty was given.
    penalties
        On the correlation scale. NaN stands for a matrix of penalties.
    edge_counts
        The number of edges at each penalty.
    ebic
        n (tr KR - log det K) + edges × (log n + 4γ log p), for the correlations R; infinite if K is not definite.
    held_out
        After cross-validation, tr KW - log det K for each penalty (rows) and fold (columns), with W the moments of
        the fold on the scale of the other rows.
    chosen
        The index of the chosen penalty.
    skipped, stopped
        The smaller penalties that were not solved, and why.
    """

    method: str
    criterion: str | None
    penalties: Floats
    edge_counts: Ints
    ebic: Floats
    gamma: float
    held_out: Floats | None = None
    chosen: int = 0
    skipped: Floats = field(default_factory=lambda: np.zeros(0))
    stopped: str | None = None

    @property
    def penalty(self) -> float:
        """The chosen penalty."""
        return float(self.penalties[self.chosen])

    @property
    def scores(self) -> Floats:
        """The criterion at each penalty; less is better."""
        return self.ebic if self.held_out is None else self.held_out.mean(axis=1)

    @property
    def notes(self) -> tuple[str, ...]:
        """A warning if the criterion was still falling where the path ended."""
        if self.criterion is None or self.chosen < len(self.penalties) - 1 or not self.edge_counts[-1]:
            return ()
        cause = f"The path ended because {self.stopped}." if self.stopped else "Pass smaller ones as penalty=[...]."
        return (f"The smallest penalty solved was chosen, so a smaller one may score better. {cause}",)

    def __str__(self) -> str:
        name = "graphical lasso" if self.method == "glasso" else "penalized score matching"
        if self.criterion is None:
            return f"{name}, " + (
                "a penalty for each pair" if np.isnan(self.penalty) else f"penalty {self.penalty:.4g}"
            )
        rule = f"EBIC (gamma = {self.gamma:g})"
        if self.held_out is not None:
            rule = f"{self.held_out.shape[1]}-fold cross-validation"
        line = f"{name}, penalty {self.penalty:.4g}, the best of {len(self.penalties)} by {rule}"
        return f"{line}; {len(self.skipped)} smaller ones skipped, as {self.stopped}" if self.stopped else line

    def __repr__(self) -> str:
        return f"<PenaltyPath: {self}>"

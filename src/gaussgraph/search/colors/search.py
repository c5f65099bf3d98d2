"""Finding the color classes of a given graph."""

from dataclasses import dataclass

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.likelihood.divergence import constant_columns
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.search.colors.criterion import Charge, renumbered
from gaussgraph.search.colors.likelihood import LikelihoodSearch
from gaussgraph.search.colors.score import search_by_score

_MOST_CLIMBED = 200
_MOST_PRUNED = 12
_MOST_FLOPS = 3e8
_MOST_RESTARTED = 40
_MOST_ASSEMBLED = 30_000_000


@dataclass(frozen=True)
class ColorSearch:
    """How a coloring was chosen.

    Attributes
    ----------
    charge
        What the criterion adds to -2 log-likelihood for this coloring.
    confirmed
        Whether the last moves were judged by the exact likelihood, and not by the score alone.
    """

    criterion: str
    vertex_classes: int
    edge_classes: int
    charge: float
    confirmed: bool

    def __str__(self) -> str:
        criterion = "BIC with a charge for the partition" if self.criterion == "partition" else self.criterion.upper()
        return f"colors by {criterion}; classes: {self.vertex_classes:,} of vertices, {self.edge_classes:,} of edges"


def search_colors(pattern: Pattern, moments: Moments, criterion: str) -> tuple[Ints, ColorSearch]:
    """The class of each vertex and edge, at a local minimum of the criterion."""
    if not moments.variances.all():
        raise constant_columns(np.flatnonzero(moments.variances == 0))
    if (work := int(((pattern.degrees + 1) ** 2).sum())) > _MOST_ASSEMBLED:
        raise InputError(
            f"Colors are sought when the squared degrees sum to at most {_MOST_ASSEMBLED:,}, but here they sum to "
            f"{work:,}. The largest is that of {{variables}}. Use a sparser graph.",
            [int(pattern.degrees.argmax())],
        )
    charge = Charge(criterion, moments.n, pattern.p, len(pattern.edges))
    starts, search = search_by_score(pattern, moments, charge), LikelihoodSearch(pattern, moments, charge)
    if pattern.size <= _MOST_RESTARTED:
        starts += [np.repeat([0, 1], [pattern.p, len(pattern.edges)]), np.arange(pattern.size)]
    colors, small = renumbered(starts[0]), pattern.size <= _MOST_CLIMBED
    if confirmed := small or bool(colors.max() < _MOST_PRUNED and factor_cost(pattern).flops < _MOST_FLOPS):
        colors = min(map(search.climb if small else search.prune, starts), key=lambda found: found.criterion).colors
    vertex_classes = int(colors[: pattern.p].max()) + 1
    edge_classes = int(colors.max()) + 1 - vertex_classes
    return colors, ColorSearch(criterion, vertex_classes, edge_classes, charge(colors), confirmed)

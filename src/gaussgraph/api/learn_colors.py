"""Finding the colors."""

from typing import Any

from gaussgraph.api.estimation import blas_for_fitting
from gaussgraph.api.fit import meet
from gaussgraph.api.learn import learn
from gaussgraph.api.linear_fit import fit_linear
from gaussgraph.errors import check_choice, naming
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.graph import Graph
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.results.fit import Fit
from gaussgraph.search.colors.criterion import CRITERIA
from gaussgraph.search.colors.search import search_colors


def learn_colors(
    data: Any,
    graph: Any = None,
    *,
    criterion: str = "partition",
    refit: str = "mle",
    mean: Any = None,
    memory: int | str = DEFAULT_MEMORY,
) -> Fit:
    """Find which vertices, and which edges, have equal entries of K, and fit that RCON model.

    The variables are compared in their own units. No edge is added or dropped.

    Parameters
    ----------
    data
        An array of rows, a data frame, a file's path or a `Covariance`.
    graph
        A `Graph` or anything that gives one. The default is the one that `learn` finds.
    criterion
        ``"partition"`` is BIC plus a charge for the choice of partition. Plain ``"bic"`` and ``"aic"`` suit small
        graphs only: they split every large class.
    refit
        The final fit: ``"mle"``, or ``"sme"``, which needs no factorization.
    mean
        The known mean: a number, or one for each column. It is estimated by default.
    memory
        The working memory beyond the data, in bytes or as text such as ``"8 GB"``.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> butterfly = "mechanics:vectors:algebra + algebra:analysis:statistics"
    >>> learn_colors(gg.gallery.example("marks"), butterfly, criterion="bic").model.vertex_classes
    [['mechanics', 'statistics'], ['vectors', 'analysis'], ['algebra']]
    """
    check_choice("criterion", criterion, CRITERIA)
    check_choice("refit", refit, ("mle", "sme"))
    if graph is None:
        graph = learn(data, mean=mean, refit="sme", memory=memory).graph
    dataset, model = meet(data, graph, mean=mean, memory=memory)
    space = model.space(dataset.names)
    pattern = space.pattern
    with naming(dataset.names), blas_for_fitting(dataset, space):
        colors, search = search_colors(pattern, dataset.moments, criterion)
    graph = Graph.from_pattern(pattern, dataset.names)
    return fit_linear(dataset, ColoredGraph.from_colors(graph, colors[: pattern.p], colors[pattern.p :]), refit, search)

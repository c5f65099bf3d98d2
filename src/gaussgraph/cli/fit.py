"""``gaussgraph fit``."""

from pathlib import Path
from typing import Any, Literal

from gaussgraph.cli.options import Reading, Writing, given
from gaussgraph.errors import InputError


def fit(
    file: Path | None = None,
    /,
    *,
    graph: str | None = None,
    colors: Path | None = None,
    method: Literal["mle", "sme", "one-step", "ips"] = "mle",
    standardize: bool = False,
    transform: Literal["none", "normal-scores", "polychoric"] = "none",
    mean: float | None = None,
    memory: str | None = None,
    reading: Reading = Reading(),
    writing: Writing = Writing(),
) -> None:
    """Fit a given graph, or colored graph, and test it.

    Parameters
    ----------
    file
        A table with one column for each variable.
    graph
        A formula of cliques such as 'a:b:c + c:d', or a file of edges.
    colors
        In place of a graph: a file with one color class on each line, such as 'a, c' or 'a:b, b:c'.
    method
        The estimator.
    standardize
        For sme: solve for the correlations and scale back.
    transform
        Fit to normal scores or polychoric correlations.
    mean
        The known mean of every column, such as 0.
    memory
        The working memory beyond the data, such as 8GB. The default is 2GB.
    """
    from gaussgraph.api.fit import fit

    writing.check(reading.path(file), graph, colors)
    model = given_model(graph, colors)
    options = given(method=method, mean=mean, standardize=standardize, transform=transform, memory=memory)
    writing.write(fit(reading.read(file, memory), model, **options))


def given_model(graph: str | None, colors: Path | None) -> Any:
    """The model that --graph or --colors gives."""
    from gaussgraph.models.colored import ColoredGraph

    if (graph is None) == (colors is None):
        raise InputError(
            "Give one model: --graph with a formula or a file of edges, or --colors with a file of classes."
        )
    return graph if colors is None else ColoredGraph.from_file(colors)

"""``gaussgraph fit``."""

from pathlib import Path
from typing import Literal

from gaussgraph.cli.options import Reading, Writing


def fit(
    file: Path | None = None,
    /,
    *,
    graph: str,
    method: Literal["mle", "sme", "one-step", "ips"] = "mle",
    standardize: bool = False,
    transform: Literal["none", "normal-scores", "polychoric"] = "none",
    mean: float | None = None,
    reading: Reading = Reading(),
    writing: Writing = Writing(),
) -> None:
    """Fit a given graph and test it.

    Parameters
    ----------
    file
        A table with one column for each variable.
    graph
        A formula of cliques such as 'a:b:c + c:d', or a file of edges.
    method
        The estimator.
    standardize
        For sme: solve for the correlations and scale back.
    transform
        Fit to normal scores or polychoric correlations.
    mean
        The known mean of every column, such as 0.
    """
    from gaussgraph.api.fit import fit

    writing.check(reading.path(file), graph)
    writing.write(
        fit(reading.read(file), graph, method=method, mean=mean, standardize=standardize, transform=transform)
    )

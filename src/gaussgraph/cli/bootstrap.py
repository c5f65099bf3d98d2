"""``gaussgraph bootstrap``."""

from pathlib import Path
from typing import Literal

from gaussgraph.cli.options import Reading, Writing, given


def bootstrap(
    file: Path | None = None,
    /,
    *,
    resamples: int = 1000,
    level: float = 0.95,
    scheme: Literal["halves", "replacement"] = "halves",
    method: Literal["calibrated", "stepwise", "glasso", "lasso-sme"] | None = None,
    sparsity: float | None = None,
    transform: Literal["auto", "none", "normal-scores", "polychoric"] | None = None,
    rng: int = 0,
    edges: Path | None = None,
    top: int = 15,
    reading: Reading = Reading(),
) -> None:
    """Learn a graph, and give each edge's inclusion rate and interval over resamples.

    Parameters
    ----------
    file
        A table with one column for each variable.
    resamples
        How many to draw.
    level
        The coverage of the intervals.
    scheme
        Random halves of the rows, or rows drawn with replacement.
    method
        The search, as in learn.
    sparsity
        Above 1 for a sparser graph, below 1 for a denser one.
    transform
        As in learn.
    rng
        The seed.
    edges
        Write the table of edges to this CSV file.
    top
        How many edges to print.
    """
    from gaussgraph.api.bootstrap import bootstrap

    writing = Writing(edges=edges, top=top)
    writing.check(reading.path(file))
    options = given(method=method, sparsity=sparsity, transform=transform)
    writing.write(bootstrap(reading.read(file), resamples=resamples, level=level, scheme=scheme, rng=rng, **options))

"""``gaussgraph bootstrap``."""

from typing import Literal

from gaussgraph.cli.options import TOP, Edges, File, Loadings, Mean, Memory, Rng, Top, given
from gaussgraph.cli.reading import DEFAULT_READING, Reading
from gaussgraph.cli.rows import DEFAULT_TREATING, Treating
from gaussgraph.cli.search import DEFAULT_SEARCH, Search
from gaussgraph.cli.writing import Writing


def bootstrap(
    file: File = None,
    /,
    *,
    resamples: int = 1000,
    level: float = 0.95,
    scheme: Literal["halves", "replacement"] | None = None,
    mean: Mean = None,
    rng: Rng = 0,
    memory: Memory = None,
    search: Search = DEFAULT_SEARCH,
    edges: Edges = None,
    loadings: Loadings = None,
    top: Top = TOP,
    treating: Treating = DEFAULT_TREATING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Learn a graph, and give each edge's inclusion rate and interval over resamples.

    Parameters
    ----------
    resamples
        How many to draw.
    level
        The coverage of the intervals.
    scheme
        Random halves of the rows, or rows drawn with replacement, which is the default for the penalized methods.
    """
    from gaussgraph.api.bootstrap import bootstrap

    writing = Writing(edges=edges, loadings=loadings, top=top)
    writing.check(reading.path(file), *search.inputs)
    options = (
        search.options()
        | treating.options()
        | given(mean=mean, memory=memory, resamples=resamples, level=level, scheme=scheme)
    )
    writing.write(bootstrap(reading.read(file, memory), rng=rng, **options))

"""``gaussgraph check``."""

from pathlib import Path

from gaussgraph.cli.fit import given_model
from gaussgraph.cli.options import Reading
from gaussgraph.errors import listing


def check(
    file: Path | None = None,
    /,
    *,
    graph: str | None = None,
    colors: Path | None = None,
    mean: float | None = None,
    reading: Reading = Reading(),
) -> None:
    """Say how many rows a model needs, and whether its estimates exist for a table.

    Parameters
    ----------
    file
        A table with one column for each variable. Without one, only the model is examined.
    graph
        A formula of cliques such as 'a:b:c + c:d', or a file of edges.
    colors
        In place of a graph: a file with one color class on each line, such as 'a, c' or 'a:b, b:c'.
    mean
        The known mean of every column, such as 0.
    """
    from gaussgraph.api.existence import estimability
    from gaussgraph.models.colored import ColoredGraph
    from gaussgraph.models.model_sources import as_model

    model = as_model(given_model(graph, colors))
    data = reading.read(file) if file or reading.example else None
    print(repr(model).strip("<>"), estimability(model, data, mean=mean), sep="\n")
    # Without a table's columns to go by, a title cannot be told from a vertex.
    if colors and data is None and isinstance(model, ColoredGraph):
        alone = [name for name, degree in zip(model.vertices, model.graph.pattern.degrees, strict=True) if not degree]
        if alone:
            print(f"Note: counted as vertices on no edge: {listing(alone)}. Start a title or heading with #.")

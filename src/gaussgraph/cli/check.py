"""``gaussgraph check``."""

from pathlib import Path

from gaussgraph.cli.model import given_model
from gaussgraph.cli.options import ColorFile, GraphSource, Mean, flag, given
from gaussgraph.cli.reading import DEFAULT_READING, Reading
from gaussgraph.errors import InputError, listing


def check(
    file: Path | None = None,
    /,
    *,
    graph: GraphSource = None,
    colors: ColorFile = None,
    mean: Mean = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Say how many rows a model needs, and whether its estimates exist for a table.

    Parameters
    ----------
    file
        A table with one column for each variable. Without one, only the model is examined.
    """
    from gaussgraph.api.existence import estimability
    from gaussgraph.models.colored import ColoredGraph

    model = given_model(graph, colors)
    data = reading.read(file, model=model) if file or reading.example else None
    if data is None and (unused := [*reading.options(), *given(mean=mean)]):
        raise InputError(f"{flag(unused[0])} describes a table. Give its file, or leave the option out.")
    print(repr(model).strip("<>"), estimability(model, data, mean=mean), sep="\n")
    # Without a table's columns to go by, a title cannot be told from a vertex.
    if colors and data is None and isinstance(model, ColoredGraph):
        alone = [name for name, degree in zip(model.vertices, model.graph.pattern.degrees, strict=True) if not degree]
        if alone:
            print(f"Note: counted as vertices on no edge: {listing(alone)}. Start a title or heading with #.")

"""The model that ``--graph`` or ``--colors`` gives."""

from pathlib import Path
from typing import Any

from gaussgraph.errors import InputError


def given_model(graph: str | None, colors: Path | None = None) -> Any:
    from gaussgraph.models.colored import ColoredGraph
    from gaussgraph.models.graph_sources import as_graph

    if (graph is None) == (colors is None):
        raise InputError(
            "Give one model: --graph with a formula or a file of edges, or --colors with a file of classes."
        )
    return as_graph(graph) if colors is None else ColoredGraph.from_file(colors)

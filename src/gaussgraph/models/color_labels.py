"""Colors given as one label for each vertex or edge."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.errors import InputError, listing, refusing
from gaussgraph.models.graph import Graph


def numbered_labels(labels: Any, graph: Graph, noun: Literal["vertices", "edges"]) -> Ints:
    """The rank of each member's label among the distinct labels. None gives each member its own."""
    count = graph.pattern.p if noun == "vertices" else len(graph.pattern.edges)
    if labels is None:
        return np.arange(count)
    if hasattr(labels, "keys"):
        labels = _by_name(labels, graph, noun)
    with refusing(f"The labels of the {noun} are all numbers or all texts, with none missing."):
        array = np.asarray(labels)
        if array.shape != (count,):
            raise InputError(f"The graph has {count:,} {noun}, so it needs a list of {count:,} labels for them.")
        # A NaN among texts has become one, so a list is searched as it was given.
        values = np.array(labels, dtype=object) if array.dtype.kind == "U" and array is not labels else array
        for k in np.flatnonzero(values != values)[:1]:
            raise InputError(f"Each of the {noun} needs a label, but {listing([getattr(graph, noun)[k]])} has none.")
        return np.unique(array, return_inverse=True)[1]


def _by_name(labels: Any, graph: Graph, noun: str) -> Any:
    """The labels of a dictionary or Series in the graph's order. A Series with no index of its own is a list."""
    members, known = getattr(graph, noun), dict(labels.items())
    if noun == "edges":
        known = {key[::-1]: label for key, label in known.items() if isinstance(key, tuple)} | known
    lacking = [member for member in members if member not in known]
    if not lacking:
        return [known[member] for member in members]
    if not isinstance(labels, Mapping) and list(known) == list(range(len(known))):
        return labels
    raise InputError(f"The labels of the {noun} are given by name, but there is none for {listing(lacking)}.")

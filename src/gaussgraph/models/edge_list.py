"""Lists of edges, as Python pairs, arrays or the columns of a table."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from gaussgraph.arrays import Ints, Name
from gaussgraph.errors import InputError, refusing
from gaussgraph.models.names import positions

_HEADINGS = (("source", "target"), ("from", "to"), ("node1", "node2"), ("vertex1", "vertex2"), ("nodea", "nodeb"))


def number_edges(edges: Any) -> tuple[list[Name], Ints]:
    """The names in order of first appearance, and the edges as pairs of positions among them."""
    if isinstance(edges, np.ndarray) and edges.size and edges.shape[1:] == (2,) and edges.dtype.kind in "iuf":
        return _number_integers(np.asarray(edges).ravel())
    ends = edge_ends(edges)
    names = list(dict.fromkeys(ends))
    plain = plain_names(names)
    # NaN differs from itself, and pandas's NA will not say.
    if any(name is None or (name != name) is not False for name in plain):
        raise InputError("An edge has a missing value in place of a name.")
    return plain, positions(ends, names, "An edge").reshape(-1, 2)


def edge_ends(edges: Iterable[Iterable[Name]]) -> list[Name]:
    """The ends of the edges in one flat list, after checking that each edge is a pair of names."""
    if isinstance(edges, str) or not isinstance(edges, Iterable):
        raise InputError(f"Edges are a list of pairs such as [('a', 'b')], not {edges!r}.")
    listed: list[Any] = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    if set(map(type, listed)) <= {tuple, list} and set(map(len, listed)) <= {2}:
        ends = list(chain.from_iterable(listed))
        with suppress(TypeError):
            hash(tuple(ends))
            return ends
    ends = []
    for edge in listed:
        pair = () if isinstance(edge, str) or not hasattr(edge, "__iter__") else tuple(edge)
        if len(pair) != 2 or pair[0].__hash__ is None or pair[1].__hash__ is None:
            hint = " For cliques or a matrix, use Graph.from_cliques or Graph.from_adjacency." if len(pair) > 2 else ""
            raise InputError(f"An edge is a pair of names such as ('a', 'b'), not {edge!r}.{hint}")
        ends += pair
    return ends


def end_columns(headings: Sequence[Name]) -> tuple[int, int] | None:
    """Which two columns hold the ends of the edges, if the headings say."""
    words = ["".join(filter(str.isalnum, str(heading))).casefold() for heading in headings]
    for first, second in _HEADINGS:
        if first in words and second in words:
            return words.index(first), words.index(second)
    return None


def check_only_edges(headings: Sequence[Name], column: Callable[[int], Iterable[Any]]) -> None:
    """Refuse a bootstrap's or a posterior's table if it lists pairs that are not edges. `column` gives numbers."""
    for k, heading in enumerate(headings if "partial_correlation" in headings else ()):
        if heading in ("selected", "probability") and any(value is not None and value < 0.5 for value in column(k)):
            raise InputError(
                f"By its column {heading!r}, this table lists pairs that are not edges. Keep the rows that you want, "
                "and only the columns 'source' and 'target'."
            )


def plain_names(names: Iterable[Name]) -> list[Name]:
    """Python's own strings and integers in place of NumPy's, after checking that these are names."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"Expected a list of names such as ['a', 'b', 'c'], not {names!r}.")
    plain = list(names)
    if set(map(type, plain)) <= {str, int}:
        return plain
    plain = [name.item() if isinstance(name, np.generic) else name for name in plain]
    with refusing("A name is a string or a number ({error}).", TypeError):
        hash(tuple(plain))
    return plain


def _number_integers(ends: np.ndarray) -> tuple[list[Name], Ints]:
    if ends.dtype.kind == "f":
        whole = np.isfinite(ends) & (ends == np.floor(ends))
        if not whole.all():
            raise InputError(f"An array of edges holds whole numbers or names, not {ends[~whole][0]}.")
        ends = ends.astype(np.int64)
    if ends.min() >= 0 and ends.max() < 4 * len(ends):
        values, codes = np.arange(int(ends.max()) + 1), ends
    else:
        values, codes = np.unique(ends, return_inverse=True)
    first = np.full(len(values), len(ends))
    np.minimum.at(first, codes, np.arange(len(ends)))
    seen = codes[np.sort(first[first < len(ends)])]
    first[seen] = np.arange(len(seen))
    return values[seen].tolist(), first[codes].reshape(-1, 2)

"""Groups of permutations of named variables, given by their generators."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Ints, Name
from gaussgraph.errors import InputError, check_distinct, listing, refusing
from gaussgraph.models.names import positions

_FORMS = "a dict such as {'a': 'b', 'b': 'a'} or a tuple of cycles such as (('a', 'b'), ('c', 'd'))"


class Symmetry:
    """A group of permutations of the variables. As a model, it says that they leave the distribution unchanged.

    No zeros are imposed, so this is the RCOP model of the group on the complete graph.

    Parameters
    ----------
    generators
        Permutations that generate the group. Each is a dict from name to name, or a tuple of disjoint cycles of names.
        Names that a permutation does not mention stay in place. No generators give the unrestricted model.

    Examples
    --------
    >>> sons = Symmetry([(("l1", "l2"), ("b1", "b2"))])
    >>> sons
    <Symmetry: (l1 l2)(b1 b2)>
    >>> sons.images(["l1", "b1", "l2", "b2"])
    array([[2, 3, 0, 1]])
    """

    def __init__(self, generators: Iterable[Any] = ()) -> None:
        if isinstance(generators, str | Mapping) or not isinstance(generators, Iterable):
            raise InputError(f"Generators are a list of permutations, each {_FORMS}, not {generators!r}.")
        self.generators = tuple(_mapping(generator) for generator in generators)

    def images(self, names: Sequence[Name], holder: str = "the data's columns") -> Ints:
        """One row for each generator, holding the position in `names` to which it sends each variable."""
        images = np.tile(np.arange(len(names)), (len(self.generators), 1))
        for image, mapping in zip(images, self.generators, strict=True):
            moved = positions(mapping, names, "A permutation", holder)
            image[moved] = positions(mapping.values(), names, "A permutation", holder)
        return images

    def __repr__(self) -> str:
        return f"<Symmetry: {', '.join(map(_cycle_notation, self.generators)) or 'none'}>"


def orbits(images: Ints) -> Ints:
    """Number the orbits of the group whose generators send item k to ``images[:, k]``, in order of first appearance.

    >>> orbits(np.array([[2, 1, 0, 3], [0, 1, 3, 2]]))
    array([0, 1, 0, 0])
    """
    from scipy.sparse.csgraph import connected_components

    count = images.shape[1]
    links = (np.tile(np.arange(count), len(images)), images.ravel())
    graph = sparse.csr_array((np.ones(images.size), links), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _mapping(generator: Any) -> dict[Name, Name]:
    with refusing(f"A permutation is {_FORMS}, not {{value}}.", TypeError, value=generator):
        mapping = dict(generator) if isinstance(generator, Mapping) else _from_cycles(generator)
        unmatched = set(mapping) ^ set(mapping.values())
    if unmatched:
        raise InputError(
            f"{generator!r} is not a permutation: each name must appear once as a key and once as a value, "
            f"which fails for {listing(sorted(unmatched, key=str))}."
        )
    return mapping


def _from_cycles(generator: Any) -> dict[Name, Name]:
    parts = list(generator)
    if any(isinstance(part, str) for part in parts):
        raise TypeError
    cycles = [part.tolist() if isinstance(part, np.ndarray) else list(part) for part in parts]
    check_distinct([name for cycle in cycles for name in cycle], "place in a permutation's cycles")
    return {name: cycle[(k + 1) % len(cycle)] for cycle in cycles for k, name in enumerate(cycle)}


def _cycle_notation(mapping: dict[Name, Name]) -> str:
    rest, text = dict(mapping), ""
    while rest:
        cycle = [next(iter(rest))]
        while (following := rest.pop(cycle[-1])) != cycle[0]:
            cycle.append(following)
        text += f"({' '.join(map(str, cycle))})" if len(cycle) > 1 else ""
    return text or "()"

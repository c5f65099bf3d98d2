"""Prime components: the pieces left after cutting a graph at every complete separator."""

import numpy as np

from gaussgraph.arrays import Bools, Ints
from gaussgraph.graphs.chordal import clique_tree
from gaussgraph.graphs.decomposition import Decomposition, Groups, offsets
from gaussgraph.graphs.triangulation import minimal_cover
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.submatrices import bisect
from gaussgraph.runtime.compiled import kernel


def prime_components(pattern: Pattern) -> Decomposition:
    """The maximal prime subgraphs in a perfect sequence. Those of a chordal graph are its cliques.

    They are the cliques of a minimal triangulation, merged across each separator that is not complete in the graph
    itself (Olesen and Madsen), so the cost is that of `triangulate`.

    >>> square_with_tail = Pattern.from_pairs(5, [(0, 1), (1, 2), (2, 3), (0, 3), (3, 4)])
    >>> [sorted(part) for part in prime_components(square_with_tail).parts.tolist()]
    [[0, 1, 2, 3], [3, 4]]
    """
    tree = clique_tree(pattern)
    return merge_across_gaps(pattern, minimal_cover(pattern)[2]) if tree is None else tree


def merge_across_gaps(pattern: Pattern, tree: Decomposition) -> Decomposition:
    """Join each clique of a triangulation to its parent, unless their separator is complete in `pattern` itself."""
    opens = are_complete(pattern, tree.separators)
    component = _components(tree.parents, opens)
    owners = tree.parts.owners
    keep = opens[owners] | ~tree.in_separator
    owners = component[owners[keep]]
    members = tree.members[keep][np.argsort(owners, kind="stable")]
    parents = np.append(component, -1)[tree.parents[opens]]
    return Decomposition(offsets(np.bincount(owners)), members, tree.separator_sizes[opens], parents)


def are_complete(pattern: Pattern, groups: Groups) -> Bools:
    """Whether the graph joins every pair within each group."""
    indptr, indices, _ = pattern.neighbors
    return _are_complete(indptr, indices, *groups)


@kernel
def _are_complete(indptr: Ints, indices: Ints, starts: Ints, members: Ints) -> Bools:
    complete = np.ones(len(starts) - 1, np.bool_)
    for k in range(len(complete)):
        for a in range(starts[k], starts[k + 1]):
            for b in range(starts[k], a if complete[k] else 0):
                if bisect(indices, indptr[members[a]], indptr[members[a] + 1], members[b]) < 0:
                    complete[k] = False
                    break
    return complete


@kernel
def _components(parents: Ints, opens: Bools) -> Ints:
    """Number the cliques that open a component, and give every other clique its parent's number."""
    component, count = np.empty(len(parents), np.int64), 0
    for k in range(len(parents)):
        component[k] = count if opens[k] else component[parents[k]]
        count += opens[k]
    return component

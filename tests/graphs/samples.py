"""Small random graphs, and networkx as the outside answer."""

from itertools import combinations

import networkx as nx
import numpy as np

from gaussgraph.linalg.pattern import Pattern


def to_networkx(pattern):
    graph = nx.empty_graph(pattern.p)
    graph.add_edges_from(pattern.edges.tolist())
    return graph


def from_networkx(graph):
    return Pattern.from_pairs(len(graph), list(nx.convert_node_labels_to_integers(graph).edges))


def random_patterns(count, largest, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        p = int(rng.integers(1, largest + 1))
        pairs = Pattern.complete(p).edges
        yield Pattern(p, pairs[rng.random(len(pairs)) < rng.choice([1.5 / p, 2.5 / p, 4 / p, 0.5, 0.8])])


def as_sets(groups):
    return sorted(map(sorted, groups))


def is_complete(graph, vertices):
    return all(graph.has_edge(*pair) for pair in combinations(vertices, 2))


def assert_perfect_sequence(tree, graph):
    parts, seen = tree.parts.tolist(), set()
    for k, (part, separator, parent) in enumerate(zip(parts, tree.separators.tolist(), tree.parents, strict=True)):
        assert len(set(part)) == len(part)
        assert part[: len(separator)] == separator
        assert seen & set(part) == set(separator)
        assert is_complete(graph, separator)
        assert (0 <= parent < k and set(separator) <= set(parts[parent])) if separator else parent == -1
        assert all(tree.homes[v] == k for v in part[len(separator) :])
        seen |= set(part)
    assert seen == set(graph)

from itertools import permutations

import networkx as nx
import numpy as np

from gaussgraph.graphs.chordal_moves import ChordalGraph, bar_additions, can_add, can_drop, common_neighbors, flip_edge
from tests.graphs.samples import from_networkx, random_patterns, to_networkx


def stays_chordal(joined, i, j):
    changed = joined.copy()
    changed[i, j] = changed[j, i] = not joined[i, j]
    return nx.is_chordal(nx.from_numpy_array(changed))


def checked_moves(graph):
    """The legal moves by their definition, after holding the quick rules to it."""
    joined, lists, degrees = graph[:3]
    members, legal = np.empty(len(joined), np.int64), []
    for i, j in permutations(range(len(joined)), 2):
        expected = stays_chordal(joined, i, j)
        s = common_neighbors(joined, lists, degrees, i, j, members)
        assert sorted(members[:s]) == np.flatnonzero(joined[i] & joined[j]).tolist()
        assert (can_drop(joined, members, s) if joined[i, j] else can_add(graph, i, j, s)) == expected
        barred = np.full(joined.shape, expected)
        bar_additions(graph, i, barred)
        assert barred[min(i, j), max(i, j)] == (expected if joined[i, j] else not expected)
        legal += [(i, j)] * expected
    return legal


def test_a_move_is_legal_just_when_the_graph_stays_chordal():
    rng = np.random.default_rng(0)
    for sparse in random_patterns(30, 9):
        chordal = nx.complete_to_chordal_graph(to_networkx(sparse))[0]
        graph = ChordalGraph.of(from_networkx(chordal))
        np.testing.assert_array_equal(graph.joined, nx.to_numpy_array(chordal, dtype=bool))
        for _ in range(4 if sparse.p > 1 else 0):
            flip_edge(graph, *rng.choice(checked_moves(graph)))
            for row, around, degree in zip(*graph[:3], strict=True):
                assert sorted(around[:degree]) == np.flatnonzero(row).tolist()

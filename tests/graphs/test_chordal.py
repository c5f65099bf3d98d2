import networkx as nx
import numpy as np
import pytest

from gaussgraph.errors import InputError
from gaussgraph.graphs.chordal import clique_tree, perfect_order
from gaussgraph.graphs.cliques import maximal_cliques
from gaussgraph.graphs.cores import core_numbers, peeling
from gaussgraph.linalg.pattern import Pattern
from tests.graphs.samples import (
    as_sets,
    assert_perfect_sequence,
    from_networkx,
    is_complete,
    random_patterns,
    to_networkx,
)


def test_chordality_agrees_with_networkx():
    for pattern in random_patterns(300, 9):
        chordal = nx.is_chordal(to_networkx(pattern))
        assert (perfect_order(pattern) is not None) == chordal
        assert (clique_tree(pattern) is not None) == chordal


def test_order_eliminates_without_fill_and_cliques_form_a_perfect_sequence():
    for sparse in random_patterns(60, 16):
        graph = nx.complete_to_chordal_graph(to_networkx(sparse))[0]
        pattern = Pattern.from_pairs(sparse.p, list(graph.edges))
        order = perfect_order(pattern).tolist()
        assert sorted(order) == list(range(pattern.p))
        assert all(is_complete(graph, set(graph[v]) & set(order[k:])) for k, v in enumerate(order))
        tree = clique_tree(pattern)
        assert as_sets(tree.parts.tolist()) == as_sets(nx.find_cliques(graph))
        assert_perfect_sequence(tree, graph)


def check_cores_and_cliques(patterns):
    for pattern in patterns:
        graph = to_networkx(pattern)
        assert dict(enumerate(core_numbers(pattern))) == nx.core_number(graph)
        order = peeling(pattern)[0].tolist()
        assert max(len(set(graph[v]) & set(order[k:])) for k, v in enumerate(order)) == core_numbers(pattern).max(
            initial=0
        )
        assert as_sets(maximal_cliques(pattern).tolist()) == as_sets(nx.find_cliques(graph))


def test_cores_and_cliques_agree_with_networkx():
    check_cores_and_cliques(random_patterns(150, 25))


def test_interpreted_kernels_give_the_same(interpreted):
    check_cores_and_cliques(random_patterns(10, 8))


def test_no_vertices():
    empty = Pattern.from_pairs(0, [])
    assert len(perfect_order(empty)) == len(clique_tree(empty)) == len(core_numbers(empty)) == 0


def test_a_hub_costs_no_more_than_its_edges():
    rim = np.arange(1, 100_001)
    wheel = Pattern.from_pairs(len(rim) + 1, np.r_[np.c_[0 * rim, rim], np.c_[rim, np.roll(rim, 1)]])
    assert maximal_cliques(wheel).sizes.tolist() == [3] * len(rim)


def test_too_many_cliques_are_refused():
    with pytest.raises(InputError, match="more than 1,000 maximal cliques"):
        maximal_cliques(from_networkx(nx.complete_multipartite_graph(*[3] * 20)), most=1000)

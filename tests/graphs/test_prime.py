from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.graphs import triangulation
from gaussgraph.graphs.chordal import perfect_order
from gaussgraph.graphs.prime import are_complete, prime_components
from gaussgraph.graphs.triangulation import triangulate
from gaussgraph.linalg.pattern import Pattern
from tests.graphs.samples import (
    as_sets,
    assert_perfect_sequence,
    from_networkx,
    is_complete,
    random_patterns,
    to_networkx,
)


def slow_prime_components(graph):
    """Cut at any complete separator, recursively, and keep the maximal pieces."""
    for separator in [[], *nx.enumerate_all_cliques(graph)]:
        sides = list(nx.connected_components(graph.subgraph(set(graph) - set(separator)).copy()))
        if len(sides) > 1:
            pieces = {q for side in sides for q in slow_prime_components(graph.subgraph(side | set(separator)).copy())}
            return {piece for piece in pieces if not any(piece < other for other in pieces)}
    return {frozenset(graph)}


def check_minimal_triangulations(patterns):
    for pattern in patterns:
        cover = triangulate(pattern)
        graph = to_networkx(cover)
        assert perfect_order(cover) is not None
        assert np.isin(pattern.keys, cover.keys).all()
        for i, j in cover.edges[~np.isin(cover.keys, pattern.keys)]:
            assert not is_complete(graph, set(graph[i]) & set(graph[j]))


def check_prime_components(patterns):
    for pattern in patterns:
        graph, tree = to_networkx(pattern), prime_components(pattern)
        assert as_sets(tree.parts.tolist()) == as_sets(slow_prime_components(graph))
        assert_perfect_sequence(tree, graph)
        assert are_complete(pattern, tree.parts).tolist() == [is_complete(graph, c) for c in tree.parts.tolist()]


def test_triangulations_are_minimal():
    check_minimal_triangulations(random_patterns(100, 30))


def test_prime_components_agree_with_brute_force():
    check_prime_components(random_patterns(150, 11))


def test_the_answers_do_not_rest_on_a_good_order(monkeypatch):
    rng = np.random.default_rng(1)
    monkeypatch.setattr(triangulation, "minimum_degree", lambda pattern: rng.permutation(pattern.p))
    check_minimal_triangulations(random_patterns(200, 25, seed=1))
    check_prime_components(random_patterns(100, 11, seed=2))


def test_interpreted_kernels_give_the_same(interpreted):
    check_prime_components(random_patterns(15, 9, seed=3))


def test_large_graphs():
    lattice = Pattern.from_matrix(gg.gallery.classic_lattice(10_000))
    assert prime_components(lattice).parts.sizes.tolist() == [10_000]
    assert len(triangulate(lattice).edges) < 250_000
    assert len(triangulate(from_networkx(nx.cycle_graph(5000))).edges) == 2 * 5000 - 3
    assert prime_components(from_networkx(nx.ladder_graph(2000))).parts.sizes.tolist() == [4] * 1999


def test_cliques_joined_by_a_path_get_no_fill_along_it():
    graph = nx.barbell_graph(6, 4)
    graph.add_edges_from(combinations(range(20, 24), 2))
    graph.remove_edges_from([(20, 22), (21, 23)])
    assert len(triangulate(from_networkx(graph)).edges) == graph.number_of_edges() + 1


def test_too_much_fill_is_refused(monkeypatch):
    monkeypatch.setattr(triangulation, "MOST_FILL", 10)
    with pytest.raises(gg.InputError, match="would add about 97 edges"):
        triangulate(from_networkx(nx.cycle_graph(100)))

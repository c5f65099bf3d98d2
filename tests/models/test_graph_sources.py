import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from gaussgraph import Graph, InputError
from gaussgraph.models.graph_sources import as_graph

EDGES = [("a", "b"), ("a", "c"), ("b", "c"), ("c", "d")]
PAW = Graph(EDGES)
NUMBERED = Graph([(0, 1), (0, 2), (1, 2), (2, 3)])
A = PAW.adjacency().toarray()
FRAME = pd.DataFrame(A, index=list("abcd"), columns=list("abcd"))
ENDS = {"weight": [1.0, 2.0, 3.0, 4.0], "source": list("aabc"), "target": list("bccd")}


@pytest.mark.parametrize(
    ("source", "lists_vertices"),
    [
        (EDGES, False),
        (set(map(frozenset, EDGES)), False),
        (np.array(EDGES), False),
        ("a:b:c + c:d", True),
        (" ~a*b*c +\n `c` : d ", True),
        (FRAME, True),
        (FRAME.iloc[[2, 0, 3, 1]], True),
        (FRAME.reset_index(), True),
        (FRAME.astype(bool).reset_index(drop=True), True),
        (pl.DataFrame(A, schema=list("abcd")), True),
        (nx.Graph(EDGES), True),
        (nx.MultiGraph(EDGES + EDGES), True),
        ({"a": ["b", "c"], "c": ["b", "d", "a"]}, False),
        (ENDS, False),
        (pd.DataFrame(ENDS), False),
        (pl.DataFrame(ENDS), False),
        (pa.table(ENDS), False),
        (pd.DataFrame(EDGES), False),
    ],
)
def test_named_sources(source, lists_vertices):
    graph = as_graph(source)
    assert graph == PAW
    assert graph.lists_vertices == lists_vertices
    assert {type(name) for name in graph.vertices} == {str}


@pytest.mark.parametrize(
    "source",
    [
        A,
        A.tolist(),
        A > 0,
        5 * np.eye(4) - A,
        sparse.coo_matrix(A),
        sparse.csc_array(A),
        "0:1:2 + 2:3",
        NUMBERED.pattern.edges,
        NUMBERED.pattern.edges.astype(np.uint8),
        NUMBERED.pattern.edges.astype(float),
        [tuple(edge) for edge in NUMBERED.pattern.edges],
    ],
)
def test_numbered_sources(source):
    assert as_graph(source) == NUMBERED
    assert {type(name) for name in as_graph(source).vertices} == {int}


@pytest.mark.parametrize("stretch", [1, -1, 10**12])
def test_integer_arrays_give_what_lists_give(stretch):
    pairs = np.random.default_rng(0).integers(0, 30, (40, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]] * stretch
    fast, slow = Graph(pairs), Graph(pairs.tolist())
    assert (fast.vertices, fast.edges) == (slow.vertices, slow.edges)


def test_two_variables_are_not_ambiguous_once_labeled():
    assert as_graph(FRAME.iloc[:2, :2]).edges == [("a", "b")]
    assert as_graph([(0, 1), (1, 2)]).edges == as_graph([[0, 1], [1, 2]]).edges == [(0, 1), (1, 2)]


def test_formula_names():
    assert as_graph("head length:`a+b` + alone").vertices == ("head length", "a+b", "alone")
    assert as_graph("`0`:`1`").vertices == ("0", "1")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.array([[0, 1], [1, 2]]), "two edges or an adjacency matrix"),
        (pd.DataFrame([[0, 1], [1, 0]]), "two edges or an adjacency matrix"),
        (pd.DataFrame(np.triu(A), columns=list("abcd")), "joins 'a', 'b' in one direction only"),
        (np.where(A, np.nan, 0), "missing value for 0, 1"),
        (np.ones((5, 3)), r"shape \(5, 3\)"),
        (np.array([[0, 1], [1, 2.5], [0, 2]]), "not 2.5"),
        (FRAME.set_axis(list("abcx")), "'d', not among its rows' labels"),
        (pd.DataFrame(np.ones((7, 3))), "7 rows"),
        (pd.DataFrame({"from": ["a", None], "to": ["b", "c"]}), "missing value"),
        (pd.DataFrame({"from": ["a", None], "to": ["b", "c"]}, dtype="string"), "missing value"),
        (nx.DiGraph(EDGES), "directed"),
        ("a:b + ", "at its end"),
        ("y ~ a:b", "from 'y ~ a:b'"),
        ("~.^2", "cannot be read"),
        ("a::b", "cannot be read"),
        ("a-b", "neither a file nor a formula"),
        ([("a", "b", "c")], "pair of names"),
        ([("a", ["b"])], "pair of names"),
        (["ab"], "pair of names"),
        ([("a", "a")], "'a' to itself"),
        ({"a": "b"}, "list of neighbors"),
        (None, "not None"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        as_graph(source)


def test_numbers_match_by_their_text_and_never_by_position():
    assert NUMBERED.space(["3", "2", "1", "0"]).pattern.edges.tolist() == [[0, 1], [1, 2], [1, 3], [2, 3]]
    assert Graph([("0", "a")]).space(["a", 1, 0]).pattern.edges.tolist() == [[0, 2]]
    with pytest.raises(InputError, match="never by position"):
        NUMBERED.space(list("abcd"))


def test_structure_by_name():
    graph = as_graph("a:b + b:c + c:d + d:a + c:d:e + f")
    assert not graph.is_chordal()
    assert sorted(map("".join, graph.cliques())) == ["ab", "ad", "bc", "cde", "f"]
    assert list(map("".join, graph.prime_components())) == ["abcd", "cde", "f"]
    assert graph.separators() == [["c", "d"], []]
    assert graph.triangulate().is_chordal()
    assert len(graph.triangulate().edges) == len(graph.edges) + 1
    assert not PAW.triangulate().lists_vertices
    assert as_graph(graph.to_networkx()) == Graph.from_cliques(graph.cliques()) == pickle.loads(pickle.dumps(graph))


def test_views_of_a_networkx_graph_and_rows_of_an_array():
    assert as_graph(nx.Graph(EDGES).edges) == as_graph(nx.Graph(EDGES).adj) == PAW
    assert as_graph(list(A)) == NUMBERED


def test_a_vertex_without_neighbors_must_be_a_column():
    with pytest.raises(InputError, match="'z'"):
        as_graph({"a": ["b"], "z": []}).space(["a", "b", "c"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Graph(EDGES, 5), "list of names"),
        (lambda: Graph([], [[1], [2]]), "string or a number"),
        (lambda: Graph.from_cliques(5), "A clique is"),
        (lambda: Graph.from_cliques([[[1], 2]]), "string or a number"),
        (lambda: Graph.from_formula(5), "A formula is"),
        (lambda: Graph.from_networkx(EDGES), "networkx"),
        (lambda: as_graph([list("abc"), list("bcd"), list("cde")]), "from_cliques"),
    ],
)
def test_arguments_of_the_wrong_type(make, message):
    with pytest.raises(InputError, match=message):
        make()

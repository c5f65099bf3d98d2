import numpy as np
import pandas as pd
import pytest

import gaussgraph as gg
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.output.delimited import write_csv

PATH = gg.Graph([("a", "b"), ("b", "c")])


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "graph.csv").write_bytes(text.encode())
        return str(tmp_path / "graph.csv")

    return save


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\n",
        "# a comment\na b\nb c",
        "a\tb\t0.5\nb\tc\t1\n",
        "\ufeffSource;Target\r\na;b\r\n\r\nb;c\r\n",
        "My edges\n\nweight,to,from\n1,a,b\n2,b,c\n",
        "gene,partner,score\na,b,0.5\nb,c,0.1\n",
        '"","V1","V2"\n"1","a","b"\n"2","b","c"\n',
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n',
        ",a,b,c\nb,1,0,1\na,0,1,0\nc,0,1,0\n",
        "a,b,c\n1,0.5,0\n0.5,1,-2\n0,-2,1\n",
        "a b c\na FALSE TRUE FALSE\nb TRUE FALSE TRUE\nc FALSE TRUE FALSE\n",
    ],
)
def test_layouts(saved, text):
    assert as_graph(saved(text)) == PATH


@pytest.mark.parametrize("text", ["0,1\n1,2\n", "i,j\n0,1\n1,2\n", "0,1,0\n1,0,1\n0,1,0\n", "0 1 0.5\n1 2 0.5\n"])
def test_numbers_are_column_numbers(saved, text):
    assert as_graph(saved(text)).edges == [(0, 1), (1, 2)]


def test_an_unknown_header_can_be_declared(saved):
    assert gg.Graph.from_file(saved("gene,partner\na,b\nb,c\n"), header=True) == PATH
    assert len(gg.Graph.from_file(saved("from,to\nto,c\n"), header=False).edges) == 2


@pytest.mark.parametrize(
    "names",
    [range(5), list("01234"), ["=a", "-b", "@c,d", "'e", "+1"], ["# of kids", "two  spaces", 7, "source", "x;y"]],
)
def test_our_own_edge_table_reads_back(tmp_path, names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5)), columns=names)
    for edges in [(names[k], names[k + 1]) for k in range(4)], []:
        fit = gg.fit(frame, edges)
        write_csv(fit.edge_table(), tmp_path / "edges.csv")
        assert gg.fit(frame, tmp_path / "edges.csv").edges == fit.edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("source,target\na,b\nc,\n", "has only 'c'"),
        ("a,b,c\nc,d,e\n", "head the two"),
        ("target,partial_correlation\na,0.5\n", "needs the columns"),
        ("a,b\nb,b\n", "'b' to itself"),
        (",a,b\na,0,1\nb,0,0\n", "not symmetric"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(gg.InputError, match=message):
        as_graph(saved(text))


def test_a_missing_file_is_not_taken_for_a_formula():
    with pytest.raises(gg.InputError, match="edges"):
        as_graph("C:/my+edges.csv")


def test_the_edge_list_that_networkx_writes(saved):
    assert as_graph(saved("a b {}\nb c {'weight': 2}\n")) == PATH

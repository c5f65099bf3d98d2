"""Naming the members of a coloring."""

import numpy as np
import pandas as pd
import pytest

from gaussgraph import ColoredGraph, InputError

PATH = "a:b + b:c + c:d"


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_labels_are_matched_by_name(form):
    vertices, edges = {"b": 1, "c": 1, "a": 0, "d": 0}, {("c", "b"): "y", ("a", "b"): "x", ("c", "d"): "x"}
    model = ColoredGraph.from_colors(PATH, form(vertices), form(edges))
    assert model.text() == "a, d\nb, c\na:b, c:d\nb:c"
    with pytest.raises(InputError, match="none for 'c', 'd'"):
        ColoredGraph.from_colors(PATH, form({"a": 0, "b": 0, "x": 1, "y": 1}))


def test_a_series_without_names_is_a_list():
    assert ColoredGraph.from_colors(PATH, pd.Series(list("xyyx"))).vertex_classes == [["a", "d"], ["b", "c"]]


@pytest.mark.parametrize("labels", [[1, None, 1, 1], [1, np.nan, 2, 1], ["x", np.nan, "y", "y"], [1, (1, 2), 1, 1]])
def test_missing_and_mixed_labels_are_refused(labels):
    with pytest.raises(InputError, match=r"'b' has none|none missing"):
        ColoredGraph.from_colors(PATH, labels)


def test_edits_take_edges_as_the_tables_write_them():
    model = ColoredGraph.from_colors(PATH)
    assert model.join("a:b", "d:c") == model.join(("a", "b"), ("c", "d")) != model
    assert model.add("a:d").drop("a:d") == model
    assert ColoredGraph.from_colors([(0, 1), (1, 2)]).drop("0:1").edges == [(1, 2)]
    with pytest.raises(InputError, match="already joins 'a', 'b'"):
        model.add("a:b")

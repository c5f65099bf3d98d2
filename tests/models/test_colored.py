import pickle

import pytest

from gaussgraph import InputError
from gaussgraph.models.colored import ColoredGraph

CYCLE = "a:b + b:c + c:d + d:a"
MODEL = ColoredGraph([["a", "c"], ["b", "d"]], [[("a", "b"), ("c", "d")], [("b", "c")]])


def test_equality_ignores_every_order():
    same = ColoredGraph([["d", "b"], ["c", "a"]], [[("c", "b")], [("d", "c"), ("b", "a")]])
    assert same == MODEL == pickle.loads(pickle.dumps(MODEL)) and hash(same) == hash(MODEL)
    assert ColoredGraph([["a", "b"], ["c", "d"]], MODEL.edge_classes) != MODEL
    assert ColoredGraph(MODEL.vertex_classes, MODEL.edge_classes, kind="rcor") != MODEL


def test_edits_undo_each_other():
    assert MODEL.split("a").vertex_classes == [["c"], ["b", "d"], ["a"]]
    assert MODEL.split("a").join("c", "a") == MODEL
    assert MODEL.join(("b", "a"), ("b", "c")).split(("c", "b")) == MODEL
    assert MODEL.add(("a", "c"), ("b", "d")).drop(("d", "b")) == MODEL


def test_vertices_may_be_named_by_pairs():
    model = ColoredGraph([[(0, 0), (0, 1)]], [[((0, 0), (0, 1))]])
    assert len(model.split((0, 1)).vertex_classes) == 2
    assert model.drop(((0, 0), (0, 1))).edges == []


def test_orbits():
    rotation = ColoredGraph.from_symmetry([(("a", "b", "c", "d"),)], CYCLE)
    assert (len(rotation.vertex_classes), len(rotation.edge_classes)) == (1, 1)
    reflection = ColoredGraph.from_symmetry([{"a": "c", "c": "a"}], CYCLE)
    assert reflection == ColoredGraph([["a", "c"], ["b"], ["d"]], [[("a", "b"), ("c", "b")], [("a", "d"), ("c", "d")]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ColoredGraph([["a", "b"], ["b"]]), "vertex 'b' is in the classes number 1 and 2"),
        (lambda: ColoredGraph([["a", "b"]], [[("a", "b")], [("b", "a")]]), "edge between 'a', 'b' is in the classes"),
        (lambda: ColoredGraph([["a", "b"]], [[("a", "z")]]), "edge class names 'z'"),
        (lambda: ColoredGraph([["a", "b"]], [[("a", "a")]]), "'a' to itself"),
        (lambda: ColoredGraph([["a", "b"]], [("a", "b")]), "pair of names"),
        (lambda: ColoredGraph(["a", "b"]), "'a' is not a list"),
        (lambda: ColoredGraph([["a"], []]), "number 2 is empty"),
        (lambda: ColoredGraph([]), "at least one"),
        (lambda: ColoredGraph.from_colors(CYCLE, [1, 2]), "4 labels"),
        (lambda: ColoredGraph.from_symmetry([{"a": "b", "b": "a"}], CYCLE), "'a', 'd' to 'b', 'd'"),
        (lambda: MODEL.join("a", ("a", "b")), "cannot be joined"),
        (lambda: MODEL.join("a", "c"), "two or more"),
        (lambda: MODEL.split("a", "b"), "different classes"),
        (lambda: MODEL.split("a", "c"), "nothing would be left"),
        (lambda: MODEL.add(("b", "a")), "already joins"),
        (lambda: MODEL.drop("a"), "'a' is a vertex"),
        (lambda: MODEL.drop(("a", "c")), "no edge between 'a', 'c'"),
    ],
)
def test_errors_name_the_offender(call, message):
    with pytest.raises(InputError, match=message):
        call()

import numpy as np
import pytest

from gaussgraph.errors import InputError
from gaussgraph.models.permutations import Symmetry, orbits


def test_dicts_and_cycles_mean_the_same():
    group = Symmetry([{"a": "b", "b": "c", "c": "a"}, (("a", "b", "c"),), ()])
    assert group.images(list("dcba")).tolist() == [[0, 3, 1, 2], [0, 3, 1, 2], [0, 1, 2, 3]]
    assert repr(group) == "<Symmetry: (a b c), (a b c), ()>"


def test_without_generators_every_item_is_its_own_orbit():
    assert np.array_equal(orbits(Symmetry().images(list("abc"))), [0, 1, 2])


@pytest.mark.parametrize(
    ("generators", "message"),
    [
        ({"a": "b", "b": "a"}, "list of permutations"),
        ([{"a": "b"}], "not a permutation"),
        ([{"a": "b", "b": "b"}], "not a permutation"),
        ([("a", "b")], "tuple of cycles"),
        ([(0, 1)], "tuple of cycles"),
        ([(("a", "b"), ("b", "c"))], "repeated: 'b'"),
        ([(("a", "z"),)], "names 'z'"),
    ],
)
def test_bad_generators_are_refused(generators, message):
    with pytest.raises(InputError, match=message):
        Symmetry(generators).images(list("abc"))

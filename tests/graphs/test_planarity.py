import networkx as nx
import numpy as np
import pytest
from scipy.spatial import Delaunay

from gaussgraph.graphs.planarity import is_planar
from gaussgraph.linalg.pattern import Pattern


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_networkx_near_the_boundary(seed):
    rng, answers = np.random.default_rng(seed), set()
    for _ in range(100):
        p = int(rng.integers(5, 40))
        edges = Pattern.from_pairs(p, Delaunay(rng.random((p, 2))).simplices[:, [0, 1, 1, 2, 0, 2]]).edges
        extra = [rng.choice(p, 2, replace=False) for _ in range(rng.integers(3))]
        pattern = Pattern.from_pairs(p, [*edges[rng.random(len(edges)) < rng.uniform(0.4, 1)], *extra])
        answers.add(expected := nx.is_planar(nx.Graph(pattern.edges.tolist())))
        assert is_planar(pattern) == expected
    assert answers == {True, False}

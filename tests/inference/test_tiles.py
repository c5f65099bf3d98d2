"""Errors from tiles equal those from the whole information matrix, to five digits."""

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.inference import sampling_error, tiles
from gaussgraph.inference.sampling_error import SamplingError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space


def laplacian(p, pairs, ridge):
    pattern = Pattern.from_pairs(p, pairs)
    return pattern.matrix(np.concatenate((pattern.degrees + ridge, -np.ones(len(pattern.edges)))))


def ring(p, start=0):
    return [(start + k, start + (k + 1) % p) for k in range(p)]


def scattered(p):
    """Nearest neighbors among random sites."""
    sites = np.random.default_rng(0).random((p, 2))
    nearest = np.linalg.norm(sites[:, None] - sites, axis=2).argsort(axis=1)[:, 1:4]
    return laplacian(p, np.column_stack((np.arange(p).repeat(3), nearest.ravel())), 0.05)


PRECISIONS = {
    "lattice": lambda: gg.gallery.lattice(400, rng=0),
    "stiff": lambda: gg.gallery.stiff(400, rng=0),
    "nearly intrinsic": lambda: laplacian(400, Pattern.from_matrix(gg.gallery.lattice(400, rng=0)).edges, 1e-4),
    "sites": lambda: scattered(400),
    "long cycle": lambda: laplacian(500, ring(500), 0.01),
    "cycle with long memory": lambda: laplacian(500, ring(500), 1e-4),
    "cycles and isolated vertices": lambda: laplacian(300, ring(130) + ring(30, 140) + ring(5, 200), 0.01),
}


def errors(K, rng):
    """In a random order of the variables, and in random units."""
    order, units = rng.permutation(K.shape[0]), np.exp(3 * rng.standard_normal(K.shape[0]))
    pattern = Pattern.from_matrix(K := K.toarray()[np.ix_(order, order)])
    return SamplingError(Space(pattern), pattern.entries(K) * pattern.outer(units), 100)


@pytest.mark.parametrize("name", PRECISIONS)
def test_tiles_agree_with_the_whole(name):
    error = errors(PRECISIONS[name](), np.random.default_rng(1))
    _, own, partial = error._by_delta_method()
    found = tiles.tiled_variances(error.space.pattern, error.entries, 1e13) * 2 / 100
    np.testing.assert_allclose(np.sqrt(found[0]), np.sqrt(own), rtol=2e-5)
    np.testing.assert_allclose(np.sqrt(found[1, error.space.pattern.p :]), np.sqrt(partial), rtol=2e-5)


def test_a_graph_with_no_geometry_is_left_to_the_whole():
    assert errors(gg.gallery.hubs(500, rng=0), np.random.default_rng(0))._from_tiles() is None


def test_a_field_past_the_dense_limit_has_errors(monkeypatch):
    K = gg.gallery.lattice(900, rng=0)
    rows, graph = gg.gallery.sample(K, 100, rng=0), gg.Graph(Pattern.from_matrix(K).edges)
    with monkeypatch.context() as patch:
        patch.setattr("gaussgraph.inference.inverse_information.MOST_PARAMETERS", 2000)
        tiled = gg.fit(rows, graph).parameter_table()
    monkeypatch.setattr(sampling_error, "_FEWEST_FOR_TILES", np.inf)
    np.testing.assert_allclose(tiled["standard_error"], gg.fit(rows, graph).parameter_table()["standard_error"], 1e-5)

import numpy as np
import pytest

import gaussgraph as gg

EDGES = {"lattice": 180, "stiff": 180, "random": 200, "hubs": 197, "band": 294}


@pytest.mark.parametrize("name", gg.gallery.FAMILIES)
def test_families_follow_their_recipe(name):
    K = gg.gallery.FAMILIES[name](100, rng=3).toarray()
    assert np.array_equal(K, K.T) and (K.diagonal() == 1).all()
    assert np.linalg.eigvalsh(K)[0] == pytest.approx(0.002 if name == "stiff" else 0.1, abs=1e-6)
    i, j = np.nonzero(np.triu(K, 1))
    assert (i // 20 == j // 20).all() if name == "clusters" else len(i) == EDGES[name]
    assert np.array_equal(K, gg.gallery.FAMILIES[name](100, rng=3).toarray())


def test_both_samplers_have_the_lattice_covariance():
    K = gg.gallery.classic_lattice(16)
    for X in (gg.gallery.sample(K, 50000, rng=0), gg.gallery.sample_classic_lattice(16, 50000, rng=0)):
        np.testing.assert_allclose(X.T @ X / len(X), np.linalg.inv(K.toarray()), atol=0.03)


@pytest.mark.parametrize(("K", "message"), [([[1, 2], [2, 1]], "not positive definite"), ([[1, 0], [0.5, 1]], "symm")])
def test_a_bad_precision_matrix_is_refused(K, message):
    with pytest.raises(gg.InputError, match=message):
        gg.gallery.sample(K, 5)


@pytest.mark.parametrize("rng", ["a", -1, 0.5])
def test_a_bad_seed_is_refused(rng):
    with pytest.raises(gg.InputError, match="rng must be a whole number"):
        gg.gallery.sample(np.eye(2), 5, rng=rng)

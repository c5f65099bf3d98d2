import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gaussgraph import InputError, gallery
from gaussgraph.linalg import definiteness
from gaussgraph.linalg.cholesky import cholesky, factor_cost
from gaussgraph.linalg.definiteness import is_positive_definite
from gaussgraph.linalg.elimination import elimination_tree
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.sandwich import sandwich
from gaussgraph.runtime import memory
from tests.linalg.shapes import SHAPES, dominant, scattered

shapes = pytest.mark.parametrize("shape", SHAPES)


@shapes
def test_the_factor_agrees_with_dense_algebra(shape):
    pattern = SHAPES[shape]()
    K = pattern.dense(dominant(pattern))
    covariance, factor = np.linalg.inv(K), pickle.loads(pickle.dumps(cholesky(pattern, dominant(pattern))))
    colored = factor.color(np.eye(pattern.p))
    assert factor.log_determinant == pytest.approx(np.linalg.slogdet(K)[1])
    assert_allclose(factor.selected_inverse(), pattern.entries(covariance), atol=1e-12)
    assert_allclose(factor.inverse(), covariance, atol=1e-12)
    assert_allclose(factor.solve(np.ones(pattern.p, int)), covariance.sum(axis=1), atol=1e-12)
    assert_allclose(colored.T @ colored, covariance, atol=1e-12)
    assert factor.color(np.zeros((0, pattern.p))).shape == (0, pattern.p)


@shapes
def test_the_tree_and_counts_are_those_of_elimination(shape):
    pattern = SHAPES[shape]()
    order, parent, counts = elimination_tree(pattern)
    assert sorted(order) == list(range(pattern.p))
    filled = pattern.dense(np.ones(pattern.size))[np.ix_(order, order)] > 0
    for k in range(pattern.p):
        below = k + 1 + np.flatnonzero(filled[k, k + 1 :])
        filled[np.ix_(below, below)] = True
        assert (counts[k], parent[k]) == (1 + len(below), below[0] if len(below) else -1)


def test_the_order_keeps_fill_low():
    assert elimination_tree(SHAPES["star"]()).counts.max() == 2
    assert elimination_tree(SHAPES["wheel"]()).counts.max() == 4
    lattice = Pattern.from_matrix(gallery.classic_lattice(10_000))
    assert elimination_tree(lattice).counts.sum() < 230_000  # a band has a million


@shapes
def test_sandwich(shape):
    pattern = SHAPES[shape]()
    outer, inner = np.random.default_rng(0).standard_normal((2, pattern.size))
    K = pattern.dense(outer)
    assert_allclose(sandwich(pattern, outer, inner), pattern.entries(K @ pattern.dense(inner) @ K), atol=1e-10)


@shapes
@pytest.mark.parametrize("free", [True, False])
def test_definiteness_on_both_sides_of_the_boundary(shape, free, monkeypatch):
    pattern = SHAPES[shape]()
    entries = dominant(pattern)
    entries[: pattern.p] = 0
    least = np.linalg.eigvalsh(pattern.dense(entries))[0]
    for margin in (-0.01, 0.01):
        entries[: pattern.p] = margin - least
        assert (cholesky(pattern, entries) is not None) == (margin > 0)
        with monkeypatch.context() as patch:
            if not free:
                patch.setattr(definiteness, "factor_cost", lambda p: factor_cost(p)._replace(bytes=1 << 60))
            assert is_positive_definite(pattern, entries) == (margin > 0)


@pytest.mark.parametrize("shape", ["small", "filling"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_is_not_definite(shape, value):
    pattern = SHAPES[shape]()
    for place in (0, -1):
        entries = dominant(pattern)
        entries[place] = value
        assert cholesky(pattern, entries) is None
        assert not is_positive_definite(pattern, entries)


def test_a_factor_that_will_not_fit_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr(memory, "_system_memory", lambda: 10**8)
    pattern = scattered(30_000, 90_000)
    assert factor_cost(pattern).bytes > 1e9
    with pytest.raises(InputError, match=r"needs \d.* GB of memory, but 100 MB is free"):
        cholesky(pattern, dominant(pattern))

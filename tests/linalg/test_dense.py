import numpy as np
import pytest

from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import SINGULAR, invert_factor


def gram(p, place=None, noise=0.0):
    """A matrix in wild units, where the variable at `place` is the first one plus a little noise."""
    rng = np.random.default_rng(p)
    X = rng.standard_normal((3 * p, p))
    if place is not None:
        X[:, place] = X[:, 0] + noise * X[:, place]
    X *= 2.0 ** rng.integers(-20, 20, p)
    return X.T @ X


@pytest.mark.parametrize("p", [1, 5, 300])
def test_agrees_with_numpy(p):
    A = np.cov(np.random.default_rng(0).standard_normal((p, 3 * p))).reshape(p, p)
    lower = dense.factor(np.triu(A))
    np.testing.assert_allclose(lower, np.linalg.cholesky(A), atol=1e-12)
    np.testing.assert_allclose(dense.inverse(lower), np.linalg.inv(A), atol=1e-10)
    np.testing.assert_allclose(dense.inverse_triangle(lower), np.tril(np.linalg.inv(A)), atol=1e-10)
    np.testing.assert_allclose(dense.solve(lower, A), np.eye(p), atol=1e-10)
    assert dense.log_determinant(lower) == pytest.approx(np.linalg.slogdet(A)[1])


@pytest.mark.parametrize(
    ("noise", "floor", "place"), [(1e-3, SINGULAR, None), (1e-6, SINGULAR, 3), (1e-6, 0.0, None), (0.0, SINGULAR, 3)]
)
def test_lapack_and_the_kernel_have_one_idea_of_singular(noise, floor, place):
    A = gram(6, 3, noise)
    assert dense.partial_factor(A, floor)[1] == dense.partial_factor(A.copy(), floor, overwrite=True)[1] == place
    assert (dense.factor(A, floor) is None) == (place is not None)
    assert invert_factor(A.copy(), 6, floor) == (-1 if place is None else place)


def test_a_small_pivot_is_named_before_a_later_negative_one():
    A = gram(6, 2, 1e-6)
    A[4, 4] = -1
    assert (dense.partial_factor(A)[1], dense.partial_factor(A, 0.0)[1]) == (2, 4)
    assert dense.partial_factor(np.zeros((2, 2)))[1] == 0
    with pytest.raises(np.linalg.LinAlgError):
        dense.factor_definite(A)


def test_the_matrix_is_kept_unless_asked():
    A = gram(5)
    dense.factor(A)
    np.testing.assert_array_equal(A, gram(5))

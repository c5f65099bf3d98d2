import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.models.colored import ColoredGraph

PRECISION = gg.gallery.random(12, rng=0)
X = gg.gallery.sample(PRECISION, 300, rng=0) * np.arange(1, 13)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gg.fit(X, PRECISION),
        lambda: gg.fit(X, PRECISION, method="one-step"),
        lambda: gg.learn(X, method="glasso", penalty=0.1, penalize_diagonal=True),
        lambda: gg.fit(X, ColoredGraph([[0, 1], [2]], [[(0, 2), (1, 2)]])),
        lambda: gg.fit(np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X), PRECISION),
    ],
)
def test_against_the_dense_matrices(make):
    fit = make()
    K, table = fit.precision.toarray(), fit.node_table()
    partial = -K / np.sqrt(np.outer(K.diagonal(), K.diagonal())) * (1 - np.eye(len(K)))
    assert tuple(table["node"]) == fit.names
    np.testing.assert_array_equal(table["degree"], np.count_nonzero(partial, axis=1))
    np.testing.assert_allclose(table["strength"], np.abs(partial).sum(axis=1))
    np.testing.assert_allclose(table["expected_influence"], partial.sum(axis=1))
    np.testing.assert_allclose(
        table["variance_explained"], 1 - 1 / K.diagonal() / np.linalg.inv(K).diagonal(), atol=1e-4
    )


@pytest.mark.parametrize("method", ["mle", "sme"])
def test_on_the_complete_graph_it_is_the_r_squared_of_a_regression(method):
    centered = X - X.mean(axis=0)
    left = np.linalg.lstsq(centered[:, 1:], centered[:, 0])[1][0] / (centered[:, 0] ** 2).sum()
    assert gg.fit(X, np.ones((12, 12)), method=method).node_table()["variance_explained"][0] == pytest.approx(1 - left)


def test_isolated_variables_have_zeros():
    table = gg.fit(X, []).node_table()
    assert not any(table[column].any() for column in list(table)[1:])

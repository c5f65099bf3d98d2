from decimal import Decimal, getcontext

import numpy as np
import pytest
from scipy import sparse

import gaussgraph as gg
from tests import reference
from tests.problems import graph_of


def dense_sme(W, graph):
    p = len(W)
    basis = []
    for i, j in [(i, i) for i in range(p)] + graph.edges:
        basis.append(np.zeros((p, p)))
        basis[-1][i, j] = basis[-1][j, i] = 1
    basis = np.array(basis)
    M = basis.reshape(len(basis), -1) @ (W @ basis).reshape(len(basis), -1).T
    scale = np.diag(M) ** -0.5
    theta = scale * np.linalg.solve(M * np.outer(scale, scale), scale * np.trace(basis, axis1=1, axis2=2))
    return np.tensordot(theta, basis, 1)


def is_uncolored(case):
    return not case["model"]["coloured"]


@pytest.mark.parametrize("case", reference.cases("score_matching", is_uncolored))
def test_reference(case):
    fit = gg.fit(reference.covariance(case), reference.graph(case), method="sme")
    assert reference.distance(fit.precision, case["expected"]["K"]) < 1e-9
    assert fit.positive_definite == case["expected"]["positive_definite"]
    assert fit.converged


def test_an_indefinite_estimate_is_reported_and_not_repaired(interpreted):
    W = gg.Covariance([[6, -1, -2], [-1, 2, 1], [-2, 1, 1]], 10, ddof=0)
    fit = gg.fit(W, [(0, 2), (1, 2)], method="sme")
    np.testing.assert_allclose(fit.precision.toarray(), [[5 / 6, 0, 2], [0, 5 / 3, -7 / 3], [2, -7 / 3, 22 / 3]])
    assert not fit.positive_definite
    assert "NOT POSITIVE DEFINITE" in fit.summary()


@pytest.mark.parametrize("family", [*gg.gallery.FAMILIES.values(), gg.gallery.star])
@pytest.mark.parametrize(("p", "n", "spread"), [(25, 50, 0), (100, 300, 0), (100, 40, 3), (25, 50, 3), (100, 12, 0)])
def test_matches_the_dense_solution(family, p, n, spread):
    rng = np.random.default_rng(p + n)
    K = family(p, rng=rng)
    X = gg.gallery.sample(K, n, rng=rng) * 10 ** rng.uniform(-spread, spread, p) + 5
    fit = gg.fit(X, graph_of(K), method="sme")
    assert fit.converged
    assert reference.distance(fit.precision, dense_sme(np.cov(X.T, ddof=0), graph_of(K))) < 1e-6


@pytest.mark.parametrize("hub_scale", [1e-6, 1e-3, 1, 1e6])
@pytest.mark.parametrize("leaves", [9, 300])
def test_a_star_with_a_singular_block_matches_high_precision(leaves, hub_scale):
    X = np.random.default_rng(1).standard_normal((3, leaves + 1)) * np.r_[hub_scale, np.ones(leaves)]
    K = gg.fit(X, [(0, j) for j in range(1, leaves + 1)], method="sme", mean=0).precision.toarray()
    # With y = X K[0], the leaves' equations give their entries in terms of y, which leaves a 4 x 4 system.
    getcontext().prec = 80
    hub, *others = ([Decimal(v) for v in column] for column in X.T)

    def dot(a, b):
        return sum(u * v for u, v in zip(a, b, strict=True))

    schur = [dot(hub, hub) - dot(x, hub) ** 2 / dot(x, x) for x in others]
    offset = [-3 * dot(x, hub) / dot(x, x) for x in others]
    terms = list(zip(others, schur, offset, strict=True))
    rows = [
        [(a == b) + sum(x[a] * x[b] / s for x, s, _ in terms) for b in range(3)]
        + [-hub[a], sum(x[a] * o / s for x, s, o in terms)]
        for a in range(3)
    ] + [[*hub, 0, 3]]
    for a in range(4):
        rows[a] = [v / rows[a][a] for v in rows[a]]
        rows = [r if r is rows[a] else [v - r[a] * w for v, w in zip(r, rows[a], strict=True)] for r in rows]
    y = [r[4] for r in rows[:3]]
    exact = np.array([rows[3][4]] + [(o - dot(x, y)) / s for x, s, o in terms], dtype=float)
    scale = np.sqrt(np.abs(K[0, 0] * K.diagonal()))
    assert np.abs((K[0] - exact) / scale).max() < 1e-6


@pytest.mark.parametrize("spread", [0, 3])
def test_a_star_with_30000_leaves(spread):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 30001))
    X[:, 1:] += 0.5 * X[:, :1]
    X *= 10 ** rng.uniform(-spread, spread, 30001)
    fit = gg.fit(X, np.column_stack((np.zeros(30000, int), np.arange(1, 30001))), method="sme", mean=0)
    Y, sd = X @ fit.precision, X.std(axis=0)
    assert fit.converged
    np.testing.assert_allclose((Y * X).mean(axis=0), 1, atol=1e-6)
    assert np.abs((Y[:, 0] @ X + X[:, 0] @ Y)[1:] / 60 / (sd / sd[0] + sd[0] / sd)[1:]).max() < 1e-6


def test_rows_and_their_covariance_agree_without_forming_it():
    K = gg.gallery.hubs(400, rng=0)
    X = gg.gallery.sample(K, 150, rng=1) + 1e4
    expected = gg.fit(gg.Covariance(np.cov(X.T), 150), graph_of(K), method="sme").precision
    for rows in (X, np.asfortranarray(X)):
        assert reference.distance(gg.fit(rows, graph_of(K), method="sme").precision, expected) < 1e-9


def test_only_the_standardized_estimate_ignores_units():
    K = gg.gallery.lattice(16, rng=0)
    X, units = gg.gallery.sample(K, 40, rng=1), sparse.diags_array(np.arange(1.0, 17))
    for standardize in (True, False):
        plain, scaled = (gg.fit(Y, graph_of(K), method="sme", standardize=standardize) for Y in (X, X @ units))
        assert (reference.distance(units @ scaled.precision @ units, plain.precision) < 1e-9) == standardize


def torus(side):
    cells = np.arange(side**2).reshape(side, side)
    return [pair for axis in (0, 1) for pair in zip(cells.flat, np.roll(cells, 1, axis).flat, strict=True)]


@pytest.mark.parametrize(
    ("edges", "least"),
    [
        ([(0, 1), (1, 2), (1, 3)], 2),
        ([(0, 1), (1, 2), (2, 3), (3, 0)], 3),
        ([(i, j) for i in range(3) for j in range(3, 6)], 3),
        ([(i, j) for i in range(5) for j in range(5, 10)], 5),
        ([(i, j) for i in range(6) for j in range(i)], 6),
        (torus(5), 4),
        (torus(12), 4),
        (graph_of(gg.gallery.classic_lattice(144)).edges, 3),
    ],
)
def test_unique_from_the_known_number_of_rows_and_not_before(edges, least):
    X = np.random.default_rng(0).standard_normal((least, np.max(edges) + 1))
    assert gg.fit(X, edges, method="sme", mean=0).converged
    with pytest.raises(gg.NotEstimableError, match="too few"):
        gg.fit(X[1:], edges, method="sme", mean=0)


@pytest.mark.parametrize("p", [6, 300])
def test_collinear_columns_matter_only_when_the_graph_joins_them(p):
    X = np.random.default_rng(0).standard_normal((50, p))
    X[:, 3] = 2 * X[:, 1] + 7
    data = {f"v{k}": X[:, k] for k in range(p)}
    path = [(f"v{k}", f"v{k + 1}") for k in range(p - 1)]
    assert gg.fit(data, path, method="sme").converged
    with pytest.raises(gg.NotEstimableError, match="one of 'v1', 'v3' is a linear function"):
        gg.fit(data, [*path, ("v1", "v3")], method="sme")
    with pytest.raises(gg.NotEstimableError, match="'v2' never varies"):
        gg.fit(data | {"v2": np.full(50, 0.1)}, path, method="sme")


def test_a_large_matrix_is_checked_on_the_blocks_used():
    W = np.eye(600)
    W[:3, :3] = [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]
    with pytest.raises(gg.InputError, match="not positive semidefinite on 0, 1, 2"):
        gg.fit(gg.Covariance(W, 1000), [(0, 1), (1, 2)], method="sme")


def test_hubs_that_share_more_leaves_than_there_are_rows_in_mixed_units():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 2000))
    X[:, 3:] += X[:, :3] @ rng.choice([-0.7, 0.7], (3, 1997))
    X *= 10 ** rng.uniform(-3, 3, 2000)
    fit = gg.fit(X, [(i, j) for i in range(3) for j in range(i + 1, 2000)], method="sme", mean=0)
    assert fit.converged
    np.testing.assert_allclose(((X @ fit.precision) * X).mean(axis=0), 1, atol=1e-3)

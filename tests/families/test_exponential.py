import pickle

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.api.score_match import score_match
from gaussgraph.families import ExponentialFamily, Gamma, Weight, equation
from gaussgraph.scoring import hyvarinen, logarithmic


def gaussian(pattern):
    """t_u = -xᵀe_u x / 2."""
    basis = np.array([pattern.dense(unit) for unit in np.eye(pattern.size)])
    traces = np.einsum("ujj->u", basis)
    return ExponentialFamily(lambda x: -np.einsum("ujk,ik->iuj", basis, x), lambda x: np.tile(-traces, (len(x), 1)))


def test_the_gaussian_sme_and_its_covariance():
    K = gg.gallery.band(5, rng=0)
    x, graph = (
        gg.gallery.sample(K, 40_000, rng=1),
        gg.Graph(zip(*np.nonzero(np.triu(K.toarray(), 1)), strict=True), range(5)),
    )
    sme, fit = gg.fit(x, graph, method="sme", mean=0), score_match(x, gaussian(graph.pattern))
    assert fit.theta == pytest.approx(sme.entries, rel=1e-8)
    assert hyvarinen.score(x[:9], fit) == pytest.approx(hyvarinen.score(x[:9], sme))
    assert fit.in_parameter_space is None
    e, K = np.array([graph.pattern.dense(unit) for unit in np.eye(len(fit.theta))]), K.toarray()
    inverse = np.linalg.inv(np.einsum("uij,jk,vki->uv", e, np.linalg.inv(K), e))
    V = np.einsum("uij,vji->uv", e, e) + np.einsum("uij,vji->uv", e @ K, e @ np.linalg.inv(K))
    assert fit.standard_errors == pytest.approx(np.sqrt(np.diag(inverse @ V @ inverse) / len(x)), rel=0.05)


def test_chunks_change_nothing(monkeypatch):
    x = np.random.default_rng(0).gamma(3, size=1000)
    whole = score_match(x, Gamma())
    monkeypatch.setattr(equation, "_VALUES_PER_CHUNK", 60)
    pieces = score_match(x, Gamma())
    assert pieces.theta == pytest.approx(whole.theta) and pieces.covariance == pytest.approx(whole.covariance)


def test_a_base_measure():
    x = np.random.default_rng(1).normal(2, 1, (500, 1))
    parts = lambda x: np.ones((len(x), 1, 1)), lambda x: np.zeros((len(x), 1))
    fit = score_match(x, ExponentialFamily(*parts, base_gradient=np.negative))
    assert [*fit.theta, *fit.standard_errors] == pytest.approx([x.mean(), x.std() / np.sqrt(500)])
    with pytest.raises(gg.InputError, match="base_laplacian"):
        fit.hyvarinen_score(x)
    fit = score_match(
        x, ExponentialFamily(*parts, base_gradient=np.negative, base_laplacian=lambda x: -np.ones(len(x)))
    )
    assert fit.hyvarinen_score(x) == pytest.approx((x[:, 0] - x.mean()) ** 2 / 2 - 1)
    with pytest.raises(gg.InputError, match="Hyvärinen"):
        logarithmic.score(x, fit)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_sympy_with_a_weight_and_a_base_gives_the_gamma_family(power):
    sympy = pytest.importorskip("sympy")
    t, x = sympy.Symbol("t"), np.random.default_rng(2).gamma(6, size=400)
    family = ExponentialFamily.from_sympy([sympy.log(t), -t], t, base=-sympy.log(t), weight=Weight(power))
    fit, ready = pickle.loads(pickle.dumps(score_match(x, family))), score_match(x, Gamma(power=power))
    assert fit.theta == pytest.approx(ready.theta) and fit.covariance == pytest.approx(ready.covariance)
    assert fit.hyvarinen_score(x) == pytest.approx(ready.hyvarinen_score(x))
    assert list(fit.parameters) == ["log(t)", "-t"]


def test_sympy_in_two_variables():
    sympy = pytest.importorskip("sympy")
    (a, b), x = sympy.symbols("a b"), np.random.default_rng(3).normal(size=(100, 2))
    K = np.linalg.inv(x.T @ x / 100)
    family = ExponentialFamily.from_sympy([-(a**2) / 2, -(b**2) / 2, -a * b], [a, b])
    assert score_match(x, family).theta == pytest.approx([K[0, 0], K[1, 1], K[0, 1]])
    with pytest.raises(gg.InputError, match="'b', not among"):
        ExponentialFamily.from_sympy([a * b], a)
    with pytest.raises(gg.InputError, match="kinks"):
        ExponentialFamily.from_sympy([abs(a)], a)


def test_an_estimate_outside_the_parameter_space_is_reported_unchanged():
    parts = lambda x: x[:, None], lambda x: np.ones((len(x), 1))
    fit = score_match([-1.0, 1.0], ExponentialFamily(*parts, valid=lambda theta: theta[0] > 0))
    assert fit.theta == pytest.approx([-1]) and fit.in_parameter_space is False
    assert "outside the parameter space" in fit.summary() and "OUTSIDE" in repr(fit)


@pytest.mark.parametrize(
    ("gradient", "laplacian", "message"),
    [
        (lambda x: x, lambda x: x, r"gradient must return shape \(n, d, p\) = \(7, d, 2\).*returned \(7, 2\)"),
        (lambda x: np.ones((len(x), 2, 3)), lambda x: x, "gradient must"),
        (lambda x: x[:, None], lambda x: x, r"laplacian must return shape \(n, d\) = \(7, 1\)"),
        (lambda x: x[:, None], lambda x: -1.0, "laplacian must"),
        (lambda x: x[:, None] * np.nan, lambda x: x, "infinite or NaN"),
        (lambda x: "slope", lambda x: x, "numbers"),
    ],
)
def test_wrong_shapes(gradient, laplacian, message):
    with pytest.raises(gg.InputError, match=message):
        score_match(np.random.default_rng(4).normal(size=(20, 2)), ExponentialFamily(gradient, laplacian))


def test_bad_data_and_redundant_statistics():
    twice = ExponentialFamily(lambda x: np.stack((x, 2 * x), 1), lambda x: np.ones((len(x), 2)), names="ab")
    with pytest.raises(gg.NotEstimableError, match="'a', 'b'"):
        score_match([1.0, 2.0, 4.0], twice)
    for x, message in [
        ({"wait": [1.5, np.nan, 2.5]}, r"'wait'.*row 2"),
        ({"wait": [1.5, -2.0, 2.5]}, "'wait' has -2"),
        (np.ones((5, 2)), "rows of 1"),
        ([], "shape"),
        (gg.Covariance(np.eye(1), 10), "not enough"),
    ]:
        with pytest.raises(gg.InputError, match=message):
            score_match(x, Gamma())

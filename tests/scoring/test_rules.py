import numpy as np
import pytest
from scipy import integrate, stats

import gaussgraph as gg
from gaussgraph.scoring import Bregman, brier, hyvarinen, logarithmic, spherical

shannon = Bregman(lambda t: -t * np.log(t), lambda t: -np.log(t) - 1)
square = Bregman(lambda t: -(t**2), lambda t: -2 * t)
cubic = Bregman(lambda t: -(t**3), lambda t: -3 * t**2)
ON_DENSITIES = [logarithmic, brier, spherical, shannon, square, cubic]


def simplex(seed):
    return np.random.default_rng(seed).dirichlet(np.ones(4), 200)


def normal(seed, p=3):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(p, p + 4))
    return stats.multivariate_normal(rng.normal(size=p) / 2, root @ root.T / 6)


@pytest.mark.parametrize("rule", ON_DENSITIES)
def test_proper_on_vectors(rule):
    p, q = simplex(0), simplex(1)
    assert (rule.divergence(p, q) > 0).all()
    assert rule.divergence(p, p) == pytest.approx(0, abs=1e-14)
    by_hand = sum(p[:, k] * rule.score(k, q) for k in range(4))
    assert rule.expected_score(p, q) == pytest.approx(by_hand)
    assert rule.expected_score(7 * p[0], q) == pytest.approx(7 * rule.expected_score(p[0], q))


def test_closed_forms_on_vectors():
    p, q = simplex(0), simplex(1)
    norm = np.linalg.norm
    for rule in logarithmic, shannon:
        assert rule.divergence(p, q) == pytest.approx(stats.entropy(p, q, axis=1))
        assert rule.entropy(p) == pytest.approx(stats.entropy(p, axis=1))
    for rule in brier, square:
        assert rule.divergence(p, q) == pytest.approx(norm(p - q, axis=1) ** 2)
    assert spherical.divergence(p, q) == pytest.approx(norm(p, axis=1) - (p * q).sum(axis=1) / norm(q, axis=1))
    assert cubic.divergence(p, q) == pytest.approx((p**3 - q**3 - 3 * q**2 * (p - q)).sum(axis=1))


@pytest.mark.parametrize("rule", [logarithmic, shannon])
def test_impossible_outcomes(rule):
    assert rule.score(1, [1.0, 0.0]) == np.inf
    assert rule.entropy([1.0, 0.0]) == pytest.approx(0)
    assert rule.divergence([0.5, 0.5], [1.0, 0.0]) == np.inf
    assert logarithmic.divergence(stats.norm(), stats.expon()) == np.inf


@pytest.mark.parametrize("rule", [*ON_DENSITIES, hyvarinen])
def test_proper_on_the_line(rule):
    truth = stats.t(5)
    assert (rule.divergence(truth, stats.t([3, 4, 6, 5], [0, 0, 0, 0.1])) > 1e-7).all()
    assert rule.divergence(truth, stats.t(5)) == pytest.approx(0, abs=1e-9)


def test_closed_forms_on_the_line():
    p, q = stats.norm(0.3, 1.5), stats.norm(-1, 2)
    assert logarithmic.divergence(p, q) == pytest.approx(np.log(2 / 1.5) + (1.5**2 + 1.3**2) / 8 - 0.5, rel=1e-10)
    assert hyvarinen.divergence(p, q) == pytest.approx((1.5**2 * (1 / 4 - 1 / 1.5**2) ** 2 + (1.3 / 4) ** 2) / 2)
    assert hyvarinen.score([1.0, 3.0], q) == pytest.approx([1 / 8 - 1 / 4, 1 / 2 - 1 / 4])
    assert hyvarinen.score(2.0, stats.gamma(5)) == pytest.approx((4 / 2 - 1) ** 2 / 2 - 4 / 4)
    for law in stats.gamma(0.7), stats.beta(2, 5), stats.cauchy(), stats.triang(0.3), stats.Normal(mu=1, sigma=1e-6):
        assert logarithmic.entropy(law) == pytest.approx(law.entropy(), rel=1e-8)
    p, q = stats.laplace(0.4), stats.uniform(-1, 3)
    squared = integrate.quad(lambda x: (p.pdf(x) - q.pdf(x)) ** 2, -30, 30, points=[-1, 0.4, 2])[0]
    assert brier.divergence(p, q) == pytest.approx(squared, rel=1e-8)


def test_discrete_laws():
    p, q, k = stats.poisson(3), stats.poisson(4.5), np.arange(80)
    assert logarithmic.divergence(p, q) == pytest.approx(1.5 + 3 * np.log(3 / 4.5))
    assert brier.divergence(p, q) == pytest.approx(((p.pmf(k) - q.pmf(k)) ** 2).sum())
    assert spherical.score([0, 2], stats.binom(2, 0.3)) == pytest.approx(spherical.score([0, 2], [0.49, 0.42, 0.09]))


@pytest.mark.parametrize("rule", [logarithmic, brier, spherical, hyvarinen])
def test_between_normals(rule):
    p, q = normal(0), normal(1)
    scores = rule.score(p.rvs(100_000, random_state=0), q)
    assert abs(rule.expected_score(p, q) - scores.mean()) < 4 * stats.sem(scores)
    assert all(rule.divergence(normal(k), normal(k + 1)) > 0 for k in range(10))
    p, q = normal(2, 1), normal(3, 1)
    line = [stats.norm(law.mean[0], law.cov[0, 0] ** 0.5) for law in (p, q)]
    assert rule.divergence(p, q) == pytest.approx(rule.divergence(*line))


def test_closed_forms_between_normals():
    p, q = normal(0), normal(1)
    x, P, Q = p.rvs(5, random_state=0), np.linalg.inv(p.cov), np.linalg.inv(q.cov)
    fisher = np.trace((Q - P) @ p.cov @ (Q - P)) + np.sum((Q @ (p.mean - q.mean)) ** 2)
    assert hyvarinen.divergence(p, q) == pytest.approx(fisher / 2)
    assert shannon.entropy(p) == pytest.approx(p.entropy())
    assert shannon.score(x, q) == pytest.approx(-q.logpdf(x))
    assert square.score(x, q) == pytest.approx(brier.score(x, q))


def test_fits_take_rows_by_name():
    x = normal(0).rvs(60, random_state=1)
    table = dict(zip("abc", x.T, strict=True))
    fit = gg.fit(table, gg.Graph([("a", "b"), ("b", "c")]))
    shuffled = {"extra": x[:, 0] ** 2} | {name: table[name] for name in "cab"}
    assert -logarithmic.score(shuffled, fit).sum() == pytest.approx(fit.log_likelihood)
    law = stats.multivariate_normal(fit.mean, fit.covariance())
    assert hyvarinen.score(x, fit) == pytest.approx(hyvarinen.score(x, law))
    reordered = gg.fit(shuffled, gg.Graph(fit.edges, ["a", "b", "c"]))
    assert logarithmic.divergence(fit, reordered) == pytest.approx(0, abs=1e-9)
    with pytest.raises(gg.InputError, match="'c'"):
        logarithmic.score({"a": x[:, 0], "b": x[:, 1]}, fit)


def test_an_indefinite_estimate_has_only_a_hyvarinen_score():
    W = gg.Covariance([[6, -1, -2], [-1, 2, 1], [-2, 1, 1]], 50, ddof=0)
    fit = gg.fit(W, gg.Graph([(0, 2), (1, 2)]), method="sme", mean=0)
    assert hyvarinen.score(np.zeros(3), fit) == pytest.approx(-(5 / 6 + 5 / 3 + 22 / 3))
    with pytest.raises(gg.NotEstimableError, match="not positive definite"):
        logarithmic.score(np.zeros(3), fit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: brier.score(0, [0.5, 0.6]), "sum to 1.1"),
        (lambda: brier.score(0, [1.5, -0.5]), "non-negative"),
        (lambda: brier.score(2, [0.5, 0.5]), "not 2"),
        (lambda: brier.score([0, 1, 0], [[0.5, 0.5]] * 2), "do not fit"),
        (lambda: brier.score([0, 1, 0], stats.norm([0, 1])), "do not fit"),
        (lambda: brier.divergence([[0.5, 0.5]] * 3, [[0.5, 0.5]] * 2), "do not fit"),
        (lambda: logarithmic.score(np.ones((9, 4)), stats.dirichlet([1, 1, 1])), "does not take"),
        (lambda: logarithmic.entropy(stats.beta(0.1, 0.1)), "rounding error"),
        (lambda: brier.score(np.nan, stats.norm()), "missing"),
        (lambda: brier.score(0, stats.norm(0, -1)), "invalid"),
        (lambda: brier.score(1, stats.gamma), "parameters"),
        (lambda: brier.score(1, stats.gamma(0.3)), "finite"),
        (lambda: brier.score(np.zeros((4, 2)), normal(0)), "rows of 3"),
        (lambda: brier.divergence([0.5, 0.5], stats.norm()), "2 categories"),
        (lambda: hyvarinen.score(0, [0.5, 0.5]), "derivatives"),
        (lambda: hyvarinen.score(1.0, stats.expon()), "boundary"),
        (lambda: hyvarinen.score(0.5, stats.uniform()), "boundary"),
        (lambda: cubic.divergence(normal(0), normal(1)), "no closed form"),
        (lambda: Bregman(np.square, lambda t: 2 * t), "concave"),
        (lambda: Bregman(np.sqrt, lambda t: -t), "derivative"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()


@pytest.mark.parametrize("rule", [brier, Bregman(lambda t: -(t**2), lambda t: -2 * t)])
def test_a_narrow_quote_is_not_missed(rule):
    sd = np.array([1e-5, 1e-3, 0.05, 1.0, 1e3])
    exact = (1 + 1 / sd) / (2 * np.sqrt(np.pi)) - 2 * stats.norm.pdf(0.3, 0, np.hypot(1, sd))
    assert rule.divergence(stats.norm(), stats.norm(0.3, sd)) == pytest.approx(exact, rel=1e-9)

import numpy as np
import pytest
from scipy import stats

import gaussgraph as gg
from gaussgraph.api.score_match import minimum_score
from gaussgraph.scoring import brier, hyvarinen, logarithmic, spherical


def normal(theta):
    return stats.norm(theta[0], theta[1])


@pytest.mark.parametrize(("center", "unit"), [(0.0, 1.0), (5e4, 1e3), (2e-3, 1e-4)])
def test_the_logarithmic_rule_gives_the_mle_and_its_sandwich(center, unit):
    x = center + unit * np.random.default_rng(0).standard_t(7, 300)
    fit = minimum_score(x, normal, [center + unit, 3 * unit], names=["mean", "sd"])
    assert fit.converged and fit.theta / unit == pytest.approx(np.array([x.mean(), x.std()]) / unit, abs=1e-6)
    errors = [x.std(), ((x - x.mean()) ** 2).std() / (2 * x.std())]
    assert fit.standard_errors == pytest.approx(errors / np.sqrt(300), rel=1e-4)
    assert fit.score == pytest.approx(logarithmic.score(x, fit.distribution).mean())
    assert "sd" in fit.summary()


def test_the_mle_of_a_gamma_and_of_a_poisson_regression():
    rng = np.random.default_rng(1)
    x = rng.gamma(3, 2, 200)
    shape, _, scale = stats.gamma.fit(x, floc=0)
    found = minimum_score(x, lambda t: stats.gamma(t[0], scale=t[1]), [1, 1]).theta
    assert found == pytest.approx([shape, scale], rel=1e-6)
    design = np.column_stack((np.ones(200), rng.normal(size=200)))
    counts = rng.poisson(np.exp(design @ [1, 0.5]))
    theta = minimum_score(counts, lambda t: stats.poisson(np.exp(design @ t)), [0, 0]).theta
    assert design.T @ (counts - np.exp(design @ theta)) == pytest.approx([0, 0], abs=1e-4)


def test_the_hyvarinen_rule_gives_the_sme():
    x = np.random.default_rng(2).normal(size=(80, 3)) @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]]
    sme = gg.fit(x, gg.Graph([(0, 1), (1, 2)]), method="sme", mean=0)

    def family(theta):
        return stats.multivariate_normal(np.zeros(3), np.linalg.inv(sme._fitted.space.pattern.dense(theta)))

    assert minimum_score(x, family, [1, 1, 1, 0, 0], rule=hyvarinen).theta == pytest.approx(sme.entries, rel=1e-6)
    found = minimum_score(x[:, 0], normal, [0, 2], rule=hyvarinen).theta
    assert found == pytest.approx([x[:, 0].mean(), x[:, 0].std()], abs=1e-4)


def test_the_brier_rule_resists_outliers():
    x = np.append(np.random.default_rng(3).normal(size=300), [50.0] * 15)
    fit = minimum_score(x, normal, [0.5, 2], rule=brier)
    assert fit.converged and (np.abs(fit.theta - [0, 1]) < 3 * fit.standard_errors).all()


def test_intervals_cover():
    rng, covered = np.random.default_rng(4), 0
    for _ in range(150):
        x = rng.binomial(2, 0.3, 200)
        fit = minimum_score(x, lambda t: [(1 - t[0]) ** 2, 2 * t[0] * (1 - t[0]), t[0] ** 2], [0.4], rule=spherical)
        low, high = fit.intervals(level=0.9)[0]
        covered += low < 0.3 < high
    assert 0.83 < covered / 150 < 0.97


def test_refusals():
    x = np.random.default_rng(5).normal(size=50)
    with pytest.raises(gg.NotEstimableError, match="'a', 'b'"):
        minimum_score(x, lambda t: stats.norm(t[0] + t[1]), [1, 1], names="ab")
    with pytest.raises(gg.NotEstimableError, match=r"edge|no strict minimum"):
        minimum_score(np.abs(x), lambda t: stats.uniform(0, t[0]), [10])
    with pytest.raises(gg.InputError, match="starting values"):
        minimum_score(x, lambda t: stats.expon(0, t[0]), [1])
    with pytest.raises(gg.InputError, match="scoring rule"):
        minimum_score(x, normal, [0, 1], rule="log")

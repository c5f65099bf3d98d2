import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.utils.estimator_checks import check_estimator

import gaussgraph as gg
from gaussgraph.errors import InputError
from gaussgraph.moments.rows import Rows
from gaussgraph.search.predictive.folds import gaussian_folds, row_folds
from gaussgraph.search.predictive.members import shrunk_eigenvalues
from gaussgraph.search.predictive.stacking import Trial, mixture, stack
from gaussgraph.sklearn import GraphCovariance, LearnedGraphCovariance, PredictiveCovariance


def problem(n, family="lattice", factors=2, p=36):
    rng, K = np.random.default_rng(0), gg.gallery.FAMILIES[family](p, rng=0)
    covariance = np.linalg.inv(K.toarray())
    loadings = 0.6 * rng.standard_normal((p, factors)) * np.sqrt(covariance.diagonal())[:, None]
    x = gg.gallery.sample(K, n, rng=rng) + rng.standard_normal((n, factors)) @ loadings.T
    return x, covariance + loadings @ loadings.T


def predictive(x, **options):
    return gg.learn(x, method="predictive", **options)


def divergence(covariance, truth):
    A = np.linalg.solve(covariance, truth)
    return (np.trace(A) - np.linalg.slogdet(A)[1] - len(A)) / 2


X, TRUTH = problem(150)


def test_the_weights_meet_the_conditions_for_a_minimum():
    tried = [np.linalg.inv(np.cov(X[:50].T) + ridge * np.eye(36)) for ridge in (0, 0.01, 0.3, 0.3, 100)]
    S = np.cov(X[50:].T)
    found = stack([Trial(tried, S)])
    gap = S - np.linalg.inv(mixture(found.weights, tried))
    slopes = np.array([np.vdot(Q, gap) / np.vdot(Q, S) for Q in tried])
    assert found.converged
    assert found.weights.min() == 0
    assert slopes.min() > -1e-4
    assert np.abs(slopes[found.weights > 0]).max() < 1e-4


@pytest.mark.parametrize("n", [100, 800])
def test_shrinkage_nearly_undoes_the_spread_of_white_noise(n):
    z = np.random.default_rng(0).standard_normal((n, 200))
    assert np.abs(shrunk_eigenvalues(np.linalg.eigvalsh(z.T @ z / n), n) - 1).mean() < 0.1


def test_a_fold_is_blocks_of_rows_about_the_mean_of_the_others():
    z, held = X / X.std(axis=0), np.arange(150) * 20 // 150 % 5 == 1
    fold = row_folds(Rows(X), np.arange(36), 2)[1][1]
    centered = z[held] - z[~held].mean(axis=0)
    np.testing.assert_allclose(fold.training, np.cov(z[~held].T, ddof=0), atol=1e-12)
    np.testing.assert_allclose(fold.held_out, centered.T @ centered / held.sum(), atol=1e-12)


@pytest.mark.parametrize("n", [12, 150])
def test_stand_in_rows_have_the_given_correlations(n):
    R = np.corrcoef(X[:n].T)
    folds = list(gaussian_folds(R, n - 1, 5))
    np.testing.assert_allclose(sum((1 - fold.share) * fold.held_out for fold in folds), R, atol=1e-8)


@pytest.mark.parametrize("family", gg.gallery.FAMILIES)
@pytest.mark.parametrize(("n", "factors"), [(20, 2), (37, 0), (150, 2)])
def test_it_is_about_as_good_as_the_best_linear_shrinkage_or_better(family, n, factors):
    x, truth = problem(n, family, factors)
    W = np.cov(x.T)
    best = min(divergence((1 - t) * W + t * np.diag(W.diagonal()), truth) for t in np.geomspace(0.01, 1, 20))
    fit = predictive(x)
    assert fit.converged
    assert divergence(fit.covariance(), truth) < 1.15 * best


@pytest.mark.parametrize("given", [np.asarray, lambda x: gg.Covariance(np.cov(x.T), n=len(x))])
@pytest.mark.parametrize("factors", [None, 2])
@pytest.mark.parametrize("tails", [False, True])
def test_units_origin_and_order_do_not_matter(given, factors, tails):
    rng = np.random.default_rng(1)
    x = X / np.sqrt(rng.chisquare(4, (150, 1))) if tails else X
    order, units = rng.permutation(36), np.geomspace(1e-3, 1e3, 36)
    fit, other = (predictive(given(rows), factors=factors) for rows in (x, (x[:, order] + 5) * units))
    np.testing.assert_allclose(
        other.covariance() / np.outer(units, units), fit.covariance()[order][:, order], atol=1e-5
    )
    np.testing.assert_array_equal(predictive(given(x), factors=factors).covariance(), fit.covariance())


@pytest.mark.parametrize("factors", [None, 0, 2])
def test_it_is_an_ordinary_fit(factors, tmp_path):
    fit = predictive(X, factors=factors)
    densities = multivariate_normal(fit.mean, fit.covariance()).logpdf(X)
    assert fit.log_likelihood == pytest.approx(densities.sum())
    assert fit._fitted.loadings.shape == (36, factors or 0)
    assert "not findings" in " ".join(fit.notes)
    fit.save(tmp_path / "fit.ggfit")
    loaded = gg.load(tmp_path / "fit.ggfit")
    assert loaded.score(X) == pytest.approx(densities.mean())
    assert loaded.summary() == fit.summary()


@pytest.mark.parametrize("p", [1, 2, 3, 36])
@pytest.mark.parametrize("n", [4, 5, 9, 150])
def test_tiny_tables(n, p):
    for data in X[:n, :p], gg.Covariance(np.atleast_2d(np.cov(X[:n, :p].T)), n=n):
        fit = predictive(data)
        assert fit.converged
        assert fit.positive_definite


def test_collinear_columns():
    x = np.column_stack((X, X[:, 0], X[:, 1] + X[:, 2]))
    fit = predictive(x)
    assert "collinear" in " ".join(fit.notes)
    assert fit.converged
    assert divergence(fit.covariance()[:36, :36], TRUTH) < divergence(np.cov(X.T), TRUTH)


def test_a_column_with_one_rare_value():
    fit = predictive(np.column_stack((X, np.arange(150) == 3)))
    assert divergence(fit.covariance()[:36, :36], TRUTH) < divergence(np.cov(X.T), TRUTH)


@pytest.mark.parametrize("n", [30, 150])
def test_gaps(n):
    fit = predictive(gaps := np.where(np.random.default_rng(0).random((n, 36)) < 0.1, np.nan, X[:n]))
    assert "Gaussian rows drawn" in " ".join(fit.notes)
    assert divergence(fit.covariance(), TRUTH) < 0.8 * divergence(gg.learn(gaps).covariance(), TRUTH)


def test_treated_rows_win_where_they_predict_better():
    x = problem(600)[0]
    assert "weighted" in predictive(x / np.sqrt(np.random.default_rng(1).chisquare(4, (600, 1)))).search.members[0]
    for t in range(1, 600):
        x[t] += 0.8 * x[t - 1]
    assert "filtered" in predictive(x).search.members[0]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {"forced": [(0, 1)]}, "no forced"),
        (X, {"refit": "mle"}, "refit"),
        (X, {"factors": 35}, "identify at most"),
        (np.column_stack((X, np.ones(150))), {}, "constant column"),
        (np.random.default_rng(0).standard_normal((5, 2001)), {}, "up to 2,000 variables"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        predictive(data, **options)


def test_the_scikit_learn_estimator():
    assert sum(result["status"] == "passed" for result in check_estimator(PredictiveCovariance(), on_skip=None)) > 35
    np.testing.assert_allclose(PredictiveCovariance().fit(X).covariance_, predictive(X).covariance())


def test_the_estimators_take_factors():
    learned = LearnedGraphCovariance(factors=2).fit(X)
    np.testing.assert_allclose(learned.covariance_, gg.learn(X, factors=2).covariance())
    given = GraphCovariance([(0, 1)], factors=1).fit(X)
    assert given.result_.model.factors == 1

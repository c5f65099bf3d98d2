"""Fits with hidden factors, against dense references."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

import gaussgraph as gg
from gaussgraph.results.distribution import distances
from tests.factor_problems import densities, problem, whole_covariance

ROWS, CHAIN, K, L = problem()
NEW = problem(n=200, seed=1)[0]
WAYS = {
    "mle": lambda: gg.fit(ROWS, CHAIN, factors=2),
    "sme": lambda: gg.fit(ROWS, CHAIN, factors=2, method="sme", standardize=True),
    "one-step": lambda: gg.fit(ROWS, CHAIN, factors=2, method="one-step"),
    "ips": lambda: gg.fit(ROWS, CHAIN, factors=2, method="ips"),
    "default": lambda: gg.learn(ROWS, factors=2),
    "glasso": lambda: gg.learn(ROWS, factors=2, method="glasso"),
    "glasso-cv": lambda: gg.learn(ROWS, factors=2, method="glasso", criterion="cv"),
    "lasso-sme": lambda: gg.learn(ROWS, factors=2, method="lasso-sme"),
    "stepwise": lambda: gg.learn(ROWS, factors=2, method="stepwise"),
}


@pytest.fixture(scope="module", params=WAYS)
def fit(request):
    return WAYS[request.param]()


def test_the_matrices_and_criteria_describe_the_whole_model(fit):
    covariance, (n, p) = whole_covariance(fit), ROWS.shape
    assert fit.converged and fit.factors == fit.model.factors == 2 and set(CHAIN.edges) <= set(fit.edges)
    assert_allclose(fit.covariance(), covariance, atol=1e-10)
    assert isinstance(fit.precision, sparse.csr_array) and fit.direct_precision.nnz == p + 2 * len(fit.edges)
    assert_allclose(fit.precision @ covariance, np.eye(p), atol=1e-9)
    likelihood, count = densities(ROWS, fit.mean, covariance).sum(), p + len(fit.edges) + 2 * p - 1
    assert fit.df == p * (p + 1) // 2 - count
    assert_allclose(
        [fit.log_likelihood, fit.aic, fit.bic, fit.ebic(gamma=1) - 4 * np.log(p) * len(fit.edges)],
        np.array([likelihood, 2 * count, np.log(n) * count, np.log(n) * count]) - [0, *[2 * likelihood] * 3],
    )
    assert_allclose(fit.deviance, 2 * (densities(ROWS, fit.mean, np.cov(ROWS.T, ddof=0)).sum() - likelihood))


def test_new_rows_are_scored_and_predicted_by_the_whole_model(fit):
    covariance = whole_covariance(fit)
    assert_allclose(fit.log_density(NEW), densities(NEW, fit.mean, covariance))
    assert_allclose(gg.scoring.logarithmic.score(NEW, fit), -fit.log_density(NEW))
    known, targets = [0, 3, 4, 10, 20], [11, 1]
    guess = fit.predict({k: NEW[:, k] for k in known}, targets)
    slopes = np.linalg.solve(covariance[np.ix_(known, known)], covariance[np.ix_(known, targets)])
    assert_allclose(guess.mean, fit.mean[targets] + (NEW - fit.mean)[:, known] @ slopes)
    assert_allclose(
        guess.variances, np.diag(covariance[np.ix_(targets, targets)] - covariance[targets][:, known] @ slopes)
    )
    white = np.linalg.solve(np.linalg.cholesky(covariance), (fit.sample(20_000, rng=0) - fit.mean).T)
    assert_allclose(white @ white.T / 20_000, np.eye(24), atol=0.04)


def test_scoring_rules_see_the_whole_model():
    fits = WAYS["mle"](), gg.fit(NEW, CHAIN, factors=1)
    laws = [stats.multivariate_normal(fit.mean, whole_covariance(fit)) for fit in fits]
    for rule in (gg.scoring.logarithmic, gg.scoring.hyvarinen, gg.scoring.spherical):
        assert_allclose(rule.score(NEW, fits[0]), rule.score(NEW, laws[0]))
        assert_allclose(rule.divergence(*fits), rule.divergence(*laws))


def test_a_saved_or_pickled_fit_is_whole(fit, tmp_path):
    fit.save(tmp_path / "fit")
    for again in (gg.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert again.summary() == fit.summary() and again.model.factors == 2
        assert_allclose(again.covariance(), fit.covariance())
        assert_allclose([again.score(NEW), again.bic, again.deviance], [fit.score(NEW), fit.bic, fit.deviance])
        assert_allclose(again.node_table()["variance_explained"], fit.node_table()["variance_explained"])


def test_the_mle_is_stationary():
    fit = WAYS["mle"]()
    Q, direct, scale = fit.precision.toarray(), np.linalg.inv(fit.direct_precision.toarray()), ROWS.std(axis=0)
    gradient = Q @ np.cov(ROWS.T, ddof=0) @ Q - Q
    assert_allclose(scale[:, None] * (gradient @ fit.loadings), 0, atol=1e-4)
    assert_allclose((direct @ gradient @ direct / np.outer(scale, scale))[K != 0], 0, atol=1e-4)


def test_the_empty_graph_is_factor_analysis():
    decomposition = pytest.importorskip("sklearn.decomposition")
    theirs = decomposition.FactorAnalysis(2, tol=1e-10, svd_method="lapack").fit(ROWS)
    ours = gg.fit(ROWS, "empty", factors=2)
    assert_allclose(1 / ours.entries, theirs.noise_variance_, rtol=1e-3)
    assert_allclose(ours.score(NEW), theirs.score(NEW), rtol=1e-6)


def test_a_model_keeps_its_factors_unless_told_otherwise():
    learned = WAYS["default"]()
    for model in (learned, learned.model):
        assert_allclose(gg.fit(NEW, model).loadings, gg.fit(NEW, learned.graph, factors=2).loadings)
    assert [gg.fit(NEW, learned.model, factors=k).factors for k in (0, 1)] == [0, 1]
    assert gg.fit(NEW, learned.graph).factors == 0 and learned.model.factors == 2


def test_a_covariance_gives_the_fit_of_its_rows():
    covariance = gg.Covariance(np.cov(ROWS.T), n=len(ROWS))
    assert_allclose(gg.fit(covariance, CHAIN, factors=2).covariance(), WAYS["mle"]().covariance(), rtol=1e-6)
    assert gg.learn(covariance, factors=2).edges == WAYS["default"]().edges


def test_with_gaps_the_observed_likelihood_is_at_its_maximum(tmp_path):
    rows, chain, *_ = problem(p=8, n=300, factors=1)
    whole = gg.fit(rows, chain, factors=1)
    rows[:60, 0] = rows[40:110, 3] = rows[200:260, 6] = np.nan
    fit = gg.fit(rows, chain, factors=1)

    def likelihood(x):
        direct = np.diag(x[:8]) + np.diag(x[8:15], 1) + np.diag(x[8:15], -1)
        return densities(rows, x[23:], np.linalg.inv(direct) + np.outer(x[15:23], x[15:23])).sum()

    found, start = (np.concatenate((each.entries, each.loadings[:, 0], each.mean)) for each in (fit, whole))
    assert fit.converged and fit.log_likelihood == pytest.approx(likelihood(found))
    assert fit.log_likelihood > likelihood(start)
    best = optimize.minimize(lambda x: -likelihood(found * (1 + x / 100)), np.zeros(31), options={"gtol": 1e-3})
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=0.01)
    fit.save(tmp_path / "fit")
    assert gg.load(tmp_path / "fit").summary() == fit.summary()
    with pytest.raises(gg.InputError, match="bootstrap"):
        fit.parameter_table()


def test_rows_with_gaps_are_scored_on_what_they_hold():
    fit, rows = WAYS["mle"](), np.where(np.random.default_rng(0).random(NEW.shape) < 0.1, np.nan, NEW)
    assert np.allclose(-np.add(*distances(fit._fitted, rows)) / 2, densities(rows, fit.mean, fit.covariance()))


def test_the_errors_invert_the_information_of_all_parameters():
    fit, p = gg.fit(problem(n=5000)[0], CHAIN, factors=2, robust=False), 24
    direct, Q, unit = np.linalg.inv(fit.direct_precision.toarray()), fit.precision.toarray(), np.eye(p)
    slopes = [
        -np.outer(direct[i], direct[j]) / (1 + (i == j)) for i, j in [*zip(range(p), range(p), strict=True), *fit.edges]
    ]
    slopes += [np.outer(unit[i], column) for column in fit.loadings.T for i in range(p)]
    slopes = np.array([Q @ (each + each.T) for each in slopes])
    expected = np.linalg.pinv(fit.n / 2 * np.einsum("aij,bji->ab", slopes, slopes), 1e-11, hermitian=True)[:47, :47]
    sizes = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    assert_allclose(fit.parameter_covariance() / sizes, expected / sizes, atol=1e-3)


def test_intervals_cover_and_the_test_keeps_its_level():
    truth, covered, rejected = -np.diag(K, 1) / np.sqrt(K.diagonal()[1:] * K.diagonal()[:-1]), [], []
    for seed in range(40):
        fit = gg.fit(problem(n=200, seed=seed)[0], CHAIN, factors=2)
        table = fit.edge_table()
        true = truth[table["source"].astype(int)]
        covered.append((table["lower"] < true) & (true < table["upper"]))
        rejected.append(fit.test(bartlett=True).p_value)
    assert 0.92 < np.mean(covered) < 0.98 and stats.kstest(rejected, "uniform").pvalue > 0.01


def test_bartletts_correction_is_that_of_factor_analysis():
    fit = gg.fit(ROWS[:100], "empty", factors=4, robust=False)
    multiplier = (100 - 1 - (2 * 24 + 5) / 6 - 2 * 4 / 3) / 100
    assert fit.test(bartlett=True).statistic == pytest.approx(multiplier * fit.deviance, rel=0.01)


def test_nested_graphs_are_tested_at_one_number_of_factors():
    small, large = WAYS["mle"](), gg.fit(ROWS, [*CHAIN.edges, (0, 5), (3, 9)], factors=2)
    test = small.test(large)
    assert test.df == 2 and test.statistic == pytest.approx(2 * (large.log_likelihood - small.log_likelihood))
    assert "of 94 parameters" in test.null
    with pytest.raises(gg.InputError, match="numbers of factors"):
        small.test(gg.fit(ROWS, CHAIN, factors=3))


def test_the_bootstrap_is_given_the_factors():
    result = gg.bootstrap(ROWS, resamples=10, factors=2)
    assert result.failed == 0 and "2 hidden factors" in result.summary() and "2 factors" in repr(result)
    assert np.mean(result.inclusion.diagonal(1)) > 0.85
    assert result.inclusion.sum() < 0.7 * gg.bootstrap(ROWS, resamples=10, factors=0).inclusion.sum()


@pytest.mark.parametrize("factors", [-1, 1.5, "two", True, [1], np.nan])
def test_a_bad_number_is_refused(factors):
    for call in (gg.learn, gg.bootstrap, lambda rows, **options: gg.fit(rows, CHAIN, **options)):
        with pytest.raises(gg.InputError, match="whole number"):
            call(ROWS, factors=factors)


def test_a_number_that_is_not_identified_is_refused():
    for call in (
        lambda: gg.learn(ROWS, factors=18),
        lambda: gg.learn(ROWS, factors=10**30, method="glasso"),
        lambda: gg.fit(ROWS, "complete", factors=1),
        lambda: gg.fit(ROWS[:5], "empty", factors=4),
    ):
        with pytest.raises(gg.InputError, match="identify at most"):
            call()
    with pytest.raises(gg.InputError, match="given number"):
        gg.fit(ROWS, CHAIN, factors="auto")


def test_what_knows_nothing_of_factors_refuses_them():
    fit = WAYS["mle"]()
    for call in (
        gg.estimability,
        gg.is_jordan,
        lambda model: gg.estimability(model, ROWS),
        lambda model: gg.chance_definite(fit, 30, model),
        lambda model: gg.learn_colors(ROWS, model),
        lambda model: gg.precision_posterior(ROWS, model),
        lambda model: gg.log_marginal_likelihood(ROWS, model),
    ):
        for model in (fit, fit.model):
            with pytest.raises(gg.InputError, match="takes no hidden factors"):
                call(model)
    assert gg.estimability(fit.graph).threshold == 2
    with pytest.raises(gg.InputError, match="no score tests"):
        fit.add_tests()


@pytest.mark.parametrize("factors", [0, 2])
def test_models_without_factors_note_the_signs_of_them(factors):
    rows = problem(factors=factors)[0]
    for result in (gg.learn_colors(rows), gg.posterior(rows, decomposable=True, sweeps=100, draws=10)):
        assert any("signs of hidden factors" in note for note in result.notes) == bool(factors)


def test_a_large_fit_forms_no_square_matrix_and_is_saved_whole(tmp_path):
    p, rng = 3000, np.random.default_rng(0)
    rows = rng.standard_normal((60, p)) + rng.standard_normal((60, 2)) @ rng.standard_normal((2, p))
    rows /= np.sqrt(rng.chisquare(5, (60, 1)) / 5)
    pairs = gg.Graph([(i, i + 1) for i in range(0, p, 2)], range(p))
    gg.fit(rows[:, :1100], pairs.edges[:550], factors=2).summary()  # loads the kernels
    tracemalloc.start()
    fit = gg.fit(rows, pairs, factors=2, memory="30 MB")
    assert any("heavy tails" in note for note in fit.notes)
    fit.save(tmp_path / "fit")
    again = gg.load(tmp_path / "fit")
    assert again.summary() == fit.summary()
    assert_allclose([again.log_likelihood, again.score(rows) * 60], fit.log_likelihood)
    assert_allclose(again.node_table()["factor_share"], fit.node_table()["factor_share"])
    assert_allclose(again.sample(3, rng=0), fit.sample(3, rng=0))
    assert_allclose(again.predict(rows, [5]).variances, fit.predict(rows, [5]).variances)
    assert_allclose(gg.scoring.logarithmic.score(rows, fit), -fit.log_density(rows))
    for call in (lambda: fit.precision, lambda: fit.export(tmp_path / "K.mtx")):
        with pytest.raises(gg.InputError, match="direct_precision"):
            call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * p * p


def test_a_star_is_not_noted_as_a_factor():
    rows = gg.gallery.sample(gg.gallery.star(25, rng=0), 500, rng=0)
    assert not any("hidden factors" in note for note in gg.learn_colors(rows).notes)

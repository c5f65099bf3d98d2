"""Rows with a constant sum, log-ratios, and counts of unequal depth."""

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

import gaussgraph as gg
from gaussgraph.errors import InputError, NotEstimableError

P = 49
K = gg.gallery.lattice(P, rng=1)
TRUTH = {tuple(pair) for pair in np.argwhere(np.triu(K.toarray(), 1)).tolist()}
X = gg.gallery.sample(K, 500, rng=2)
X /= X.std(axis=0)
LEVELS = np.random.default_rng(3).uniform(3, 6, P)


def centered(x):
    return x - x.mean(axis=1, keepdims=True)


def shares(x):
    return x / x.sum(axis=1, keepdims=True)


def counts(depth=0.7, levels=LEVELS, x=X):
    rng = np.random.default_rng(4)
    return rng.poisson(np.exp(levels + 0.6 * x + depth * rng.standard_normal((len(x), 1))))


def f1(fit):
    return 2 * len(TRUTH & set(fit.edges)) / (len(TRUTH) + len(fit.edges))


def significant(x, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(x)


SHARES = shares(np.exp(LEVELS + 0.6 * X))
CLOSED = {
    "centered": centered(X),
    "rounded": centered(X).round(1),
    "single": centered(X).astype(np.float32),
    "shares": SHARES,
    "percentages": (100 * SHARES).round(2),
    "three digits": significant(SHARES, 3),
    "matrix": gg.Covariance(np.cov(centered(X).T), 500),
    "matrix of rounded rows": gg.Covariance(np.cov(centered(X).round(2).T), 500),
}


@pytest.mark.parametrize("kind", CLOSED)
def test_a_constant_sum_is_taken(kind):
    fit = gg.learn(CLOSED[kind])
    assert f1(fit) > 0.9
    assert fit.converged
    assert "Every row has" in fit.notes[0]
    assert np.abs(fit.covariance().sum(axis=0)).max() < 1e-9


@pytest.mark.parametrize("factors", [0, 1])
@pytest.mark.parametrize("rows", [centered(X) + 2, SHARES], ids=["centered", "shares"])
def test_the_law_is_the_singular_normal(rows, factors, tmp_path):
    fit = gg.fit(rows, gg.Graph(sorted(TRUTH), vertices=range(P)), factors=factors, robust=False)
    S = fit.covariance()
    density = stats.multivariate_normal(fit.mean, S, allow_singular=True).logpdf(rows)
    assert fit.log_likelihood == pytest.approx(density.sum())
    assert fit.score(rows) == pytest.approx(density.mean())
    saturated = stats.multivariate_normal(fit.mean, np.cov(rows.T, ddof=0), allow_singular=True).logpdf(rows).sum()
    assert fit.deviance == pytest.approx(2 * (saturated - density.sum()))
    assert np.allclose(S @ fit.precision.toarray() @ S, S, atol=1e-9 * S.max())

    draws = fit.sample(20_000, rng=0)
    assert np.allclose(draws.sum(axis=1), rows[0].sum())
    assert np.abs((np.cov(draws.T) - S) / np.sqrt(np.outer(S.diagonal(), S.diagonal()))).max() < 0.05

    slopes = np.linalg.solve(S[5:, 5:], S[5:, :5])
    prediction = fit.predict(rows, targets=range(5))
    assert np.allclose(prediction.mean, fit.mean[:5] + (rows[:, 5:] - fit.mean[5:]) @ slopes)
    assert np.allclose(prediction.variances, (S[:5, :5] - S[:5, 5:] @ slopes).diagonal(), atol=0)
    assert np.allclose(fit.predict({}).variances, S.diagonal(), atol=0)
    last = fit.predict(rows, targets=[0])
    assert np.allclose(last.mean[:, 0], rows[:, 0])
    assert 0 <= last.variances[0] < 1e-9 * S[0, 0]

    fit.save(tmp_path / "closed.ggfit")
    loaded = gg.load(tmp_path / "closed.ggfit")
    assert (loaded.score(rows), loaded.deviance) == pytest.approx((fit.score(rows), fit.deviance))
    with pytest.raises(InputError, match="row 1 sums to"):
        loaded.score(rows + 1)


def test_the_deviance_has_its_law():
    graph = gg.gallery.band(20, rng=0)
    model = gg.Graph(np.argwhere(np.triu(graph.toarray(), 1)).tolist(), vertices=range(20))
    fits = [gg.fit(centered(gg.gallery.sample(graph, 400, rng=seed)), model, robust=False) for seed in range(30)]
    assert fits[0].df == 190 - 20 - len(model.edges)
    assert stats.kstest([fit.test().p_value for fit in fits], "uniform").pvalue > 0.01


def test_treated_rows_keep_the_subspace():
    rng = np.random.default_rng(0)
    rows = X / np.sqrt(rng.chisquare(4, (500, 1)) / 4)
    rows[7, 3] = 300
    fit = gg.learn(rows := centered(rows))
    assert {"cells", "weights"} <= set(fit.treatments)
    assert f1(fit) > 0.9
    assert 500 * fit.score(rows) == pytest.approx(fit.log_likelihood)
    assert np.allclose(fit.sample(3, rng=0).sum(axis=1), 0)


def test_other_collinearity_is_refused():
    two = np.hstack((centered(X[:, :20]), centered(X[:, 20:])))
    large = np.column_stack((1e6 * X[:, 0], -1e6 * X[:, 0], X[:, 1:]))
    spare = np.column_stack((centered(X[:, 1:]), X[:, 0]))
    for rows in (two, large, spare, centered(X) * np.arange(1, P + 1)):
        for data in (rows, gg.Covariance(np.cov(rows.T), 500)):
            with pytest.raises(InputError, match="linear function"):
                gg.learn(data)


def test_jobs_that_cannot_take_a_constant_sum_refuse():
    rows = centered(X[:, :6])
    for job in (gg.posterior, gg.learn_colors):
        with pytest.raises(InputError, match="linear function"):
            job(rows)
    with pytest.raises(InputError, match="Log-ratios have a constant sum"):
        gg.posterior(SHARES[:, :6], transform="log-ratio")
    with pytest.raises(NotEstimableError, match="6 edges too many"):
        gg.fit(rows, "complete")


def test_log_ratios_and_their_zeros(tmp_path):
    table = counts(levels=LEVELS - 2)
    logs = centered(np.log(np.maximum(table, 0.5)))
    fit = gg.learn(table, transform="log-ratio", robust=False)
    assert fit.scale == "log-ratio"
    assert "count as 0.5" in fit.notes[0]
    assert fit.edges == gg.learn(logs, robust=False, transform="none").edges
    fit.save(tmp_path / "ratios.ggfit")
    assert gg.load(tmp_path / "ratios.ggfit").score(table) == pytest.approx(fit.score(logs))
    assert gg.fit(table, fit.model, transform="log-ratio").log_likelihood == pytest.approx(fit.log_likelihood)
    with pytest.raises(InputError, match="describes log-ratios"):
        fit.predict(table, targets=[0])


def test_rare_columns_and_empty_rows_are_named():
    table = counts()
    table[20:, 4] = table[:, 9] = table[2] = 0
    fit = gg.learn(table, transform="log-ratio")
    assert (len(fit.names), fit.n) == (P - 2, 499)
    assert "2 columns, above zero in under 10% of the rows (prevalence=): 4, 9" in fit.notes[0]
    assert "row 3: only zeros" in fit.notes[1]
    assert len(gg.learn(table, transform="log-ratio", prevalence=0).names) == P - 1
    assert gg.fit(table, gg.Graph([], vertices=range(8)), transform="log-ratio").names == tuple(range(8))
    with pytest.raises(InputError, match="Leave out 9"):
        gg.fit(table, "empty", transform="log-ratio")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {"transform": "log-ratio"}, "below zero"),
        (np.where(X > 3, np.nan, SHARES), {"transform": "log-ratio"}, "needs complete rows"),
        (SHARES[:, :2], {"transform": "log-ratio"}, "at least 3 columns"),
        (SHARES, {"transform": "log-ratio", "prevalence": 10}, "from 0 to 1"),
        (X, {"prevalence": 0.2}, "Add transform"),
        (CLOSED["matrix"], {"transform": "log-ratio"}, "needs rows"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        gg.learn(data, **options)


def test_counts_of_unequal_depth():
    fit = gg.learn(counts())
    assert fit.scale == "log-ratio"
    assert f1(fit) > 0.9
    assert not gg.learn(counts(x=np.random.default_rng(0).standard_normal(X.shape))).edges


def test_other_whole_numbers_keep_their_scale():
    general = X + np.random.default_rng(0).standard_normal((500, 1))
    for rows in (counts(depth=0), (50 + 10 * general).clip(0).round(), np.exp(general).clip(0, 10).round()):
        assert gg.learn(rows).scale == "data"
    assert gg.learn(counts(), transform="none").scale == "data"


@pytest.mark.parametrize(
    "options",
    [{"method": "glasso"}, {"method": "glasso", "criterion": "cv"}, {"method": "stepwise"}, {"refit": "sme"}],
    ids=str,
)
def test_named_methods_take_log_ratios(options):
    table = counts()[:, :14]
    fit = gg.learn(table, transform="log-ratio", **options)
    assert len(TRUTH & set(fit.edges)) >= 14
    assert 500 * fit.score(table) == pytest.approx(fit.log_likelihood)


@pytest.mark.parametrize("data", [counts(), SHARES, CLOSED["matrix"]], ids=["counts", "shares", "matrix"])
def test_the_bootstrap(data):
    result = gg.bootstrap(data, resamples=4)
    table = result.edge_table()
    assert not result.failed
    assert np.mean(table["inclusion"][: len(TRUTH) // 2]) > 0.9


@pytest.mark.parametrize("p", [4, 5, 8, 20])
def test_few_columns_keep_a_sparse_graph(p):
    K = gg.gallery.lattice(P, rng=1)[:p, :p]
    fit = gg.learn(centered(gg.gallery.sample(K, 500, rng=0)), forced=[(0, 2)], forbidden=[(1, 3)])
    assert (0, 2) in fit.edges
    assert (1, 3) not in fit.edges
    assert len(fit.edges) <= (K.nnz - p) // 2 + 3


def test_whole_measurements_are_not_counts():
    x = np.random.default_rng(0).standard_normal((1000, 12))
    chain, star = lfilter([0.866], [1, -0.5], x, axis=1), x + x[:, :1] * (np.arange(12) > 0)
    for logs in 3 + 0.7 * chain, 3 + 0.5 * star, 6 + 0.3 * x + 0.3 * x[::-1, :1]:
        assert gg.learn(np.exp(logs).round()).scale == "data"


def test_what_is_done_to_counts_is_named():
    table = counts()
    assert "transform='log-ratio'" in gg.fit(table, gg.learn(table).model).notes[0]
    table[20:, 4] = 0
    with pytest.raises(InputError, match="prevalence="):
        gg.learn(table, forbidden=[(0, 4)])

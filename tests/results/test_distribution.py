import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import gaussgraph as gg
from tests.results.models import BUTTERFLY, MARKS

FRAME = pd.read_csv(MARKS)


@pytest.fixture(scope="module")
def fit():
    return gg.fit(MARKS, BUTTERFLY)


def test_draws_have_the_fitted_moments(fit):
    rows = fit.sample(300_000, rng=0)
    assert rows.mean(axis=0) == pytest.approx(fit.mean, rel=0.005)
    assert np.cov(rows.T) == pytest.approx(fit.covariance(), rel=0.03)
    assert np.array_equal(fit.sample(3, rng=1), fit.sample(3, rng=np.random.default_rng(1)))
    assert fit.sample(0).shape == (0, 5)


def test_rows_are_scored_by_name(fit):
    expected = stats.multivariate_normal(fit.mean, fit.covariance()).logpdf(FRAME)
    shuffled = FRAME.iloc[:, ::-1].assign(pupil="x")
    for rows in MARKS, FRAME.to_numpy(), shuffled, shuffled.to_dict("list"), pl.DataFrame(shuffled.to_dict("list")):
        assert fit.log_density(rows) == pytest.approx(expected)
    for row in FRAME.iloc[3], FRAME.iloc[3].to_dict(), FRAME.iloc[3].tolist():
        assert fit.score(row) == pytest.approx(expected[3])
    assert fit.score(FRAME) * fit.n == pytest.approx(fit.log_likelihood)


def test_a_model_on_some_unnamed_columns_finds_them():
    fit = gg.fit(FRAME.to_numpy(), "1:3")
    assert fit.score(FRAME.to_numpy()) == fit.score(FRAME.to_numpy()[:, [1, 3]])


@pytest.mark.parametrize(("given", "targets"), [([0, 4], [3, 1]), ([1, 2, 3, 4], [0]), ([], [2])])
def test_prediction_equals_the_dense_conditional(fit, given, targets):
    S, names = fit.covariance(), np.array(fit.names)
    slopes = np.linalg.solve(S[np.ix_(given, given)], S[np.ix_(given, targets)])
    guess = fit.predict(FRAME.iloc[:, given + targets], names[targets])
    assert guess.names == tuple(names[targets])
    assert np.asarray(guess) == pytest.approx(fit.mean[targets] + (FRAME.to_numpy() - fit.mean)[:, given] @ slopes)
    assert guess.variances == pytest.approx(
        (S[np.ix_(targets, targets)] - S[np.ix_(targets, given)] @ slopes).diagonal()
    )


def test_absent_columns_are_the_default_targets(fit):
    guess = pickle.loads(pickle.dumps(fit.predict(FRAME.drop(columns=["vectors", "analysis"]))))
    assert guess.names == ("vectors", "analysis") and "vectors" in repr(guess)
    assert guess["analysis"] == pytest.approx(fit.predict(FRAME.assign(analysis=np.nan), "analysis")["analysis"])


def test_prediction_intervals_cover_on_a_large_graph():
    K = gg.gallery.classic_lattice(2500)
    fit = gg.fit(gg.gallery.sample(K, 100, rng=0), K)
    rows, targets = fit.sample(40, rng=1), range(0, 2500, 3)
    lower, upper = fit.predict(rows, targets).interval(level=0.9)
    assert np.mean((lower < rows[:, ::3]) & (rows[:, ::3] < upper)) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.score(FRAME.drop(columns="algebra")), "have no 'algebra'"),
        (lambda fit: fit.score(FRAME.assign(algebra=np.nan)), "'algebra' has a missing or infinite value in row 1"),
        (lambda fit: fit.score(FRAME.assign(algebra="good")), "'algebra' needs numbers"),
        (lambda fit: fit.score(np.ones((3, 4))), r"shape \(3, 4\)"),
        (lambda fit: fit.score(np.ones((0, 5))), "no rows"),
        (lambda fit: fit.score(None), "array of numbers"),
        (lambda fit: fit.predict(FRAME), "nothing to predict"),
        (lambda fit: fit.predict(FRAME, "algbra"), "Did you mean 'algebra'"),
        (lambda fit: fit.predict({"Algebra": 3}), "the fit has 'mechanics'"),
        (lambda fit: fit.sample(2.5), "not 2.5"),
        (lambda fit: fit.sample(10**14), "in batches"),
    ],
)
def test_bad_input(fit, call, message):
    with pytest.raises(gg.InputError, match=message):
        call(fit)


def test_an_indefinite_estimate_is_no_distribution():
    W = gg.Covariance([[6, -1, -2], [-1, 2, 1], [-2, 1, 1]], 100, ddof=0)
    fit = gg.fit(W, [(0, 2), (1, 2)], method="sme", mean=0)
    for call in lambda: fit.sample(1), lambda: fit.score([0, 0, 0]), lambda: fit.predict([0, 0, 0], 1):
        with pytest.raises(gg.NotEstimableError, match="not positive definite"):
            call()

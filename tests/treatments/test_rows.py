"""The default search on rows that are not independent and Gaussian, and what its fit then means."""

import pickle
from pathlib import Path

import dask.array
import numpy as np
import pytest
from scipy import stats

import gaussgraph as gg
from gaussgraph.sklearn import LearnedGraphCovariance
from tests.problems import accuracy
from tests.treatments.spoiled import KINDS, five_points, rows, series, t4, wild_rows, with_gaps

HERE = Path(__file__).parent
kinds = pytest.mark.parametrize("kind", KINDS)


@kinds
def test_the_graph_is_nearly_that_of_the_unspoiled_rows(kind):
    problems = [rows(family, seed=seed) for seed, family in enumerate(gg.gallery.FAMILIES)]
    f1, false = np.mean([accuracy(gg.learn(KINDS[kind](x, rng)), truth) for x, truth, rng in problems], axis=0)
    assert f1 > np.mean([accuracy(gg.learn(x), truth)[0] for x, truth, _ in problems]) - 0.03 and false < 0.08


@kinds
def test_independent_columns_seldom_get_an_edge(kind):
    rng = np.random.default_rng(0)
    assert sum(bool(gg.learn(KINDS[kind](rng.standard_normal((250, 20)), rng)).edges) for _ in range(50)) <= 8


@kinds
def test_order_units_and_origin_of_the_columns_change_nothing(kind):
    x, _, rng = rows("hubs", 60, 300)
    spoiled, order, units = KINDS[kind](x, rng), rng.permutation(60), rng.choice([-1e3, 1e-3], 60)
    fit, other = gg.learn(spoiled), gg.learn(gg.Table(tuple(order.tolist()), (spoiled * units + 7)[:, order]))
    assert other.graph == fit.graph and other.treatments == fit.treatments
    np.testing.assert_allclose(other.precision.diagonal(), (fit.precision.diagonal() / units**2)[order], rtol=1e-4)


@pytest.mark.parametrize("kind", ["t4", "wild cells", "mixed autoregressions", "volatile prices", "each row twice"])
def test_rows_on_disk_and_on_dask_give_the_same_fit(kind, tmp_path):
    x, _, rng = rows(n=3000)
    np.save(tmp_path / "rows.npy", spoiled := KINDS[kind](x, rng))
    fit = gg.learn(spoiled, memory="2 MB")
    assert accuracy(fit, gg.learn(spoiled).graph)[0] > 0.97
    for data in (tmp_path / "rows.npy", dask.array.from_array(spoiled, (700, 10))):
        other = gg.learn(data, memory="2 MB")
        assert (other.graph, other.notes) == (fit.graph, fit.notes) and other.bic == pytest.approx(fit.bic)


def test_a_wide_series_on_dask():
    x, _, _ = rows(p=400, n=200)
    spoiled = series(x, 0.7)
    assert gg.learn(dask.array.from_array(spoiled, 90), memory="1.5 MB").graph == gg.learn(spoiled).graph


@pytest.mark.parametrize(("p", "n"), [(4, 15), (5, 40), (16, 100), (36, 500), (100, 40)])
def test_clean_and_sorted_rows_are_left_alone(p, n):
    for seed in range(8):
        x, _, _ = rows("stiff" if p != 5 else "band", p, n, seed)
        plain = gg.learn(x, robust=False)
        for order in (np.arange(n), np.argsort(x[:, 0]), np.argsort(x.sum(axis=1))):
            fit = gg.learn(x[order])
            assert (fit.treatments, fit.scale, fit.graph, fit.effective_n) == ((), "data", plain.graph, n)


@pytest.mark.parametrize("p", [2, 4, 9, 16])
def test_natural_repeats_and_sorted_answers_stay(p):
    rng = np.random.default_rng(p)
    latent = rng.standard_normal((800, p)) + rng.standard_normal((800, 1))
    for answers in (five_points(latent / 1.4), 1.0 * (latent > 1.5)):
        assert not {"repeats", "serial", "cells"} & {*gg.learn(answers[np.lexsort(answers.T)]).treatments}


def test_unnatural_repeats_of_answers_count_once():
    x, _, rng = rows(p=25)
    answers = five_points(x)
    flat = np.where(np.arange(500)[:, None] % 40 == 3, 5.0, answers)
    assert "12 rows that repeat earlier ones more often than chance explains: rows 44, 84" in gg.learn(flat).notes[0]
    for few in (answers, answers[:, :3]):
        fit = gg.learn(rng.permutation(np.tile(few, (3, 1))))
        assert (fit.n, fit.effective_n, fit.graph) == (1500, 500, gg.learn(few).graph)


@pytest.mark.parametrize("name", ["ar068", "prices_gaps", "nested"])
def test_files_of_independent_columns(name):
    fit = gg.learn(HERE / f"{name}.csv")
    assert not fit.edges and gg.learn(HERE / f"{name}.csv", robust=False).edges


def test_one_row_does_not_decide_an_edge():
    fit = gg.learn(HERE / "one_outlier.csv")
    assert fit.partial_correlations[fit.edges.index(("v1", "v2"))] == pytest.approx(0.3, abs=0.05)
    assert "row 18; columns 'v1', 'v2'" in fit.notes[0] and fit.covariance()[0, 0] < 1.5


def test_the_worst_rows_are_named_by_their_place_in_the_table():
    x, _, rng = rows()
    x[[99, 199]], x[:5] = 4 * rng.standard_normal((2, 36)), np.nan
    (note,) = (note for note in gg.learn(x).notes if "weighted" in note)
    assert "rows 100, 200," in note or "rows 200, 100," in note


@pytest.mark.parametrize("gaps", [0, 0.03])
@pytest.mark.parametrize("kind", ["volatility", "autoregression", "each row twice"])
def test_the_fit_describes_the_values(kind, gaps):
    x, _, rng = rows(p=16, seed=3)
    spoiled = (
        KINDS[kind](with_gaps(x, rng, gaps), rng)
        if kind == "each row twice"
        else with_gaps(KINDS[kind](x, rng), rng, gaps)
    )
    fit = gg.learn(spoiled + 5)
    assert fit.treatments and "cells" not in fit.treatments and (fit.n, fit.scale) == (len(spoiled), "data")
    np.testing.assert_allclose(fit.covariance().diagonal(), np.nanvar(spoiled, axis=0), rtol=0.05 if gaps else 1e-5)
    np.testing.assert_allclose(fit.mean, 5 + np.nanmean(spoiled, axis=0), atol=0.05 if gaps else 1e-9)
    S, seen = fit.covariance(), ~np.isnan(spoiled)
    densities = [
        stats.multivariate_normal(fit.mean[own], S[np.ix_(own, own)]).logpdf(5 + row[own])
        for row, own in zip(spoiled, seen, strict=True)
    ]
    assert fit.log_likelihood == pytest.approx(sum(densities))
    assert fit.bic == pytest.approx(-2 * sum(densities) + np.log(fit.n) * (16 + len(fit.edges)))


def test_the_filter_only_chooses_the_graph():
    x, _, _ = rows()
    fit = gg.learn(spoiled := series(x, 0.6))
    np.testing.assert_allclose(fit.entries, gg.fit(spoiled, fit.graph).entries, rtol=1e-5)
    assert fit.n == 500 and fit.effective_n == pytest.approx(500 * 0.64 / 1.36, rel=0.2)


def test_wandering_levels_give_a_fit_of_their_changes():
    x, _, _ = rows(p=16)
    fit = gg.learn(prices := 100 + x.cumsum(axis=0))
    assert (fit.scale, fit.n, fit.effective_n) == ("changes", 500, 499) and "changes" in fit.summary().splitlines()[1]
    np.testing.assert_allclose(fit.entries, gg.learn(x[1:]).entries, rtol=1e-6)
    assert fit.score(x[1:]) * 499 == pytest.approx(fit.log_likelihood)
    for call in (lambda: fit.score(prices), lambda: fit.predict(prices[:1], [0])):
        with pytest.raises(gg.InputError, match="look like levels"):
            call()
    with pytest.raises(gg.InputError, match="treated alike"):
        fit.test(gg.fit(prices, "complete"))
    estimator = LearnedGraphCovariance().fit(prices)
    np.testing.assert_allclose(estimator.covariance_.diagonal(), prices.var(axis=0), rtol=1e-5)
    assert accuracy(estimator.result_, fit.graph)[0] > 0.95


def test_a_total_is_refused_although_wild_cells_would_hide_it():
    x, _, _ = rows(p=9)
    x[7, 0] = 90
    with pytest.raises(gg.InputError, match="sum or mean"):
        gg.learn(np.column_stack((x, x[:, :3].sum(axis=1))))


def test_rounding_does_not_break_ties_in_the_ranks():
    rng = np.random.default_rng(0)
    prices = np.round(20 * np.exp(0.01 * t4(rows()[0], rng).cumsum(axis=0)), 1)
    returns = np.diff(np.log(prices), axis=0)
    fit, shifted = (gg.learn(r, transform="normal-scores", robust=False) for r in (returns, returns + 1))
    np.testing.assert_array_equal(fit.entries, shifted.entries)


@pytest.mark.parametrize("method", ["glasso", "stepwise", "forbes-lauritzen", "lasso-sme"])
def test_named_methods_are_treated_only_on_request(method):
    rng = np.random.default_rng(1)
    spoiled = wild_rows(series(rng.standard_normal((400, 12)), 0.8), rng)
    options = {"method": method} | ({"criterion": "ebic"} if method == "stepwise" else {})
    plain, quiet, robust = (gg.learn(spoiled, robust=choice, **options) for choice in (None, False, True))
    assert plain.graph == quiet.graph and len(robust.edges) < len(plain.edges)
    assert "serial dependence" in plain.notes[0] and "robust=True" in plain.notes[0]
    assert not any("robust=True" in note for note in quiet.notes + robust.notes)
    assert robust.n == 400 > robust.effective_n


@pytest.mark.parametrize("transform", ["normal-scores", "polychoric"])
def test_ordinal_series_and_heavy_tails(transform):
    rng = np.random.default_rng(2)
    noise = rng.standard_normal((500, 20))
    for latent, treatment in (0.6 * series(noise, 0.8), "serial"), (noise * rng.choice([0.3, 3], (500, 1)), "weights"):
        fit = gg.learn(five_points(latent), transform=transform)
        assert treatment in fit.treatments and len(fit.edges) <= 1 and fit.n == 500


@pytest.mark.parametrize("kind", ["t4", "autoregression", "volatile prices", "each row twice"])
def test_the_posterior_and_the_estimator_are_treated_too(kind):
    rng = np.random.default_rng(3)
    spoiled = KINDS[kind](rng.standard_normal((300, 5)), rng)
    result = gg.posterior(spoiled)
    assert result.edge_probabilities.max() < 0.5 and result.n == len(spoiled)
    variances = gg.learn(spoiled).covariance().diagonal()
    np.testing.assert_allclose(np.linalg.inv(result.precision).diagonal(), variances, rtol=0.05)
    for shrinkage in (0, 0.1):
        assert not LearnedGraphCovariance(shrinkage=shrinkage).fit(spoiled).graph_.edges


def test_a_saved_or_pickled_fit_keeps_what_was_done(tmp_path):
    x, _, rng = rows(p=9)
    fit = gg.learn(KINDS["volatile prices"](x, rng))
    fit.save(tmp_path / "fit.ggfit")
    for other in (gg.load(tmp_path / "fit.ggfit"), pickle.loads(pickle.dumps(fit))):
        assert other.summary() == fit.summary()
        assert (other.scale, other.treatments, other.effective_n) == (fit.scale, fit.treatments, fit.effective_n)

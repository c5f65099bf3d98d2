"""Choosing the number of hidden factors, and the graph given them."""

import dask.array
import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.estimators import affordable
from gaussgraph.linalg.eigenpairs import leading_pairs
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.search.calibrated.search import calibrated_search
from gaussgraph.search.factors.search import search_with_factors
from tests.problems import accuracy
from tests.treatments.spoiled import HIDDEN, five_points, rows, with_factors, with_gaps


@pytest.mark.parametrize("kind", HIDDEN)
def test_the_graph_is_nearly_that_of_the_rows_without_factors(kind):
    count, spoil = HIDDEN[kind]
    problems = [rows(family, 100, seed=seed) for seed, family in enumerate(gg.gallery.FAMILIES)]
    fits = [gg.learn(spoil(x, rng)) for x, _, rng in problems]
    f1, false = np.mean([accuracy(fit, truth) for fit, (_, truth, _) in zip(fits, problems, strict=True)], axis=0)
    assert f1 > np.mean([accuracy(gg.learn(x), truth)[0] for x, truth, _ in problems]) - 0.03 and false < 0.08
    assert sum(fit.factors == count for fit in fits) >= 5 and all(fit.converged for fit in fits)


@pytest.mark.parametrize("family", gg.gallery.FAMILIES)
@pytest.mark.parametrize(("p", "n"), [(36, 60), (100, 100), (100, 5000)])
def test_a_plain_graph_keeps_its_edges(family, p, n):
    x = rows(family, p, n)[0]
    assert gg.learn(x).factors == 0 and gg.learn(x).graph == gg.learn(x, factors=0).graph


@pytest.mark.parametrize(("p", "n", "hubs", "slope"), [(36, 500, 1, 0.7), (100, 100, 1, 1.5), (1024, 200, 4, 0.7)])
def test_observed_hubs_are_not_factors(p, n, hubs, slope):
    x = np.random.default_rng(0).standard_normal((n, p))
    x[:, hubs:] += slope * x[:, np.arange(hubs, p) % hubs]
    fit = gg.learn(x)
    assert fit.factors == 0 and fit.graph.pattern.degrees[:hubs].sum() > 0.95 * (p - hubs)


def test_a_factor_of_few_variables_or_few_rows_is_found():
    x, _, rng = rows("band", 1000, 300)
    x[:, :60] += rng.standard_normal((300, 1))
    assert gg.learn(x).factors == 1
    batches = x[:40, 100:] + rng.standard_normal((2, 900))[rng.permutation(40) % 2]
    assert gg.learn(batches).factors == 1 and len(gg.learn(batches).edges) < 5


def test_order_and_units_change_nothing():
    x, _, rng = rows("random", 100)
    y, order, units = with_factors(x, rng, 2), rng.permutation(100), rng.choice([-1e3, 1e-3], 100)
    fit, other = gg.learn(y), gg.learn(gg.Table(tuple(order.tolist()), (y * units + 7)[:, order]))
    assert other.factors == 2 and other.graph == fit.graph
    assert np.allclose(
        np.abs(other.loadings),
        np.abs(fit.loadings * units[:, None])[order],
        rtol=0.05,
        atol=1e-9 + 0.01 * np.abs(units[order, None]),
    )


@pytest.mark.parametrize("route", ["covariance", "tiles", "disk", "dask", "dask tiles", "single"])
def test_every_route_finds_the_same(route, tmp_path):
    x, _, rng = rows("lattice", 900, 300)
    y = with_factors(x, rng, 3)
    np.save(tmp_path / "rows.npy", y)
    data, memory = {
        "covariance": (gg.Covariance(np.cov(y.T), 300), "2 GB"),
        "tiles": (y, "8 MB"),
        "disk": (tmp_path / "rows.npy", "3 MB"),
        "dask": (dask.array.from_array(y, chunks=(100, 900)), "2 GB"),
        "dask tiles": (dask.array.from_array(y, chunks=(100, 900)), "8 MB"),
        "single": (y.astype(np.float32), "2 GB"),
    }[route]
    fit = gg.learn(data, memory=memory)
    assert fit.factors == 3 and accuracy(fit, gg.learn(y).graph)[0] > 0.995


@pytest.mark.parametrize("spoil", [lambda x, rng: with_gaps(x, rng, 0.15), lambda x, rng: five_points(x / x.std(0))])
def test_gaps_and_items(spoil):
    x, truth, rng = rows("lattice", 64, 1000)
    fit = gg.learn(spoil(with_factors(x, rng, 2, 0.8), rng))
    f1, false = accuracy(fit, truth)
    assert fit.factors == 2 and fit.converged and f1 > 0.9 and false < 0.1


@pytest.mark.parametrize("count", [0, 1, 4])
def test_a_given_number_is_obeyed(count):
    x, _, rng = rows("random", 60)
    assert gg.learn(with_factors(x, rng, 2), factors=count).factors == gg.learn(x, factors=count).factors == count


def test_leading_pairs_agree_with_a_dense_solver():
    rng = np.random.default_rng(0)
    K, W = gg.gallery.band(50, rng=0).toarray(), np.cov(with_factors(rng.standard_normal((40, 50)), rng, 3).T)
    pairs = leading_pairs(W.__matmul__, K.__matmul__, rng.standard_normal((50, 5)), 3, 1e-9, 100)
    assert np.allclose(pairs.values[:3], np.sort(np.linalg.eigvals(W @ K).real)[:-4:-1])
    assert np.allclose(pairs.vectors.T @ K @ pairs.vectors, np.eye(5)) and np.allclose(
        W @ K @ pairs.vectors, pairs.images
    )


def test_the_default_fit_gives_up_on_a_slow_likelihood(monkeypatch):
    x = rows("stiff", 400)[0]
    monkeypatch.setattr(affordable, "_MOST_FOR_A_VARIABLE", 0)
    monkeypatch.setattr(affordable, "_MOST_FLOPS", 2e7)
    fit = gg.learn(x)
    assert fit.method == "sme" and fit.positive_definite and "more than 2e+07 operations" in fit.notes[-1]
    assert gg.learn(x, refit="mle").converged


def test_an_indefinite_stand_in_is_shrunk():
    x, truth, _ = rows("stiff", 100, 12)
    space, moments = Space(truth.pattern), MatrixMoments(np.cov(x.T), 12, 11)
    assert not gg.fit(x, truth, method="sme", standardize=True).positive_definite
    estimate = affordable.definite_score_matching(space, moments)
    assert 0 < estimate.shrinkage < 0.5 and np.linalg.eigvalsh(space.pattern.dense(estimate.theta))[0] > 0


def test_a_chosen_factor_is_never_one_too_many_to_identify():
    x, _, rng = rows("band", 20)
    y = x + rng.standard_normal((500, 1))
    assert gg.learn(np.column_stack((y, y.mean(axis=1) + 0.02 * rng.standard_normal(500)))).converged


def test_a_merely_good_indicator_is_not_tried_as_a_hub():
    x, _, rng = rows("band", 600)
    x[:, 0] *= 0.2
    searches = []

    def search(moments, **options):
        searches.append(calibrated_search(moments, forced=Pattern.empty(600), forbidden=Pattern.empty(600), **options))
        return searches[-1]

    moments = MatrixMoments(np.cov((x + rng.standard_normal((500, 1))).T), 500, 499)
    assert search_with_factors(search, moments, factors=None).factors == 1 and len(searches) <= 3

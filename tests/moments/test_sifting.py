"""The first stage of the screen keeps what it says it keeps, on any columns, from any source."""

import dask.array
import numpy as np
import pytest
from scipy import sparse

import gaussgraph as gg
from gaussgraph.moments import sifting, sketches
from gaussgraph.moments.cluster import ClusterRows
from gaussgraph.moments.columns import ColumnMoments, Columns, by_columns
from gaussgraph.moments.leaders import Leaders
from gaussgraph.moments.rows import Rows
from gaussgraph.moments.shifted import ShiftedMoments
from tests.problems import problem

N, P = 250, 1200
DRAWS = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "skewed": lambda rng, shape: np.exp(2 * rng.standard_normal(shape)),
    "tied": lambda rng, shape: rng.integers(2, size=shape) * 1.0,
    "sparse": lambda rng, shape: rng.integers(shape[1], size=(shape[0], 1)) == np.arange(shape[1]),
}


@pytest.fixture
def always(monkeypatch):
    """Sift small problems too, in several bands. Gives the sizes of the full products."""
    for name, value in {"VARIABLES_PER_LEADER": 1, "_SKETCH_COST": 0, "_FIRST_BAND": 200}.items():
        monkeypatch.setattr(sifting, name, value)
    full, leaders = [], Columns.leaders

    def counted(self, targets, residuals, weights, *more):
        full.append(len(targets) * np.count_nonzero(weights))
        return leaders(self, targets, residuals, weights, *more)

    monkeypatch.setattr(Columns, "leaders", counted)
    return full


def unit(x):
    x = x - x.mean(axis=1, keepdims=True)
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def pairs(draw, count, n, deviate, rng):
    """Rows k of the two arrays have the correlation deviate / √n."""
    first, noise, r = unit(draw(rng, (count, n))), unit(rng.standard_normal((count, n))), deviate / np.sqrt(n)
    noise = unit(noise - (first * noise).sum(axis=1, keepdims=True) * first)
    return first, r * first + np.sqrt(1 - r**2) * noise


def sifted(first, second, count):
    (size, n), best, back = first.shape, Leaders.empty(len(first), count), Leaders.empty(len(second), count)
    asking, answering = (
        sketches.sketched(x.astype(np.float32), np.empty((len(x), 0)), x is first) for x in (first, second)
    )
    sketches.sift(asking, 0, answering, size, sketches.sum_bar(n, 100_000), best, np.ones(size), back)
    return best, back


def correlates(moments, count=2):
    p = moments.p
    return moments.standardized().strongest(np.arange(p), sparse.eye_array(p, format="csr"), np.ones(p), count)


def on_columns(X, **options):
    return ColumnMoments(by_columns(Rows(X, **options)))


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize(("n", "deviate"), [(1000, 4.0), (1000, -5.0), (300, 4.0)])
def test_pairs_are_kept_with_the_stated_chance(draw, n, deviate):
    first, second = pairs(draw, 1000, n, deviate, np.random.default_rng(0))
    for a, b in ((first, second), (second, first)):
        best = sifted(a, b, 30)[0]
        own = best.variables == 1000 + np.arange(1000)[:, None]
        assert own.sum() / 1000 == pytest.approx(sketches.chance(deviate, n, 100_000), abs=0.05)
        np.testing.assert_allclose(best.strengths[own] * np.sqrt(n), abs(deviate), atol=0.06)


def test_the_plain_operations_are_the_compiled_ones(monkeypatch):
    first, second = pairs(DRAWS["normal"], 150, 300, 17, np.random.default_rng(1))
    compiled = sifted(first, second, 3)
    monkeypatch.setattr(sketches, "_sift", sketches._sift.interpreted)
    np.testing.assert_array_equal(sifted(first, second, 3), compiled)
    assert np.array_equal(compiled[1].variables[:, 0], np.arange(150))


@pytest.mark.parametrize("kind", ["skewed", "tied"])
def test_order_units_and_signs_do_not_matter(kind, always):
    rng = np.random.default_rng(2)
    X = np.vstack(pairs(DRAWS[kind], P // 2, N, 3.5, rng)).T
    order, units = rng.permutation(P), rng.choice([-1, 1], P) * 10 ** rng.uniform(-9, 9, P)
    found, moved = correlates(on_columns(X), 1), correlates(on_columns((X * units)[:, order]), 1)
    assert np.mean(order[moved] == found[order]) > 0.995
    assert sum(always) < P**2 / 2


@pytest.mark.parametrize("source", ["slabs", "dask"])
def test_every_source_keeps_the_same_pairs(source, always):
    X = np.vstack(pairs(DRAWS["normal"], P // 2, N, 4.5, np.random.default_rng(3))).T
    rows = Rows(X, memory=600_000) if source == "slabs" else ClusterRows(dask.array.from_array(X), memory=6_000_000)
    found = correlates(ColumnMoments(by_columns(rows)))
    assert np.mean(found == correlates(on_columns(X))) > 0.998


def test_every_leaf_sees_its_hub(always):
    X = np.random.default_rng(4).standard_normal((N, P))
    X[:, 10:410] += 0.9 * np.repeat(X[:, :10], 40, axis=1)
    assert (correlates(on_columns(X), 4)[10:410] == np.arange(400)[:, None] // 40).any(axis=1).all()


def test_a_hub_keeps_the_faint_edges_that_full_products_find(always):
    X = np.random.default_rng(4).standard_normal((N, P))
    X[:, 4:404] += 0.21 * np.repeat(X[:, :4], 100, axis=1)
    hubs, sizes = np.arange(400)[:, None] // 100, abs(np.corrcoef(X.T) - np.eye(P))
    exact = (np.argsort(-sizes, axis=1)[4:404, :4] == hubs).any(axis=1)
    assert exact.sum() > 200 and (correlates(on_columns(X), 4)[4:404] == hubs).any(axis=1)[exact].all()
    assert sum(always) < P**2 / 8


def test_a_heavy_variable_leads_although_its_correlation_is_faint(always):
    X, weights = np.random.default_rng(5).standard_normal((N, P)), np.where(np.arange(P) < 30, 10.0, 1.0)
    found = on_columns(X).standardized().strongest(np.arange(P), sparse.eye_array(P, format="csr"), weights, 2)
    assert np.mean(found == np.argsort(-abs(np.corrcoef(X.T) - np.eye(P)) * weights, axis=1)[:, :2]) > 0.97
    assert 0 < sum(always) < P**2 / 2


def test_pairs_are_found_under_strong_factors(always):
    rng = np.random.default_rng(6)
    factors = np.linalg.qr(unit(rng.standard_normal((2, N))).T)[0]
    X = np.vstack(pairs(DRAWS["normal"], P // 2, N, 7, rng)).T + factors @ rng.normal(0, 4, (2, P))
    loadings = X.T @ factors / np.sqrt(N)
    found = correlates(ShiftedMoments(on_columns(X), -loadings, loadings), 1)
    assert np.mean(found[:, 0] == (np.arange(P) + P // 2) % P) > 0.99
    assert sum(always) < P**2 / 10
    always.clear()
    correlates(on_columns(X))  # with the factors left in, most pairs would pass
    assert always == [P**2]


def test_a_shift_that_the_rows_do_not_hold_gets_full_products(always):
    rng = np.random.default_rng(7)
    X, more = rng.standard_normal((N, P)), rng.standard_normal((P, 1))
    moments = ShiftedMoments(on_columns(X), more, more)
    expected = abs(moments.standardized().dense() - np.eye(P)).argmax(axis=1)
    assert np.mean(correlates(moments, 1)[:, 0] == expected) > 0.97


@pytest.mark.parametrize("family", [gg.gallery.random, gg.gallery.hubs])
def test_the_search_is_as_good(family, always):
    X = problem(family, 1600, N)[0]
    exact, found = (set(gg.learn(X, refit="sme", **options).edges) for options in ({}, {"memory": "20 MB"}))
    assert len(exact ^ found) < 0.04 * len(exact)

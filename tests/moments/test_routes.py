"""Every source of moments gives the same numbers, and so the same graph."""

import tracemalloc

import dask.array
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse

import gaussgraph as gg
from gaussgraph.estimators import affordable
from gaussgraph.moments import routes, tiles
from gaussgraph.moments.cluster import ClusterRows
from gaussgraph.moments.columns import ColumnMoments, by_columns
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.rows import Rows
from tests import reference
from tests.problems import problem

X = (problem(gg.gallery.random, 150, 1200)[0] * np.linspace(1, 50, 150) + 1e4).astype(np.float32)
W = np.cov(X.T.astype(np.float64), ddof=0)


def formed(rows):
    matrix, scale = rows.product()
    return MatrixMoments(matrix, rows.n, rows.dof, scale)


SOURCES = {
    "matrix": lambda: formed(Rows(X)),
    "matrix from chunks": lambda: formed(Rows(X, memory=10**6)),
    "columns": lambda: ColumnMoments(by_columns(Rows(X))),
    "columns in slabs": lambda: ColumnMoments(by_columns(Rows(np.asfortranarray(X, np.float64), memory=10**6))),
    "matrix from dask": lambda: formed(ClusterRows(dask.array.from_array(X, (500, 70)), memory=10**6)),
    "columns in dask": lambda: ColumnMoments(by_columns(ClusterRows(dask.array.from_array(X, 99), memory=10**6))),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize("whole", [True, False])
def test_one_battery(make, whole, monkeypatch):
    monkeypatch.setattr(tiles, "TILE_HEIGHT", 40)
    monkeypatch.setattr(tiles, "_TILE_WIDTH", 64)
    rng = np.random.default_rng(0)
    kept = np.arange(150) if whole else rng.permutation(150)[:90]
    moments, p = make().subset(kept).standardized(), len(kept)
    R = (W / np.sqrt(np.outer(W.diagonal(), W.diagonal())))[np.ix_(kept, kept)]
    i, j, some = rng.integers(p, size=50), rng.integers(p, size=50), rng.permutation(p)[:7]
    block = R[np.ix_(some, some)]

    def close(found, expected):
        np.testing.assert_allclose(found, expected, atol=1e-11)

    close(moments.entries(i, j), R[i, j])
    close(moments.block(some), block)
    close(moments.panels(np.array([0, 4, 7]), some, np.array([2, 3])), np.r_[block[:2, :4].flat, block[4:, 4:].flat])
    close(moments.multiplier(some)(np.eye(7)), block)
    close(moments.root(some) @ moments.root(some).T, block)
    identity = sparse.eye_array(p, format="csr")
    mixed = sparse.csr_array(identity + sparse.random_array((p, p), density=0.03, rng=rng))
    for residuals, weights in ((identity, np.ones(p)), (mixed, rng.uniform(1, 2, p))):
        strengths = np.abs(residuals @ R) * weights * (1 - np.eye(p))
        expected = np.argsort(-strengths, axis=1)[:, :4]
        np.testing.assert_array_equal(moments.strongest(np.arange(p), residuals, weights, 4), expected)


def same_fit(found, expected):
    assert np.array_equal(found.graph.pattern.edges, expected.graph.pattern.edges)
    assert reference.distance(found.precision, expected.precision) < 1e-6


@pytest.mark.parametrize("family", [gg.gallery.stiff, gg.gallery.hubs])
@pytest.mark.parametrize(("n", "skewed"), [(120, False), (500, True)])
def test_the_graph_does_not_depend_on_the_working_memory(family, n, skewed):
    rows = problem(family, 400, n)[0]
    rows[:, ::2] = np.exp(rows[:, ::2] / 2) if skewed else rows[:, ::2]
    same_fit(gg.learn(rows, memory="1 MB"), gg.learn(rows))


@pytest.mark.parametrize("kind", ["npy", "zarr", "csv", "parquet"])
def test_files_are_learned_in_chunks(kind, tmp_path):
    path, frame = tmp_path / f"rows.{kind}", pd.DataFrame(X.astype(np.float64)).add_prefix("v")
    {
        "npy": lambda: np.save(path, X),
        "zarr": lambda: zarr.create_array(path, data=X, chunks=(100, 64)),
        "csv": lambda: frame.to_csv(path),
        "parquet": lambda: frame.to_parquet(path, row_group_size=100),
    }[kind]()
    same_fit(gg.learn(path, memory="1 MB"), gg.learn(X))


@pytest.mark.parametrize("skewed", [False, True])
def test_rows_four_times_the_budget_stay_within_it(skewed, tmp_path):
    rows = problem(gg.gallery.band, 100, 40000)[0]
    np.save(tmp_path / "rows.npy", np.exp(rows) if skewed else rows)
    gg.learn(tmp_path / "rows.npy", memory="8 MB")
    tracemalloc.start()
    gg.learn(tmp_path / "rows.npy", memory="8 MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6


@pytest.mark.parametrize("noise", [1.0, 1e-3])
def test_single_precision_does_not_change_the_answer(noise, monkeypatch):
    monkeypatch.setattr(routes, "_PRODUCT_WORTH_SINGLE", 0)
    rows = problem(gg.gallery.lattice, 400, 390)[0]
    rows[:, 1::20] = rows[:, ::20] + noise * rows[:, 1::20]
    single = (rows + 1000).astype(np.float32)
    same_fit(gg.learn(single), gg.learn(single.astype(np.float64)))


def test_an_unaffordable_mle_gives_the_sme_and_says_so(monkeypatch):

    monkeypatch.setattr(affordable, "_ALWAYS_TRIED", 0)
    monkeypatch.setattr(affordable, "_USUAL_FACTORS", 1e30)
    fit = gg.learn(X)
    assert (fit.method, fit.standardized, fit.positive_definite) == ("sme", True, True)
    assert "because the MLE takes" in fit.notes[0]

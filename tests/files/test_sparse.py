"""Sparse matrices and AnnData objects as data."""

import numpy as np
import pytest
from scipy import sparse

import gaussgraph as gg
from gaussgraph.errors import InputError

RNG = np.random.default_rng(0)
LEVELS = gg.gallery.sample(gg.gallery.band(20, rng=0), 300, rng=0)
COUNTS = RNG.poisson(np.exp(1 + LEVELS + 0.7 * RNG.standard_normal((300, 1))))
NAMES = [f"gene{k}" for k in range(20)]


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_array])
@pytest.mark.parametrize("transform", ["auto", "none"])
def test_a_sparse_matrix_is_its_dense_form(form, transform):
    fit, dense = gg.learn(form(COUNTS), transform=transform), gg.learn(COUNTS, transform=transform)
    assert (fit.edges, fit.notes) == (dense.edges, dense.notes)
    assert fit.score(form(COUNTS)) == pytest.approx(dense.score(COUNTS))


def test_it_is_never_dense_at_once(monkeypatch):
    matrix = sparse.random_array((20_000, 100), density=0.05, format="csr", rng=0)
    sizes, toarray = [], sparse.csr_array.toarray
    monkeypatch.setattr(sparse.csr_array, "toarray", lambda part: sizes.append(np.prod(part.shape)) or toarray(part))
    gg.learn(matrix, memory="8 MB")
    assert max(sizes) < 20_000 * 100 / 10


def test_a_sparse_covariance_is_not_taken_for_rows():
    with pytest.raises(InputError, match="Covariance"):
        gg.learn(gg.gallery.band(20, rng=0))


@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(form, backed, tmp_path):
    anndata = pytest.importorskip("anndata")
    batch, size = np.repeat(["a", "b", "c"], 100), np.linspace(1, 2, 300)
    data = anndata.AnnData(form(COUNTS.astype(np.float32)))
    data.var_names, data.obs["batch"], data.obs["size"] = NAMES, batch, size
    if backed:
        data.write_h5ad(tmp_path / "cells.h5ad")
        data = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    table = gg.Table(tuple(NAMES), COUNTS.astype(np.float32))
    for option, name, values in (("adjust", "batch", batch), ("cluster", "batch", batch), ("weights", "size", size)):
        assert gg.learn(data, **{option: name}).edges == gg.learn(table, **{option: values}).edges
    fit = gg.learn(data)
    assert fit.score(data) == pytest.approx(fit.score(table))
    assert gg.fit(data, gg.Graph([NAMES[:2]], vertices=NAMES[:5])).names == tuple(NAMES[:5])
    if backed:
        data.file.close()

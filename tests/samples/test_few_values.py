import numpy as np
import pytest
from scipy.special import expit

import gaussgraph as gg
from gaussgraph.moments.polychoric import LatentColumns
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.few_values import false_share, needs_latent

K = gg.gallery.lattice(25, rng=0)
Z = gg.gallery.sample(K, 5000, rng=0)
Z /= Z.std(axis=0)
BINARY = (Z > 0.2).astype(float)


def with_gaps(x):
    return np.where(np.random.default_rng(0).random(x.shape) < 0.2, np.nan, x)


@pytest.mark.parametrize("x", [BINARY, with_gaps(BINARY)], ids=["complete", "gaps"])
def test_the_default_finds_the_latent_graph_and_fits_the_values(x):
    fit = gg.learn(x)
    true = [K[edge] != 0 for edge in fit.edges]
    assert sum(true) >= 39 and np.mean(true) >= 0.9
    assert fit.scale == "data" and sum("latent correlations" in note for note in fit.notes) == 1
    np.testing.assert_allclose(fit.precision.toarray(), gg.fit(x, fit.graph).precision.toarray(), atol=1e-4)


def test_transform_none_keeps_to_the_values():
    assert not any("latent" in note for note in gg.learn(BINARY, transform="none").notes)


def test_the_bootstrap_searches_each_resample_likewise():
    assert any("latent" in note for note in gg.bootstrap(BINARY[:2000, :10], resamples=4, rng=0).fit.notes)


def test_fine_categories_and_independent_items_do_not_need_it():
    assert not needs_latent(Rows(np.digitize(Z[:1000], np.linspace(-2, 2, 8))))
    assert not needs_latent(Rows(np.random.default_rng(0).integers(2, size=(2000, 20))))


def test_continuous_rows_are_told_by_their_first_few():
    class FirstRows:
        shape, dtype = Z.shape, Z.dtype

        def __getitem__(self, span):
            assert span.stop <= 24
            return Z[span]

    assert not needs_latent(Rows(FirstRows()))


def test_order_units_and_signs_do_not_matter():
    rng, x = np.random.default_rng(0), with_gaps(np.digitize(Z, [0, 1]))
    recoded = x[::-1, rng.permutation(25)] * rng.standard_normal(25) + 7
    assert false_share(LatentColumns(recoded)) == pytest.approx(false_share(LatentColumns(x)))


def test_rows_on_disk(tmp_path):
    np.save(tmp_path / "x.npy", with_gaps(BINARY).astype(np.float32))
    assert needs_latent(Rows(np.load(tmp_path / "x.npy", mmap_mode="r")))


def test_what_latent_correlations_cannot_take_stays_with_the_values():
    apart = BINARY.copy()
    apart[:2500, 0] = apart[2500:, 1] = np.nan
    for x in apart, np.column_stack((BINARY, np.ones(5000))), np.column_stack((BINARY, BINARY[:, 0])):
        assert not needs_latent(Rows(x))
    assert not needs_latent(Rows(BINARY, memory=1_000_000))
    assert not needs_latent(Rows(np.tile(BINARY[:50], 121)))


def test_answers_that_depend_on_one_another_directly_stay_with_the_values():
    rng, couplings = np.random.default_rng(0), np.eye(25) - K.toarray()
    spins = rng.choice([-1.0, 1.0], (25, 4000))
    for j in np.tile(np.arange(25), 30):
        spins[j] = np.where(rng.random(4000) < expit(2 * couplings[j] @ spins), 1, -1)
    assert not needs_latent(Rows(spins.T))

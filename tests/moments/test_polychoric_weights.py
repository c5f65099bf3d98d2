import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.moments.polychoric import polychoric_correlations
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.latent import LatentSample
from gaussgraph.samples.sample import About


def mixed_table(n=600):
    rng = np.random.default_rng(0)
    z = rng.standard_normal((n, 5)) + rng.standard_normal((n, 1))
    x = np.column_stack((z[:, 0] > 0.5, np.digitize(z[:, 1:3], [-1, 0, 1]), np.exp(z[:, 3:])))
    return np.where(rng.random(x.shape) < 0.1, np.nan, x)


def test_whole_weights_are_repeated_rows():
    x, counts = mixed_table(), np.tile([0, 1, 3, 0], 150)
    x[0, 1] = 9  # a category of no weight is no category
    weighted = polychoric_correlations(x, weights=counts)
    repeated = polychoric_correlations(np.repeat(x, counts, axis=0))
    np.testing.assert_allclose(weighted.matrix, repeated.matrix, atol=1e-9)
    assert weighted.effective_n == repeated.effective_n
    assert np.abs(weighted.matrix - polychoric_correlations(x).matrix).max() > 0.01


def test_the_sample_passes_them_on_and_keeps_its_rows():
    x, weights = mixed_table(), np.tile([0.25, 1.75], 300)
    sample = LatentSample(About(tuple("abcde")), Rows(x), weights)
    np.testing.assert_array_equal(sample.nominal.exact.dense(), polychoric_correlations(x, None, weights).matrix)
    assert sample.sizes.n == 600


@pytest.mark.parametrize("weights", [np.ones(5), np.full(600, -1.0), np.full(600, np.nan)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(gg.InputError, match="each of the 600 rows"):
        polychoric_correlations(mixed_table(), weights=weights)

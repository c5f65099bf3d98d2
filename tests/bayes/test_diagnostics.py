import numpy as np
import pytest
from scipy.signal import lfilter

from gaussgraph.bayes.diagnostics import effective_sizes, split_r_hat


@pytest.mark.parametrize("r", [0.0, 0.5, 0.9])
def test_effective_size_of_an_autoregression(r):
    draws = lfilter([1], [1, -r], np.random.default_rng(0).normal(size=(4, 2000, 30)), axis=1)
    assert np.median(effective_sizes(draws)) == pytest.approx(8000 * (1 - r) / (1 + r), rel=0.12)


def test_chains_that_disagree_are_noticed():
    frequencies = np.full((4, 16, 2), 0.5) + np.random.default_rng(0).normal(0, 0.01, (4, 16, 2))
    frequencies[0, :, 1] += 0.4
    assert split_r_hat(frequencies)[0] < 1.001 < 1.05 < split_r_hat(frequencies)[1]
    assert effective_sizes(frequencies)[1] < 5

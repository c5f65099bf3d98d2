import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.api.prior import Setting
from gaussgraph.sklearn import LearnedGraphCovariance
from gaussgraph.treatments.prepare import prepare


@pytest.mark.parametrize("gaps", [0, 0.02])
def test_everything_that_needs_a_graph_finds_none_in_independent_lognormal_columns(gaps):
    rng = np.random.default_rng(0)
    X = np.exp(1.5 * rng.standard_normal((100, 40)))
    assert gg.learn(gg.Covariance(np.cov(X.T), 100)).edges  # without the handling of skewness
    X[rng.random(X.shape) < gaps] = np.nan
    assert not gg.learn(X).edges
    assert not len(Setting(prepare(X), 3, None, True).learned.edges)
    assert not gg.learn(X, method="stepwise", direction="backward").edges
    assert not gg.learn_colors(X).edges
    assert not LearnedGraphCovariance(shrinkage=0.0 if gaps else 0.05).fit(X).graph_.edges

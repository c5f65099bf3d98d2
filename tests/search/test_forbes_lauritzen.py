from itertools import combinations

import numpy as np
import pytest

import gaussgraph as gg
from tests.problems import accuracy, graph_of


@pytest.mark.parametrize("seed", range(3))
def test_no_single_edge_improves_the_exact_score(seed):
    X = gg.gallery.sample_classic_lattice(9, 90, rng=seed)
    R = gg.Covariance(np.corrcoef(X.T), 90, ddof=0)

    def score(edges):
        trace = gg.fit(R, list(edges), method="sme").precision.trace()
        return (9 + len(edges)) * 3 * np.log(np.log(810)) / 180 - trace

    fit = gg.learn(X, method="forbes-lauritzen")
    assert fit.search.score == pytest.approx(score(fit.edges))
    assert all(score(set(fit.edges) ^ {pair}) > fit.search.score for pair in combinations(range(9), 2))


def test_finds_the_classic_lattice():
    fit = gg.learn(gg.gallery.sample_classic_lattice(256, 2560, rng=0), method="forbes-lauritzen")
    assert accuracy(fit, graph_of(gg.gallery.classic_lattice(256)))[0] > 0.9

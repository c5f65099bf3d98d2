import numpy as np
import pytest
from scipy import stats

import gaussgraph as gg
from gaussgraph.api.sampling_laws import HyperWishart, MLELaw

GRAPH = gg.Graph([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (4, 5)], range(7))
PATTERN = GRAPH.pattern
K = PATTERN.dense(np.concatenate((np.linspace(1, 2, 7), [0.3, -0.4, 0.3, 0.5, -0.2, 0.6, -0.7])))
SIGMA = np.linalg.inv(K)


def test_scatter_draws_match_those_of_rows():
    draws = HyperWishart(GRAPH, 5, SIGMA).sample(5000, rng=0, edges_only=True)
    rows = gg.gallery.sample(K, 25_000, rng=1).reshape(5000, 5, 7)
    direct = (rows.mT @ rows)[:, PATTERN.rows, PATTERN.columns]
    for weights in np.random.default_rng(2).normal(size=(10, PATTERN.size)):
        assert stats.ks_2samp(draws @ weights, direct @ weights).pvalue > 1e-3


@pytest.mark.parametrize("kind", [HyperWishart, MLELaw])
def test_draws_match_the_mean(kind):
    law = kind(GRAPH, 12.5, SIGMA)
    draws = law.sample(20_000, rng=0)
    assert (np.abs(draws.mean(axis=0) - law.mean()) <= 4 * draws.std(axis=0) / np.sqrt(len(draws))).all()


def test_the_mle_law_is_that_of_fits():
    rows = gg.gallery.sample(K, 200 * 12, rng=0).reshape(200, 12, 7)
    fits = np.array([PATTERN.entries(gg.fit(x, GRAPH).precision) for x in rows])
    draws = MLELaw(GRAPH, 11, SIGMA).sample(2000, rng=1, edges_only=True)
    assert stats.ks_2samp(fits, draws).pvalue.min() > 1e-3


def test_densities_on_the_complete_graph():
    complete, Sigma = "a:b:c", SIGMA[:3, :3]
    assert HyperWishart(complete, 6.5, Sigma, divisor=2).log_density(K[:3, :3]) == pytest.approx(
        stats.wishart(6.5, Sigma / 2).logpdf(K[:3, :3])
    )
    assert MLELaw(complete, 6, Sigma).log_density(K[:3, :3]) == pytest.approx(
        stats.invwishart(6, 7 * np.linalg.inv(Sigma)).logpdf(K[:3, :3])
    )


def test_the_scatter_density_is_cliques_over_separators():
    law = HyperWishart(GRAPH, 6, SIGMA)
    U = law.sample(1, rng=0)[0]

    def on(*vertices):
        return stats.wishart(6, SIGMA[np.ix_(vertices, vertices)]).logpdf(U[np.ix_(vertices, vertices)])

    expected = on(0, 1, 2) + on(1, 2, 3) + on(3, 4) + on(4, 5) + on(6) - on(1, 2) - on(3) - on(4)
    assert law.log_density(U) == pytest.approx(expected)
    assert law.log_density(-U) == -np.inf


def test_the_mle_density_is_the_image_of_the_scatter_density():
    def inverse(entries):
        return PATTERN.entries(np.linalg.inv(PATTERN.dense(entries)))

    at = PATTERN.entries(K)
    jacobian = [(inverse(at + step) - inverse(at - step)) / 2e-6 for step in 1e-6 * np.eye(PATTERN.size)]
    expected = HyperWishart(GRAPH, 8, SIGMA, divisor=9).log_density(inverse(at)) + np.linalg.slogdet(jacobian)[1]
    assert MLELaw(GRAPH, 8, SIGMA).log_density(K) == pytest.approx(expected, abs=1e-5)
    assert MLELaw(GRAPH, 8, SIGMA).log_density(K + 0.01) == -np.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: HyperWishart("a:b + b:c + c:d + d:a", 9, 1), "decomposable"),
        (lambda: HyperWishart("a:b:c", 2, 1), "'a', 'b', 'c' needs more than 2"),
        (lambda: MLELaw("a:b:c", 4, 1).mean(), "mean is infinite"),
        (lambda: MLELaw("a:b", 4, np.ones((2, 2))), "positive definite"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()

from itertools import combinations

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.bayes.constants.fourier import FourierIntegral
from gaussgraph.bayes.constants.growth import Growth
from gaussgraph.bayes.constants.particles import FactorRows
from gaussgraph.bayes.constants.populations import best_sampler, log_integral
from gaussgraph.bayes.prime import Prime
from gaussgraph.linalg.pattern import Pattern

K33 = [(a, b) for a in range(3) for b in range(3, 6)]
RING = [(v, (v + 1) % 30) for v in range(30)]


def prime(edges, delta=3.0):
    pattern = Pattern.from_pairs(np.max(edges) + 1, edges)
    return Prime(pattern, delta, np.concatenate((np.linspace(0.2, 5, pattern.p), np.zeros(len(pattern.edges)))))


@pytest.mark.parametrize("delta", [2.1, 3000.5])
def test_the_estimate_is_unbiased_and_its_error_is_its_spread(delta):
    law, rng = prime([*K33, (0, 1)], delta), np.random.default_rng(0)
    truth = FourierIntegral(law, 1e-8).log_constant().value
    found = [log_integral(Growth(law), rng, 1, 2000) for _ in range(40)]
    scores = np.array([(f.value - truth) / f.standard_error for f in found])
    assert abs(scores.mean()) < 0.5
    assert 0.6 < scores.std() < 1.4


def test_both_samplers_agree_where_they_resample():
    rng = np.random.default_rng(0)
    law = prime([*RING, *((v, (7 * v + 3) % 30) for v in range(30) if (6 * v + 3) % 30)], 2.5)
    difference = log_integral(Growth(law), rng, 1, 10_000) - log_integral(FactorRows(law), rng, 1, 100_000)
    assert abs(difference.value) < difference.error < 0.1


@pytest.mark.parametrize(
    ("edges", "best"),
    [
        (RING, Growth),
        ([*RING, *((v, 30) for v in range(30))], FactorRows),
        ([(a, b) for a, b in combinations(range(20), 2) if b != a + 10], FactorRows),
    ],
)
def test_the_trial_finds_the_better_sampler(edges, best):
    law = prime(edges)
    assert isinstance(best_sampler([FactorRows(law), Growth(law)], np.random.default_rng(0)), best)


def test_heavy_fill_at_a_small_delta():
    law = gg.GWishart(gg.gallery.random(100, rng=0))
    assert law.log_normalizer(draws=2048).error < 0.4

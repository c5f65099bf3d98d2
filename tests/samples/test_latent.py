import json
from pathlib import Path

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.latent_precision import Damped

REFERENCE = Path(__file__).parents[1] / "reference"


@pytest.mark.parametrize(("cuts", "n"), [([0.0], 1000), ([-0.5, 0.5], 1000), ([-1.2, -0.4, 0.4, 1.2], 400)])
def test_the_search_keeps_its_calibration_with_gaps(cuts, n):
    rng, false, recall = np.random.default_rng(0), [], []
    for family in gg.gallery.FAMILIES.values():
        K = family(25, rng=rng)
        z = gg.gallery.sample(K, n, rng=rng)
        x = np.where(rng.random(z.shape) < 0.3, np.nan, np.digitize(z / z.std(axis=0), cuts))
        true = np.array([K[edge] != 0 for edge in gg.learn(x, transform="polychoric").edges])
        false.append(1 - true.mean())
        recall.append(2 * true.sum() / (K.nnz - 25))
    assert np.mean(false) <= 0.1 and np.mean(recall) >= 0.5


def test_discounts_are_those_of_regressions_without_the_pair():
    R = np.linalg.inv(gg.gallery.band(6, rng=0).toarray())
    R /= np.sqrt(np.outer(R.diagonal(), R.diagonal()))
    kept, graph = np.linspace(0.5, 1, 6), Pattern.from_pairs(6, [(0, 1), (1, 2), (1, 3), (2, 4)])
    damped = Damped(R, 500 * R * np.outer(kept, kept), np.full((6, 6), 500.0), kept, 500, 499)
    joined, M = graph.dense(np.repeat([0, 1], [6, 4])) > 0, damped.matrix

    def inflation(i, regressors):
        a = np.eye(6)[i]
        a[regressors] = -np.linalg.solve(M[np.ix_(regressors, regressors)], M[regressors, i])
        return 1 + a**2 @ damped.removed / (a @ M @ a)

    ends = [[min(inflation(i, joined[i] & (np.arange(6) != k)) for k in (i, j)) for j in range(6)] for i in range(6)]
    np.testing.assert_allclose(damped.discounts(M, graph), 1 / (ends * np.transpose(ends)))


def test_the_graphical_lasso_is_that_of_qgraph():
    theirs = np.array(json.loads((REFERENCE / "likert_factor.json").read_text())["upper_triangle"])
    fit = gg.learn(REFERENCE / "likert_factor.csv", method="glasso", transform="polychoric")
    K = fit.precision.toarray()
    ours = -(K / np.sqrt(np.outer(K.diagonal(), K.diagonal())))[np.triu_indices(15, 1)]
    assert (fit.n, len(fit.edges)) == (150, 65) and not any("as precise as" in note for note in fit.notes)
    np.testing.assert_array_equal(ours != 0, theirs != 0)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_penalized_score_matching_counts_every_row_too():
    assert gg.learn(REFERENCE / "likert_factor.csv", method="lasso-sme", transform="polychoric").n == 150

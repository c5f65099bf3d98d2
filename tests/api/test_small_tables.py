"""`SmallTable` steers the default search by itself. A change to that search must be made in both, or these fail."""

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.api.small_tables import SmallTable, suits_small_table
from gaussgraph.gallery import hubs, lattice, random, sample, stiff


def questionnaire(missing):
    """Skewed six-point answers on five factors, whose graph is dense and has many marginal edges."""
    rng = np.random.default_rng(0)
    loadings = np.repeat(np.eye(5), 5, axis=1) + 0.3 * rng.standard_normal((5, 25))
    latent = rng.standard_normal((1600, 5)) @ loadings + rng.standard_normal((1600, 25))
    answers = np.clip(np.round(latent + rng.uniform(1, 5, 25)), 1, 6)
    answers[rng.random(answers.shape) < missing] = answers[:3] = np.nan
    return answers if missing else answers[3:]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (questionnaire(0), {}),
        (questionnaire(0.02), {}),
        (questionnaire(0.01), {"transform": "none", "sparsity": 1.5}),
        (questionnaire(0.01), {"transform": "normal-scores"}),
        (sample(hubs(40, rng=0), 600, rng=0), {}),
        (sample(stiff(36, rng=0), 400, rng=0) + 1e3, {"refit": "mle"}),
        (np.exp(sample(random(30, rng=0), 300, rng=0)), {}),
        (sample(lattice(4, rng=0), 30, rng=0), {}),
        (sample(np.eye(2), 50, rng=0), {}),
    ],
)
def test_gives_what_learn_gives(values, options):
    assert suits_small_table(values, options)
    table, rng = SmallTable(values, options), np.random.default_rng(0)
    for replace in (False, False, False, True):
        rows = rng.choice(len(values), len(values) // 2, replace)
        keys, partial_correlations = table.learn(rows)
        fit = gg.learn(values[rows], **options)
        np.testing.assert_array_equal(keys, fit.space.pattern.keys)
        np.testing.assert_allclose(partial_correlations, fit.partial_correlations, atol=2e-5)


@pytest.mark.parametrize("flaw", ["constant", "collinear", "empty", "gaps", "short", "same ranks"])
def test_declines_what_is_unusual(flaw):
    values = sample(lattice(9, rng=0), 200, rng=0)
    last = {
        "constant": 0.1,
        "collinear": values[:, :3].sum(axis=1),
        "empty": np.nan,
        "gaps": np.where(values[:, 0] > -0.5, np.nan, values[:, 8]),
        "same ranks": values[:, 0] ** 3,
    }
    values[:, 8] = last.get(flaw, values[:, 8])
    assert SmallTable(values, {"transform": "normal-scores"}).learn(np.arange(15 if flaw == "short" else 200)) is None


@pytest.mark.parametrize(
    "options", [{"method": "glasso"}, {"refit": "sme"}, {"mean": 0}, {"forced": [(0, 1)]}, {"transform": "polychoric"}]
)
def test_other_options_are_left_to_learn(options):
    assert not suits_small_table(np.zeros((100, 5)), options)

import pickle
from itertools import combinations_with_replacement, permutations

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.api.evidence import compare_models, log_bayes_factor, log_marginal_likelihood, precision_posterior
from gaussgraph.api.posterior import posterior
from gaussgraph.bayes.constants.symmetric import InvariantCone
from gaussgraph.models.permutations import Symmetry

FRETS, NAMES = gg.gallery.example("frets"), ["l1", "b1", "l2", "b2"]
ROWS = np.loadtxt(FRETS, delimiter=",", skiprows=1)
SQUARE = "l1:b1 + b1:b2 + b2:l2 + l2:l1"


def test_marginal_likelihoods_are_those_of_the_enumeration():
    for options in ({}, {"D": 2.0, "standardize": False}):
        table = posterior(FRETS, **options).log_marginal_likelihoods
        assert log_marginal_likelihood(FRETS, SQUARE, **options).value == pytest.approx(table[0b110011], abs=1e-6)
        assert log_bayes_factor(FRETS, SQUARE, [], **options).value == pytest.approx(table[0b110011] - table[0])


def test_default_bayes_factors_ignore_units():
    models = [(0, 1), (2, 3)], [(0, 1), (1, 2), (2, 3), (3, 0)]
    found = log_bayes_factor(ROWS * [1e-6, 1, 3, 1e5], *models, standardize=False)
    assert found.value == pytest.approx(log_bayes_factor(ROWS, *models).value, abs=1e-6)


def test_frets_heads_are_exchangeable():
    models = {}
    for generators in combinations_with_replacement(permutations(NAMES), 2):
        group = Symmetry([dict(zip(NAMES, image, strict=True)) for image in generators])
        labels = InvariantCone(group.images(NAMES)).labels
        models.setdefault(tuple(np.unique(np.minimum(labels, labels.T), return_inverse=True)[1].ravel()), group)
    assert len(models) == 22
    scatter = gg.Covariance(np.cov(ROWS.T, ddof=0), 25, NAMES, ddof=0, mean_known=True)
    table = compare_models(scatter, models, delta=3, D=np.eye(4))
    assert len(set(table["model"][0])) == 2
    assert table["probability"][0] == pytest.approx(0.9517, abs=5e-5)


def test_no_symmetry_is_the_complete_graph():
    assert log_bayes_factor(FRETS, Symmetry(), "l1:b1:l2:b2").value == pytest.approx(0, abs=1e-9)


def test_credible_intervals_cover_draws_from_the_prior():
    graph, covered = [(0, 1), (1, 2), (2, 3), (3, 0)], []
    for seed, K in enumerate(gg.GWishart(graph, 5).sample(60, rng=0)):
        rows = gg.gallery.sample(K, 8, rng=seed)
        result = precision_posterior(rows, graph, delta=5, D=1, standardize=False, mean=0, draws=300, rng=seed)
        for row in result.edge_table(level=0.7).rows():
            i, j = row["source"], row["target"]
            covered.append(row["lower"] < -K[i, j] / np.sqrt(K[i, i] * K[j, j]) < row["upper"])
    assert np.mean(covered) == pytest.approx(0.7, abs=0.09)


def test_the_posterior_on_a_graph_is_in_the_units_of_the_data():
    result = pickle.loads(pickle.dumps(precision_posterior(FRETS, SQUARE, rng=0)))
    assert result.precision.toarray() == pytest.approx(result.law.mean(), abs=0.003)
    assert result.law.mode().diagonal() == pytest.approx(gg.fit(FRETS, SQUARE).precision.diagonal(), rel=0.1)
    assert "2,000 exact draws" in result.summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare_models(FRETS, []), "no models"),
        (lambda: compare_models(FRETS, SQUARE), "list of models"),
        (lambda: log_bayes_factor(FRETS, gg.Graph([], ["l1"]), gg.Graph([], ["l2"])), "same variables"),
        (lambda: precision_posterior(FRETS, SQUARE, D=0), "positive definite"),
        (lambda: precision_posterior(FRETS, SQUARE).edge_table(level=95), "level"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()


def test_the_words_for_a_graph():
    frets = gg.gallery.example("frets")
    assert gg.log_marginal_likelihood(frets, "complete") == gg.log_marginal_likelihood(frets, "l1:b1:l2:b2")
    assert len(gg.precision_posterior(frets, "complete", rng=0).edge_table()["lower"]) == 6
    assert len(gg.precision_posterior(frets, "empty", rng=0).edge_table()["lower"]) == 0

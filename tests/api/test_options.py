"""Options that mean the same behave the same in every call."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaussgraph as gg

MARKS = pd.read_csv(gg.gallery.example("marks"))
NAMES = list(MARKS.columns)
SPREAD = np.arange(1.0, 6)
PENALTY = pd.DataFrame(0.03 * np.outer(SPREAD, SPREAD), NAMES, NAMES)


@pytest.mark.parametrize("frame", [lambda table: table, lambda table: pl.DataFrame(table.to_dict("list"))])
@pytest.mark.parametrize(
    "estimate",
    [
        lambda penalty: gg.learn(MARKS, method="glasso", penalty=penalty).precision.toarray(),
        lambda penalty: gg.learn(MARKS, method="lasso-sme", penalty=penalty).precision.toarray(),
        lambda penalty: gg.learn_family(MARKS, "nonnegative", penalty=penalty).theta,
    ],
)
def test_a_labeled_penalty_meets_the_columns_by_name(estimate, frame):
    np.testing.assert_array_equal(estimate(frame(PENALTY.iloc[::-1, ::-1])), estimate(PENALTY.to_numpy()))


def test_a_penalty_that_lacks_a_column_is_refused():
    with pytest.raises(gg.InputError, match="'mechanics', not among the labels of penalty"):
        gg.learn(MARKS, method="glasso", penalty=PENALTY.iloc[1:, 1:])


@pytest.mark.parametrize("labeled", [pd.Series(SPREAD, NAMES)[::-1], dict(zip(NAMES[::-1], SPREAD[::-1], strict=True))])
def test_a_labeled_diagonal_meets_the_vertices_by_name(labeled):
    graph = gg.Graph([("mechanics", "vectors")], NAMES)
    np.testing.assert_array_equal(gg.GWishart(graph, 3, labeled).mode(), gg.GWishart(graph, 3, SPREAD).mode())


@pytest.mark.parametrize(
    ("call", "option"),
    [
        (lambda **flag: gg.fit(MARKS, "algebra:vectors", method="sme", **flag), "standardize"),
        (lambda **flag: gg.learn(MARKS, method="glasso", **flag), "whole_path"),
        (lambda **flag: gg.learn_family(MARKS, "nonnegative", **flag), "fit_eta"),
        (lambda **flag: gg.learn_family(MARKS, "nonnegative", **flag), "standardize"),
        (lambda **flag: gg.Covariance(np.eye(2), 9, **flag), "mean_known"),
    ],
)
def test_a_word_is_not_taken_for_true(call, option):
    with pytest.raises(gg.InputError, match=f"{option} must be one of True, False, not 'no'"):
        call(**{option: "no"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "stepwise", "gamma": 1}, "gamma belongs to criterion='ebic'"),
        ({"method": "glasso", "folds": 3}, "folds belongs to criterion='cv'"),
        ({"method": "glasso", "criterion": "cv", "penalty": 0.1}, "only one is given"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.learn(MARKS, **options)


@pytest.mark.parametrize(
    "estimate",
    [
        lambda: gg.posterior(MARKS.iloc[:, :4], method="mcmc", tolerance=0.05).edge_probabilities,
        lambda: gg.precision_posterior(MARKS, "algebra:vectors", draws=50).edge_table()["lower"],
        lambda: gg.chance_definite(np.eye(4) + 0.9, 3, "0:1 + 1:2 + 2:3 + 3:0", draws=100).value,
    ],
)
def test_estimates_by_simulation_repeat_by_default(estimate):
    np.testing.assert_array_equal(estimate(), estimate())


def test_a_posterior_on_normal_scores_ignores_monotone_changes():
    plain, bent = (gg.posterior(x, transform="normal-scores").edge_probabilities for x in (MARKS, np.exp(MARKS / 9)))
    np.testing.assert_allclose(bent, plain)

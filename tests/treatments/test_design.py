"""Covariates, batches, clusters and survey weights."""

import numpy as np
import pandas as pd
import pytest

import gaussgraph as gg
from gaussgraph.cli.app import main
from tests.problems import accuracy
from tests.treatments.spoiled import rows, series, with_gaps


def frame(x, **columns):
    return pd.DataFrame(x, columns=[f"v{k}" for k in range(x.shape[1])]).assign(**columns)


def nested(x, rng, size, spread=1.0):
    labels = np.arange(len(x)) // size
    return x + spread * rng.standard_normal((labels[-1] + 1, x.shape[1]))[labels], labels


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_adjusting_is_least_squares_with_the_degrees_of_freedom_counted(gaps):
    x, _, rng = rows(p=4, n=60)
    age, site, lab = rng.normal(40, 9, 60), rng.choice(list("abcde"), 60), rng.integers(3, size=60)
    x = with_gaps(x + 0.1 * age[:, None] + 2 * (site == "a")[:, None], rng, gaps)
    terms = np.column_stack((age, site[:, None] == np.unique(site), lab == 1, lab == 2))
    residuals = x.copy()
    for column in residuals.T:
        seen = ~np.isnan(column)
        column[seen] -= terms[seen] @ np.linalg.lstsq(terms[seen], column[seen])[0]
    expected = gg.fit(residuals * np.sqrt(59 / 52), "complete")
    data = frame(x, age=age, site=site, lab=lab)
    for source, adjust in (data, ["age", "site", "lab"]), (frame(x), data[["age", "site", "lab"]]), (x, terms):
        fit = gg.fit(source, "complete", adjust=adjust)
        np.testing.assert_allclose(fit.entries, expected.entries, rtol=1e-5)
        assert (fit.n, fit.effective_n, fit.scale) == (60, 53, "adjusted")


def test_six_batches_in_24_rows_of_noise():
    rng, batch = np.random.default_rng(0), np.repeat(list("abcdef"), 4)
    tables = (nested(rng.standard_normal((24, 100)), rng, 4, 3)[0] for _ in range(20))
    assert sum(bool(gg.learn(x, adjust=batch).edges) for x in tables) <= 2


def test_numbered_categories_are_groups():
    x, _, rng = rows(p=4, n=200)
    shifted, batch = nested(x, rng, 10)
    for column in (pd.Categorical(batch), batch.astype(str)):
        assert "(20 groups)" in gg.learn(frame(shifted, batch=column), adjust="batch").summary()


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_graph_is_within_clusters(shuffled):
    x, truth, rng = rows()
    spoiled, labels = nested(x, rng, 10)
    order = rng.permutation(500) if shuffled else np.arange(500)
    data = dict(enumerate(spoiled[order].T)) | {"subject": [f"s{k}" for k in labels[order]]}
    fit = gg.learn(data)
    assert accuracy(fit, truth)[0] > accuracy(gg.learn(x), truth)[0] - 0.03
    assert (fit.scale, fit.n, fit.effective_n, fit.treatments) == ("within-clusters", 500, 451, ())
    assert "50 clusters of 'subject'" in fit.summary().splitlines()[1]
    np.testing.assert_allclose(gg.learn(spoiled[order], cluster=labels[order]).entries, fit.entries)
    assert gg.learn(data, cluster=False).scale == gg.learn(data, robust=False).scale == "data"
    assert "clusters of 'subject'" in gg.learn(data, method="glasso", penalty=0.2).notes[1]


@pytest.mark.parametrize(("size", "slope"), [(2, 0), (3, 0), (5, 0), (10, 0.6), (50, 0.6)])
def test_clustered_noise_seldom_gets_an_edge(size, slope):
    rng, found = np.random.default_rng(size), 0
    for _ in range(20):
        spoiled, labels = nested(series(rng.standard_normal((300, 20)), slope), rng, size, rng.uniform(0.5, 2, 20))
        found += bool((fit := gg.learn(frame(spoiled, id=labels))).edges)
    assert found <= 3 and fit.effective_n < 280 and (fit.scale == "data") == (size < 4)


def test_what_is_constant_within_clusters_is_set_aside_and_lone_rows_are_left_out():
    x, _, _ = rows(p=4, n=103)
    labels = np.append(np.arange(100) // 10, [77, 78, np.nan])
    fit = gg.learn(frame(x, id=labels + 100, age=20.5 + np.nan_to_num(labels) ** 2))
    assert fit.names == ("v0", "v1", "v2", "v3") and (fit.n, fit.effective_n) == (103, 91)
    assert fit.notes[1:3] == ("Left out 3 clusters of one row.", "Set aside 'age': constant within clusters.")


def test_survey_weights_give_the_weighted_covariance_and_kishs_number():
    x, _, rng = rows(p=4, n=200)
    weights = np.append(0, rng.gamma(2, size=199))
    fit = gg.fit(frame(x, w=weights), "complete", weights="w")
    np.testing.assert_allclose(fit.covariance(), np.cov(x.T, aweights=weights, bias=True), rtol=1e-9)
    np.testing.assert_allclose(fit.mean, np.average(x, axis=0, weights=weights))
    assert gg.learn(x, weights=weights).effective_n == pytest.approx(weights.sum() ** 2 / (weights @ weights), rel=0.01)


def test_unequal_weights_add_no_edges():
    rng = np.random.default_rng(0)
    fits = [gg.learn(rng.standard_normal((300, 20)), weights=rng.lognormal(0, 0.7, 300)) for _ in range(20)]
    assert sum(bool(fit.edges) for fit in fits) <= 2


@pytest.mark.parametrize("memory", ["2 GB", "1 MB"])
def test_files_and_the_command_line(tmp_path, capsys, memory):
    x, _, rng = rows(p=4, n=3000)
    spoiled, labels = nested(x, rng, 10)
    data = frame(
        spoiled, id=labels + 100, site=rng.choice(["Oslo", "Bergen"], 3000), age=rng.random(3000), w=1 + labels % 3
    )
    data.to_csv(path := tmp_path / "rows.csv", index=False)
    expected = gg.learn(data, adjust=["site", "age"], weights="w")
    assert expected.names == ("v0", "v1", "v2", "v3") and expected.scale == "adjusted, within-clusters"
    options = ["--select", "v*", "--adjust", "site,age", "--weights", "w", "--memory", memory]
    main(["learn", str(path), *options, "--save", str(tmp_path / "fit.ggfit")])
    np.testing.assert_allclose(gg.load(tmp_path / "fit.ggfit").entries, expected.entries)
    for command in (["bootstrap", "--resamples", "4"], ["fit", "--graph", "complete"], ["colors"]):
        capsys.readouterr()
        main([*command, str(path), *options, "--no-cluster", "--no-robust"])
        assert (
            "Adjusted for 'age' (linearly), 'site' (2 groups)" in (printed := capsys.readouterr().out)
            and "Within" not in printed
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "Age"}, "Did you mean 'age'"),
        ({"adjust": np.arange(29.0)}, "each of the 30 rows, and has 29"),
        ({"adjust": [f"b{k}" for k in range(30)]}, "leaves too few"),
        ({"adjust": "age", "mean": 0}, "known mean"),
        ({"adjust": "age", "transform": "polychoric"}, "cannot be adjusted"),
        ({"adjust": {"copy": rows(p=4, n=30)[0][:, 1]}}, "Nothing is left of 'v1'"),
        ({"cluster": ["v0", "v1"]}, "one column, not 2"),
        ({"cluster": np.ones(30)}, "same value in every row"),
        ({"cluster": True}, "identifier column that repeats"),
        ({"weights": "v0"}, "at least 0"),
        ({"weights": np.zeros(30)}, "zero"),
        ({"robust": "no"}, "robust must be one of"),
    ],
)
def test_refusals(options, message):
    x, _, rng = rows(p=4, n=30)
    with pytest.raises(gg.InputError, match=message):
        gg.learn(frame(x, age=rng.random(30)), **options)


def test_a_covariance_has_no_rows_to_adjust():
    with pytest.raises(gg.InputError, match="needs the rows"):
        gg.learn(gg.Covariance(np.eye(3), 50), adjust="age")


def test_rows_without_a_covariate_are_named():
    x, _, rng = rows(p=4, n=30)
    fit = gg.learn(frame(x, age=np.where(np.arange(30) == 4, np.nan, rng.random(30))), adjust="age")
    assert fit.notes[0] == "Left out the rows with no value of 'age': 5." and fit.n == 29

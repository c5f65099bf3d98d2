import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import gaussgraph as gg
from gaussgraph.estimators import fitted_covariance
from gaussgraph.inference import inverse_information, sandwich
from gaussgraph.inference.sampling_error import SamplingError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.registry import estimator_named
from gaussgraph.models.space import Space
from tests import reference
from tests.graphs.samples import random_patterns
from tests.results.models import BUTTERFLY, MARKS, basis_matrices, colored, cycle, fit_space, traces, two_colors


def member(space, rng):
    """The entries of a definite K near the space, which is all that the formulas need."""
    pattern = space.pattern
    values = np.concatenate((pattern.degrees + 0.5, rng.uniform(-1, 1, len(pattern.edges))))
    return values * pattern.outer(np.exp(rng.normal(size=pattern.p)))


def slow_covariance(space, entries, efficient):
    E, K = basis_matrices(space), space.pattern.dense(entries)
    S, I = np.linalg.inv(K), np.eye(len(K))
    if efficient:
        return 2 * np.linalg.inv(traces(E, S, S))
    bread = np.linalg.inv(traces(E, S, I))
    return bread @ (traces(E, I, I) + traces(E, K, S)) @ bread


def slow_partial_errors(space, entries, covariance):
    p = space.pattern.p
    moved = (entries + 1e-20j * space.expand(unit) for unit in np.eye(space.dimension))
    slopes = np.array([(k / space.pattern.outer(np.sqrt(k[:p])))[p:].imag / 1e-20 for k in moved])
    return np.sqrt(np.einsum("ue,uv,ve->e", slopes, covariance, slopes))


def check_against_dense(space, entries, efficient):
    error, expected = SamplingError(space, entries, 1, efficient), slow_covariance(space, entries, efficient)
    scale = np.sqrt(expected.diagonal())
    assert np.abs((error.covariance() - expected) / np.outer(scale, scale)).max() < 1e-6
    assert error.standard_errors.parameters == pytest.approx(scale, rel=1e-6)
    assert error.standard_errors.partial_correlations == pytest.approx(slow_partial_errors(space, entries, expected))


@pytest.mark.parametrize("efficient", [True, False])
@pytest.mark.parametrize("as_if_large", [True, False])
def test_errors_equal_the_dense_formulas(efficient, as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr(fitted_covariance, "_ALWAYS_WHOLE", 0)
        monkeypatch.setattr(inverse_information, "_DENSE_VARIABLES", 0)
        monkeypatch.setattr(sandwich, "_PARAMETERS_PER_BATCH", 4)
        monkeypatch.setattr(sandwich, "_LINKS_PER_STRIP", 300)
    rng = np.random.default_rng(0)
    for pattern in random_patterns(25, 12):
        check_against_dense(Space(pattern), member(Space(pattern), rng), efficient)
    pattern = cycle(6)
    for space in two_colors(pattern), Space(pattern, sparse.csr_array(rng.normal(size=(pattern.size, 5)))):
        check_against_dense(space, member(space, rng), efficient)


@pytest.mark.parametrize("case", reference.cases("mle_rcon"))
def test_colored_reference_errors(case):
    names, model = case["input"]["variables"], case["model"]
    pattern = reference.graph(case).pattern
    classes = np.empty(pattern.size, int)
    groups = [[(v, v) for v in group] for group in model["vertex_classes"]] + model["edge_classes"]
    for u, group in enumerate(groups):
        classes[[pattern.locate(names.index(a), names.index(b)) for a, b in group]] = u
    table = fit_space(reference.covariance(case), colored(pattern, classes)).parameter_table()
    assert table["standard_error"] == pytest.approx(case["expected"]["standard_errors"], rel=1e-5)


def test_a_partial_correlation_of_the_complete_graph_has_the_textbook_error():
    table = gg.fit(MARKS, "mechanics:vectors:algebra:analysis:statistics").edge_table(level=0.9)
    r = table["partial_correlation"]
    assert table["standard_error"] == pytest.approx((1 - r**2) / np.sqrt(88))
    assert table["upper"] == pytest.approx(np.tanh(np.arctanh(r) + 1.6448536 / np.sqrt(88)))
    assert ((table["p_value"] < 0.1) == (table["lower"] * table["upper"] > 0)).all()


@pytest.mark.parametrize(
    ("method", "standardize", "space"),
    [
        ("mle", False, None),
        ("sme", False, None),
        ("sme", True, None),
        ("mle", False, "colors"),
        ("sme", False, "colors"),
    ],
)
def test_intervals_cover_95_percent(method, standardize, space):
    """Strong dependence and unequal units set the sandwiches apart from each other and from the information."""
    rng, n, pattern = np.random.default_rng(1), 2000, cycle(5)
    units = np.ones(5) if space else np.array([1, 10, 0.3, 3, 0.1])
    entries = np.repeat([1, -0.47], 5) * pattern.outer(units)
    theta = np.array([1, -0.47]) if space else entries
    root, hits, standardized = np.linalg.cholesky(np.linalg.inv(pattern.dense(entries))), [], []
    for _ in range(250):
        rows = rng.standard_normal((n, 5)) @ root.T
        if space:
            fit = fit_space(rows, two_colors(pattern), method)
        else:
            fit = gg.fit(rows, pattern, method=method, standardize=standardize)
        parameters, edges = fit.parameter_table(), fit.edge_table()
        hits.append(
            [
                np.mean((parameters["lower"] < theta) & (theta < parameters["upper"])),
                np.mean((edges["lower"] < 0.47) & (edges["upper"] > 0.47)),
            ]
        )
        standardized.append((parameters["estimate"] - theta) / parameters["standard_error"])
    assert np.mean(hits, axis=0) == pytest.approx(0.95, abs=0.025)
    assert np.std(standardized, axis=0) == pytest.approx(1, abs=0.14)


@pytest.mark.parametrize("options", [{}, {"method": "sme", "standardize": True}])
def test_errors_follow_the_units(options):
    rows = gg.gallery.sample(gg.gallery.lattice(9, rng=0), 200, rng=1)
    graph, units = gg.Graph.from_adjacency(gg.gallery.lattice(9)), np.logspace(-3, 3, 9)
    plain, scaled = (gg.fit(x, graph, **options).standard_errors for x in (rows, rows * units))
    assert scaled.partial_correlations == pytest.approx(plain.partial_correlations, rel=1e-5)
    assert scaled.entries * graph.pattern.outer(units) == pytest.approx(plain.entries, rel=1e-5)


def test_large_models_split_into_pieces():
    """A ladder of 5,000 squares: its middle has the errors of the middle of a short one."""

    def middle_error(rungs):
        v = np.arange(2 * rungs)
        pattern = Pattern.from_pairs(len(v), np.r_[np.c_[v[:-2], v[2:]], v.reshape(-1, 2)])
        errors = SamplingError(Space(pattern), np.where(pattern.multiplicity == 1, 1, 0.2), 100).standard_errors
        return errors.entries[pattern.locate(rungs, rungs + 1)]

    assert middle_error(5000) == pytest.approx(middle_error(30))


def test_a_large_colored_model_needs_no_dense_covariance():
    pattern = cycle(20_000)
    spectrum = 1 + 0.6 * (waves := np.cos(2 * np.pi * np.arange(pattern.p) / pattern.p))
    slopes = np.array([1 / spectrum, 2 * waves / spectrum])
    error = SamplingError(two_colors(pattern), np.repeat([1, 0.3], pattern.p), 1)
    assert error.covariance() == pytest.approx(2 * np.linalg.inv(slopes @ slopes.T), rel=1e-5)


def test_past_the_limit_errors_are_refused_and_tables_leave_them_out():
    K = gg.gallery.lattice(3600, rng=0)
    spokes = [(0, k) for k in range(2, 3600, 8)]  # which leave no part of the graph far from the rest
    fit = gg.fit(gg.gallery.sample(K, 60, rng=0), gg.Graph([*Pattern.from_matrix(K).edges.tolist(), *spokes]))
    assert list(fit.edge_table()) == ["source", "target", "partial_correlation", "precision"]
    assert "Log-likelihood" in fit.summary()
    with pytest.raises(gg.InputError, match="11,130 parameters, and the limit is 10,000"):
        fit.edge_table(errors=True)


def test_a_summary_does_not_start_a_large_factorization():
    rows = np.random.default_rng(0).normal(size=(40, 20_000))
    fit = gg.fit(rows, gg.gallery.random(20_000, rng=0), method="sme", standardize=True)
    assert "Log-likelihood" not in fit.summary()
    assert "_factor" not in vars(fit)


def test_a_learned_graph_shows_no_p_values():
    given = gg.fit(MARKS, BUTTERFLY)
    learned = gg.Fit(replace(given._fitted, search="a search"))
    assert "p_value" in given.edge_table() and "p = 0.925" in given.summary()
    for table in learned.edge_table(), learned.drop_tests(), learned.add_tests():
        assert not {"p_value", "lower", "upper", "standard_error"} & set(table)
    assert "p_value" not in learned.summary() and "p =" not in learned.summary()
    for call in (
        learned.parameter_table,
        learned.parameter_covariance,
        learned.test,
        lambda: learned.edge_table(errors=True),
        lambda: given.test(learned),
    ):
        with pytest.raises(gg.InputError, match="chosen from the same data"):
            call()


def test_other_invalid_requests():
    fit = gg.fit(MARKS, BUTTERFLY)
    W = gg.Covariance([[6, -1, -2], [-1, 2, 1], [-2, 1, 1]], 100, ddof=0)
    indefinite = gg.fit(W, [(0, 2), (1, 2)], method="sme")
    for flawed, message in (
        (indefinite, "not positive definite"),
        (gg.Fit(replace(fit._fitted, estimator=estimator_named("glasso"))), "penalized"),
        (gg.Fit(replace(fit._fitted, estimate=replace(fit._fitted.estimate, converged=False))), "did not converge"),
    ):
        assert "p_value" not in flawed.edge_table() and "p_value" not in flawed.summary()
        with pytest.raises(gg.GaussGraphError, match=message):
            flawed.parameter_table()
    with pytest.raises(gg.InputError, match="not 95"):
        fit.edge_table(level=95)


def test_labels_criteria_and_pickling():
    fit = gg.fit(MARKS, BUTTERFLY)
    table = fit.parameter_table()
    assert table["parameter"][[0, 5]].tolist() == ["mechanics", "mechanics:vectors"]
    assert np.isnan(table["p_value"][:5]).all()
    assert fit.ebic(gamma=0) == fit.bic
    assert fit.ebic() == pytest.approx(fit.bic + 6 * 2 * np.log(5))
    assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()
    classes = fit_space(MARKS, two_colors(cycle(5)))
    assert classes.parameter_table()["parameter"][0] == "mechanics + vectors + algebra + 2 more"
    assert classes.ebic() == pytest.approx(classes.bic + 2 * np.log(5))
    assert "Parameters:" in classes.summary()


@pytest.mark.parametrize(("gap", "known"), [(1e-3, True), (1e-4, False)])
def test_a_partial_correlation_near_one_has_a_true_error_or_none(gap, known):
    rows = np.random.default_rng(0).standard_normal((100, 4))
    rows[:, 1] = rows[:, 0] + gap * rows[:, 1]
    fit = gg.fit(rows, [(0, 1), (2, 3)])
    expected = (1 - fit.partial_correlations**2) / 10 * [1 if known else np.nan, 1]
    np.testing.assert_allclose(fit.standard_errors.partial_correlations, expected, rtol=1e-2)

"""Errors and tests on rows that are not independent and Gaussian. benchmarks/honest_errors.py has the full table."""

import copy
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

import gaussgraph as gg
from gaussgraph.inference.row_spectrum import Spectrum
from gaussgraph.treatments import allowance
from tests.results.models import BUTTERFLY, MARKS

K = gg.gallery.lattice(9, rng=0).toarray()
GRAPH, ROOT = gg.Graph.from_adjacency(K), np.linalg.cholesky(np.linalg.inv(K))
COLORS = [list(range(9))], [GRAPH.edges[::2], GRAPH.edges[1::2]]


def rows(kind, rng, n=500):
    """Rows whose precision matrix is K, and the options that they need."""
    x, other = rng.standard_normal((2, n, 9)) @ ROOT.T
    codes = np.arange(n) * 25 // n
    return {
        "clean": (x, {}),
        "t5": (x * np.sqrt(3 / rng.chisquare(5, (n, 1))), {}),
        "t12": (x * np.sqrt(10 / rng.chisquare(12, (n, 1))), {}),
        "serial": (lfilter([0.75**0.5], [1, -0.5], x, axis=0), {}),
        "clusters": (0.7**0.5 * x + 0.3**0.5 * other[codes], {"cluster": codes}),
        "repeats": (np.tile(x[: n // 2], (2, 1)), {}),
        "survey": (x, {"weights": np.resize([1, 1, 1, 9], n)}),
    }[kind]


def example(kind, model=GRAPH, n=500, **more):
    x, options = rows(kind, np.random.default_rng(0), n)
    return gg.fit(x, model, **options | more)


@pytest.mark.parametrize("kind", ["t5", "serial", "clusters"])
def test_intervals_cover_and_tests_keep_their_level(kind):
    rng, truth, covered, tails = np.random.default_rng(1), GRAPH.pattern.entries(K), [], []
    partial = -(truth / GRAPH.pattern.outer(np.sqrt(K.diagonal())))[9:]
    for _ in range(100):
        x, options = rows(kind, rng)
        fit = gg.fit(x, GRAPH, **options)
        errors = fit.standard_errors
        z = np.abs(fit.entries - truth) / errors.entries
        deviates = z[:9], z[9:], np.abs(fit.partial_correlations - partial) / errors.partial_correlations
        covered.append([np.mean(part < 1.96) for part in deviates])
        tails.append([fit.test().p_value, *fit.add_tests()["p_value"]])
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.027)
    assert np.mean(np.array(tails)[:, 1:] < 0.05) == pytest.approx(0.05, abs=0.02)
    assert np.mean(np.array(tails)[:, 0] < 0.05) <= 0.1 and np.mean(np.array(tails)[:, 0]) < 0.62


@pytest.mark.parametrize(
    ("kind", "inflation", "note"),
    [
        ("t12", 10 / 8, "wild values and heavy tails"),
        ("serial", 1.25 / 0.75, "serial dependence"),
        ("repeats", 2, "repeated rows"),
        ("survey", 21 / 9, "survey weights"),
    ],
)
def test_many_rows_give_the_known_inflation(kind, inflation, note):
    fit = example(kind, n=20_000)
    textbook = example("clean", n=20_000).standard_errors.partial_correlations
    assert (fit.standard_errors.partial_correlations / textbook) ** 2 == pytest.approx(inflation, rel=0.12)
    assert fit.n / fit.effective_n == pytest.approx(inflation, rel=0.05)
    assert fit.notes[-1] == fit.test().notes[0] == f"Errors and tests allow for {note}."
    assert fit.notes[-1] in fit.summary() and "once rescaled" in fit.summary()


def test_rows_that_call_for_nothing_keep_the_gaussian_answers():
    for make in (lambda **given: gg.fit(MARKS, BUTTERFLY, **given), lambda **given: example("clean", **given)):
        assert make().summary() == make(robust=False).summary() and not make().notes
        assert make().effective_n == make().n


@pytest.mark.parametrize("kind", ["t5", "serial", "clusters"])
def test_robust_false_gives_the_errors_of_the_covariance_alone(kind):
    x, options = rows(kind, np.random.default_rng(0))
    plain, matrix = gg.fit(x, GRAPH, robust=False, **options), gg.fit(gg.Covariance(np.cov(x.T), 500), GRAPH)
    assert plain.standard_errors.entries == pytest.approx(matrix.standard_errors.entries) and not plain.notes
    assert np.array_equal(plain.entries, (default := gg.fit(x, GRAPH, **options)).entries)
    with pytest.raises(gg.InputError, match="same robust="):
        plain.test(gg.fit(x, "complete", **options))
    assert default.test(gg.fit(x, "complete", **options)).p_value == pytest.approx(default.test().p_value, abs=0.08)


def test_survey_weights_count_without_robust():
    assert example("survey", robust=False).standard_errors.partial_correlations == pytest.approx(
        example("clean").standard_errors.partial_correlations * (21 / 9) ** 0.5, rel=0.1
    )


def test_the_complete_graph_agrees_with_the_t_test():
    x = np.random.default_rng(0).standard_normal((150, 50))
    fit = gg.fit(x, "complete")
    table = fit.edge_table()
    r = table["partial_correlation"]
    assert table["p_value"] == pytest.approx(2 * stats.t.sf(np.abs(r) * np.sqrt(100 / (1 - r * r)), 100), abs=0.005)
    assert np.mean(fit.drop_tests()["p_value"] < 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean(np.abs(fit.entries[:50] - 1) < 1.96 * fit.standard_errors.entries[:50]) > 0.9


def test_a_hub_costs_no_degrees_of_freedom():
    fit = gg.fit(np.random.default_rng(0).standard_normal((30, 60)), [(0, k) for k in range(1, 60)], robust=False)
    assert np.array_equal(fit.standard_errors.entries, fit._fitted.gaussian_error.standard_errors.entries)


def test_one_row_that_is_wild_in_two_columns_proves_no_edge():
    x = np.random.default_rng(0).standard_normal((500, 9))
    x[7, :2] = 30
    table = gg.fit(x, GRAPH).edge_table()
    assert table["partial_correlation"][0] > 0.6 and table["p_value"][0] > 0.01
    assert gg.independence_test(x, 0, 1).p_value > 0.01 > gg.independence_test(x, 0, 1, robust=False).p_value


def test_a_skewed_column_widens_its_own_diagonal_entry():
    rng = np.random.default_rng(0)
    x = np.column_stack((rng.exponential(size=5000), rng.standard_normal((5000, 8))))
    ratios = gg.fit(x, GRAPH).standard_errors.entries / gg.fit(x, GRAPH, robust=False).standard_errors.entries
    assert ratios[0] == pytest.approx(2, rel=0.2) and ratios[1:] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("kind", ["t5", "serial", "clusters"])
def test_order_and_units_of_columns_do_not_matter(kind):
    x, options = rows(kind, np.random.default_rng(0))
    fit = gg.fit(x, GRAPH, **options)
    other = gg.fit({k: (-10.0) ** (k - 4) * x[:, k] + 3 for k in (4, 0, 8, 2, 6, 1, 3, 7, 5)}, GRAPH, **options)
    assert other.edge_table()["standard_error"] == pytest.approx(fit.edge_table()["standard_error"], rel=0.01)
    assert other.test().statistic == pytest.approx(fit.test().statistic, rel=0.01)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GRAPH, {}),
        (GRAPH, {"method": "sme"}),
        (GRAPH, {"method": "one-step"}),
        (GRAPH, {"transform": "normal-scores"}),
        (GRAPH, {"adjust": np.arange(500.0)}),
        (GRAPH, {"mean": 0}),
        (gg.ColoredGraph(*COLORS), {}),
        (gg.ColoredGraph(*COLORS, kind="rcor"), {}),
        (gg.LinearModel([np.eye(9), K - np.diag(K.diagonal())]), {}),
    ],
)
@pytest.mark.parametrize("gaps", [False, True])
def test_every_kind_of_fit_is_widened_and_saved(model, options, gaps, tmp_path):
    x = rows("serial", np.random.default_rng(0))[0]
    x[::7, 3] = np.nan if gaps else x[::7, 3]
    fit, plain = gg.fit(x, model, **options), gg.fit(x, model, robust=False, **options)
    assert np.median(fit.standard_errors.parameters / plain.standard_errors.parameters) == pytest.approx(1.35, abs=0.17)
    assert np.sqrt(fit.parameter_covariance().diagonal()) == pytest.approx(fit.standard_errors.parameters)
    fit.save(tmp_path / "fit")
    for twin in gg.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit):
        assert (twin.summary(), twin.notes, twin.effective_n) == (fit.summary(), fit.notes, fit.effective_n)
        assert twin.parameter_covariance() == pytest.approx(fit.parameter_covariance())


def test_colored_tests_and_edits_are_rescaled(tmp_path):
    fit, plain = (example("repeats", gg.ColoredGraph(*COLORS), robust=robust) for robust in (None, False))
    for name in ("join_tests", "split_tests"):
        ours, theirs = (getattr(one, name)()["statistic"].sum() for one in (fit, plain))
        assert theirs / ours == pytest.approx(2, rel=0.2)
    fit.save(tmp_path / "fit")
    edit, again = (one.split(GRAPH.edges[0]) for one in (fit, gg.load(tmp_path / "fit")))
    assert plain.split(GRAPH.edges[0]).test.statistic / edit.test.statistic == pytest.approx(2, rel=0.25)
    assert again.test.p_value == pytest.approx(edit.test.p_value) and edit.fit.notes == fit.notes


@pytest.mark.parametrize("p", [9, 300])
def test_later_changes_to_the_array_do_not_count(p):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((200, p)) / np.sqrt(rng.chisquare(5, (200, 1)))
    model = gg.Graph(GRAPH.edges, range(p))
    expected, fit = gg.fit(x, model).standard_errors.entries, gg.fit(x, model)
    x[:] = rng.standard_normal(x.shape)
    assert np.array_equal(fit.standard_errors.entries, expected)


def test_the_rows_are_examined_late_and_never_pickled(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(allowance, "concerns", None)
        fit = example("t5", n=5000)
        assert fit.log_likelihood < 0 and repr(fit)
    assert len(pickle.dumps(fit)) < 20_000


@pytest.mark.parametrize("kind", ["serial", "clusters"])
def test_stretches_of_a_long_file_stand_for_all_of_it(kind, tmp_path):
    x, options = rows(kind, np.random.default_rng(0), 20_000)
    np.save(tmp_path / "rows.npy", x)
    on_disk = gg.fit(tmp_path / "rows.npy", GRAPH, memory="4 MB", **options)
    assert on_disk.effective_n == pytest.approx(gg.fit(x, GRAPH, **options).effective_n, rel=0.15)


def test_independence_test_takes_the_options_of_fit():
    x, options = rows("clusters", np.random.default_rng(0))
    for first, second in (0, 1), ([0, 1], [3, 4]):
        plain, test = (gg.independence_test(x, first, second, **more) for more in ({"robust": False}, options))
        assert 1.3 < plain.statistic / test.statistic < 5 and "25 clusters" in test.notes[0]
        assert repr(test).endswith(test.notes[0])
    trend = np.linspace(-5, 5, 500)
    x = np.random.default_rng(0).standard_normal((500, 2)) + trend[:, None]
    assert gg.independence_test(x, 0, 1, adjust=trend).df == (1, 497)
    assert "survey weights" in gg.independence_test(x, 0, 1, weights=trend + 6).notes[-1]


@pytest.mark.parametrize("shape", [(9, 1), (500, 1), (4, 3), (12, 2), (10, 40)])
@pytest.mark.parametrize("clusters", [2, 5])
def test_tiny_tables_have_finite_errors(shape, clusters):
    x = np.random.default_rng(0).standard_t(2, shape)
    model = gg.Graph([(0, 1)] * (shape[1] > 1), range(shape[1]))
    fit = gg.fit(x, model, cluster=np.arange(len(x)) % clusters)
    assert (fit.standard_errors.entries > 0).all() and np.isfinite(fit.parameter_covariance()).all() and fit.summary()


def test_polychoric_errors_allow_for_dependence():
    x = np.digitize(rows("serial", np.random.default_rng(0))[0], [-1, 0, 1])
    fit, plain = (gg.fit(x, GRAPH, transform="polychoric", robust=robust) for robust in (None, False))
    assert plain.effective_n / fit.effective_n == pytest.approx(1.5, abs=0.2)


def test_the_spectrum_predicts_what_a_regressor_explains():
    rng, scales = np.random.default_rng(0), np.resize([10.5] + [0.5] * 19, 200)
    lower = np.array([np.linalg.qr(rng.standard_normal((200, 41)) * scales[:, None] ** 0.5, "r") for _ in range(1500)])
    explained = [np.mean(lower[:, k, k + 1 :] ** 2 / (lower[:, k:, k + 1 :] ** 2).sum(axis=1)) for k in (5, 15, 30)]
    regressors = np.array([5, 15, 30])
    slopes = Spectrum.of(scales).slopes(np.mean(scales**2), 0.0, (regressors + 1) / 200)
    assert explained == pytest.approx(np.mean(scales**2) * slopes / (200 - regressors), rel=0.08)

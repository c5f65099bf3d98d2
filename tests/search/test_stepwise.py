from itertools import combinations

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.graphs.chordal import perfect_order
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.search.stepwise import unrestricted as stepwise_unrestricted
from gaussgraph.search.stepwise.moves import InformationFactor, Quadratic, likelihood_bounds
from gaussgraph.search.stepwise.problem import Objective
from gaussgraph.search.stepwise.search import stepwise
from gaussgraph.treatments.prepare import prepare
from tests import reference
from tests.graphs.samples import random_patterns

GRIM = reference.cases("stepwise", lambda case: "direction" in case["search"])


def run(data, start=(), forced=(), forbidden=(), **options):
    moments = prepare(data).complete.moments
    start, forced, forbidden = (Pattern.from_pairs(moments.p, pairs) for pairs in (start, forced, forbidden))
    return stepwise(moments, start=start, forced=forced, forbidden=forbidden, **options)


def dependent_rows(p, n, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)) @ (np.eye(p) + rng.normal(size=(p, p)) * (rng.random((p, p)) < 2 / p))


def toggled(pattern, *pairs):
    return Pattern.from_pairs(pattern.p, list(set(map(tuple, pattern.edges.tolist())) ^ set(map(tuple, pairs))))


def assert_matches_grim(case, fit):
    n, p = fit.n, len(fit.names)
    assert getattr(fit, case["search"]["criterion"]) == pytest.approx(fit.search.value)
    assert fit.search.value - n * p * np.log(2 * np.pi) < case["expected"]["criterion"] + 1e-5
    assert fit.graph.is_chordal() or case["search"]["graphs"] == "unrestricted"


@pytest.mark.parametrize("case", GRIM)
def test_grims_criterion_is_equaled_or_beaten(case):
    search, data = case["search"], reference.covariance(case)
    options = {
        "method": "stepwise",
        "criterion": search["criterion"],
        "decomposable": search["graphs"] != "unrestricted",
    }
    assert_matches_grim(case, gg.learn(data, start=search["start"], direction=search["direction"], **options))
    assert_matches_grim(case, gg.learn(data, start=search["start"], **options))
    assert_matches_grim(case, gg.learn(data, **options))


@pytest.mark.parametrize("decomposable", [False, True])
@pytest.mark.parametrize("direction", ["both", "forward", "backward"])
@pytest.mark.parametrize("p", [7, 14])
def test_no_single_move_improves_the_result(p, direction, decomposable):
    data = gg.Covariance(np.cov(dependent_rows(p, 150, p).T), 150)
    start = Pattern.complete(p).edges if direction == "backward" else ()
    found = run(data, start, direction=direction, decomposable=decomposable)
    assert gg.fit(data, found.pattern).bic == pytest.approx(found.details.value)
    assert perfect_order(found.pattern) is not None or not decomposable
    for pair in combinations(range(p), 2):
        other, present = toggled(found.pattern, pair), found.pattern.locate(*pair) >= 0
        if direction != ("forward" if present else "backward") and (
            not decomposable or perfect_order(other) is not None
        ):
            assert gg.fit(data, other).bic > found.details.value - 1e-5


def test_detours_reach_the_same_minimum_from_far_apart():
    rows = dependent_rows(16, 2000, 5) + np.random.default_rng(0).normal(size=(2000, 16))
    values = [run(rows, start).details.value for start in ((), Pattern.complete(16).edges)]
    assert values[0] == pytest.approx(values[1], abs=1e-4)
    assert values[0] < run(rows, direction="forward").details.value - 1


def test_bounds_hold_and_the_quadratic_model_gives_the_score_and_wald_tests():
    for seed, pattern in enumerate(random_patterns(8, 7, seed=4)):
        p = pattern.p
        data = gg.Covariance(np.corrcoef(dependent_rows(p, 80, seed).T).reshape(p, p), 80, ddof=0)
        fit, pairs = gg.fit(data, pattern), Pattern.complete(p).edges
        problem, covariance = Objective(data.moments, 2.0, None, None), fit.covariance()
        bounds = likelihood_bounds(problem, pattern, covariance)
        for i, j in pairs:
            rise = 2 * (gg.fit(data, toggled(pattern, (i, j))).log_likelihood - fit.log_likelihood)
            assert rise <= (-1 if pattern.locate(i, j) >= 0 else 1) * bounds[i, j] + 1e-4
        pairs = pairs[np.argsort(pattern.locate(*pairs.T))]
        model = Quadratic.at(
            problem, InformationFactor.at(pattern, fit.entries, covariance), fit.entries, covariance, pairs
        )
        statistics = np.sort(80 / 2 * model.vector**2 / np.abs(model.matrix.diagonal()))
        tests = np.concatenate((fit.add_tests()["statistic"], fit.drop_tests()["statistic"]))
        assert statistics == pytest.approx(np.sort(tests), rel=1e-4)


@pytest.mark.parametrize(("family", "decomposable"), [(gg.gallery.lattice, False), (gg.gallery.band, True)])
def test_a_planted_graph_is_recovered_from_no_edges(family, decomposable):
    K = family(100, rng=0)
    found = run(gg.gallery.sample(K, 10_000, rng=1), criterion="ebic", gamma=1, decomposable=decomposable)
    assert len(np.setxor1d(found.pattern.keys, Pattern.from_matrix(K).keys)) <= (15 if decomposable else 0)
    assert found.details.added == len(found.pattern.edges) and "EBIC (gamma = 1)" in str(found.details)


@pytest.mark.parametrize("decomposable", [False, True])
def test_units_do_not_matter_and_the_estimate_is_the_mle(decomposable):
    rows = dependent_rows(15, 300, 0)
    scaled = rows * np.logspace(-3, 3, 15)
    plain, found = run(rows, decomposable=decomposable), run(scaled, decomposable=decomposable)
    assert np.array_equal(plain.pattern.edges, found.pattern.edges)
    assert (
        reference.distance(found.pattern.matrix(found.estimate.theta), gg.fit(scaled, found.pattern).precision) < 1e-5
    )


@pytest.mark.parametrize("decomposable", [False, True])
def test_forced_and_forbidden_edges(decomposable):
    rows, square = gg.gallery.sample(gg.gallery.band(15, rng=0), 500, rng=0), [(0, 5), (5, 9), (9, 14), (0, 14)]
    found = run(rows, [(0, 1)], square, [(0, 1), (6, 7)], decomposable=decomposable)
    assert (found.pattern.locate(*np.transpose(square)) >= 0).all()
    assert (found.pattern.locate([0, 6], [1, 7]) < 0).all()
    if decomposable:
        assert perfect_order(found.pattern) is not None and "not decomposable" in found.notes[0]
        with pytest.raises(gg.InputError, match="forced edges are not chordal"):
            run(rows, (), square, [(0, 9), (5, 14)], decomposable=True)


@pytest.mark.parametrize("decomposable", [False, True])
def test_awkward_data(decomposable, interpreted):
    rows = dependent_rows(6, 200, 1)
    assert len(run(rows[:, :1], decomposable=decomposable).pattern.edges) == 0
    twin = np.column_stack((rows, rows[:, 0] + 1e-4 * np.random.default_rng(0).normal(size=200)))
    assert run(twin, decomposable=decomposable).pattern.locate(0, 6) >= 0
    wide = run(dependent_rows(16, 10, 2), decomposable=decomposable)
    assert wide.estimate.converged and "more variables than rows" in wide.notes[-1]
    with pytest.raises(gg.NotEstimableError):
        run(rows[:4], Pattern.complete(6).edges, decomposable=decomposable)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "cv"}, "criterion must be"),
        ({"direction": "up"}, "direction must be"),
        ({"gamma": -1}, "gamma"),
        ({"decomposable": "yes"}, "decomposable must be"),
        ({"forced": [(0, 1)], "forbidden": [(0, 1)]}, "both forced and forbidden"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gg.InputError, match=message):
        run(dependent_rows(4, 30, 0), **options)


def test_limits(monkeypatch):
    with pytest.raises(gg.InputError, match="handles 2,000 variables"):
        run(np.random.default_rng(0).normal(size=(5, 2001)))
    with pytest.raises(gg.InputError, match="2: constant"):
        run(dependent_rows(4, 30, 0) * [1, 1, 0, 1])
    with pytest.raises(gg.InputError, match="needs about 12,9"):
        run(np.random.default_rng(0).normal(size=(5, 400)), criterion="aic")
    runaway = run(gg.gallery.sample(gg.gallery.lattice(36, rng=0), 15, rng=1))
    assert "cut short" in runaway.notes[0] and not runaway.details.proved
    monkeypatch.setattr(stepwise_unrestricted, "MOST_PARAMETERS", 8)
    with pytest.raises(gg.InputError, match="needs about 10"):
        run(dependent_rows(4, 30, 0), Pattern.complete(4).edges)


def test_single_precision_gives_the_same_model(monkeypatch):
    rows = gg.gallery.sample(gg.gallery.stiff(196, rng=0), 400, rng=0)
    data = gg.Covariance(np.corrcoef(rows.T), 400, ddof=0)
    fit = gg.fit(data, Pattern.from_matrix(gg.gallery.stiff(196, rng=0)))
    pattern, problem = fit.graph.pattern, Objective(data.moments, 2.0, None, None)
    pairs = np.vstack((np.arange(190)[:, None] + [0, 2], pattern.edges))

    def ratios(dtype):
        curvature = InformationFactor.at(pattern, fit.entries, fit.covariance())
        assert curvature.lower.dtype == dtype
        return Quadratic.at(problem, curvature, fit.entries, fit.covariance(), pairs).likelihood_ratios()

    single = ratios(np.float32)
    monkeypatch.setattr("gaussgraph.search.stepwise.moves._FEWEST_FOR_SINGLE", np.inf)
    assert single == pytest.approx(ratios(np.float64), rel=1e-3, abs=1e-3)


def test_a_large_search_reports_exact_criteria_and_no_close_call_helps_much():
    rows = gg.gallery.sample(gg.gallery.lattice(169, rng=0), 300, rng=0)
    fit = gg.learn(rows, method="stepwise")
    trace, given = fit.trace_table(), gg.fit(rows, fit.graph, robust=False)
    assert trace["criterion"][-1] == pytest.approx(given.bic, abs=1e-5) and (np.diff(trace["criterion"]) <= 0).all()
    assert trace["edges"][-1] == len(fit.edges)
    for tests, order in ((given.add_tests(), -1), (given.drop_tests(), 1)):
        for k in np.argsort(order * tests["statistic"])[:8]:
            other = toggled(fit.graph.pattern, (tests["source"][k], tests["target"][k]))
            assert gg.fit(rows, other, robust=False).bic > given.bic - 0.05

import numpy as np
import pandas as pd
import pytest

import gaussgraph as gg
from gaussgraph.inference import score_tests
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from tests.graphs.samples import random_patterns
from tests.results.models import BUTTERFLY, MARKS, basis_matrices, colored, cycle, fit_space, traces, two_colors

FRAME = pd.read_csv(MARKS)
CHAIN = "mechanics:vectors + vectors:algebra + algebra:analysis + analysis:statistics"


def slow_score(fit, i, j):
    extra = np.zeros((1, *fit.precision.shape))
    extra[0, i, j] = extra[0, j, i] = 1
    E, S = np.concatenate((basis_matrices(fit._fitted.space), extra)), fit.covariance()
    return fit.n / 2 * np.sum(extra * (S - fit._fitted.moments.dense())) ** 2 * np.linalg.inv(traces(E, S, S))[-1, -1]


@pytest.mark.parametrize("whole", [0, 2000])
def test_score_statistics_equal_the_dense_formula(whole, monkeypatch):
    monkeypatch.setattr(score_tests, "_WHOLE_COVARIANCE", whole)
    rng = np.random.default_rng(0)
    for space in [*map(Space, random_patterns(15, 9)), two_colors(cycle(6))]:
        p = space.pattern.p
        fit = fit_space(rng.normal(size=(60, p)) @ (np.eye(p) + rng.normal(size=(p, p)) / 3), space)
        table = fit.add_tests()
        assert table.row_count == p * (p + 1) // 2 - space.pattern.size
        expected = [slow_score(fit, i, j) for i, j in zip(table["source"], table["target"], strict=True)]
        assert table["statistic"] == pytest.approx(expected, rel=1e-6)


def test_wald_score_and_likelihood_ratio_agree_at_large_n():
    rows = gg.gallery.sample(cycle(5).matrix(np.array([1] * 5 + [0.4, 0.4, 0.01, 0.4, 0.4])), 100_000, rng=0)
    large, small = gg.fit(rows, cycle(5)), gg.fit(rows, [(0, 1), (0, 4), (2, 3), (3, 4)])
    wald, score = next(large.drop_tests().rows()), next(small.add_tests([(2, 1)]).rows())
    assert (wald["source"], wald["target"]) == (score["source"], score["target"]) == (1, 2)
    assert [wald["statistic"], score["statistic"]] == pytest.approx([small.test(large).statistic] * 2, rel=0.01)
    assert wald["p_value"] == pytest.approx(small.test(large).p_value, rel=0.1)


def test_tests_hold_their_level():
    rng, K = np.random.default_rng(2), cycle(5).matrix(np.repeat([1, -0.4], 5))
    wider, p_values = Pattern.from_pairs(5, [*cycle(5).edges, (0, 2)]), []
    for _ in range(500):
        rows = gg.gallery.sample(K, 1000, rng=rng)
        fit, larger = gg.fit(rows, K), gg.fit(rows, wider)
        tests = fit.test(), fit.test(larger), fit_space(rows, two_colors(cycle(5))).test(fit)
        singles = fit.add_tests([(1, 3)])["p_value"][0], larger.drop_tests()["p_value"][0]
        p_values.append([*(test.p_value for test in tests), *singles])
    assert np.mean(np.array(p_values) < 0.05, axis=0) == pytest.approx(0.05, abs=0.025)
    assert np.mean(p_values, axis=0) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("family", [gg.gallery.band, gg.gallery.lattice])
def test_bartletts_correction_holds_the_level_with_few_rows(family):
    rng, K = np.random.default_rng(3), family(16, rng=0)
    fits = [gg.fit(gg.gallery.sample(K, 40, rng=rng), K) for _ in range(200)]
    assert np.mean([fit.test().p_value < 0.05 for fit in fits]) > 0.3
    assert np.mean([fit.test(bartlett=True).p_value < 0.05 for fit in fits]) == pytest.approx(0.05, abs=0.04)
    assert "bartlett=True" in repr(fits[0].test()) and "Bartlett" in fits[0].summary()


def test_bartletts_correction_is_mild_for_one_edge_of_a_large_graph():
    K = gg.gallery.random(100, rng=0)
    rows, edges = gg.gallery.sample(K, 60, rng=1), Pattern.from_matrix(K).edges
    large = gg.fit(rows, edges)
    for k in range(0, 200, 25):
        small = gg.fit(rows, np.delete(edges, k, axis=0))
        assert 1 < small.test(large).statistic / small.test(large, bartlett=True).statistic < 1.15


def test_nested_fits_are_matched_by_name_in_either_order():
    small, large = gg.fit(FRAME.iloc[:, [2, 0, 4, 1, 3]], CHAIN), gg.fit(FRAME, BUTTERFLY)
    test = small.test(large)
    assert test == large.test(small)
    assert (test.statistic, test.df) == (pytest.approx(small.deviance - large.deviance), 2)
    assert large.test(large).p_value == 1


def test_colorings_are_nested_when_one_refines_the_other():
    coarse, fine, crossed = (
        fit_space(MARKS, colored(cycle(5), [0] * 5 + edges))
        for edges in ([1, 1, 2, 2, 2], [1, 1, 2, 2, 3], [1, 2, 2, 3, 3])
    )
    assert coarse.test(fine).df == 1
    assert coarse.drop_tests().row_count == 2
    with pytest.raises(gg.InputError, match="not nested"):
        coarse.test(crossed)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: gg.fit(FRAME, [("mechanics", "analysis")]), "not nested.*'mechanics', 'analysis'"),
        (lambda: gg.fit(FRAME[:80], CHAIN), "80 rows"),
        (lambda: gg.fit(FRAME.assign(algebra=FRAME.algebra * 1.01), CHAIN), "differ on 'algebra'"),
        (lambda: gg.fit(FRAME, CHAIN, mean=50), "same mean="),
        (lambda: gg.fit(FRAME, "mechanics:vectors + algebra:analysis"), "only one has 'statistics'"),
        (lambda: gg.fit(FRAME, CHAIN, method="sme"), "maximum of the likelihood"),
        (lambda: CHAIN, "Fit that model first"),
    ],
)
def test_invalid_comparisons(other, message):
    with pytest.raises(gg.InputError, match=message):
        gg.fit(FRAME, BUTTERFLY).test(other())


def test_no_deviance_test_without_a_saturated_fit():
    for rows in FRAME[:5], FRAME.assign(statistics=FRAME.mechanics + FRAME.algebra):
        fit = gg.fit(rows, CHAIN)
        assert np.isnan(fit.deviance) and "Deviance" not in fit.summary()
        with pytest.raises(gg.NotEstimableError, match="singular"):
            fit.test()


def test_pairs_to_add():
    with pytest.raises(gg.InputError, match="already joins 'mechanics', 'vectors'"):
        gg.fit(FRAME, CHAIN).add_tests("vectors:mechanics")
    K = gg.gallery.band(4000, rng=0)
    fit = gg.fit(gg.gallery.sample(K, 50, rng=1), K)
    assert np.isfinite(fit.add_tests([(0, 4), (7, 3000)])["p_value"]).all()
    with pytest.raises(gg.InputError, match="pairs="):
        fit.add_tests()


@pytest.mark.parametrize("edges", [[(k, k + 1) for k in range(5)], [(k, (k + 1) % 6) for k in range(6)]])
def test_score_tests_on_nearly_collinear_columns(edges, monkeypatch):
    """As the common factor grows the statistics have a limit, which the slow formula can still reach at 30."""
    rng = np.random.default_rng(0)
    own, common = rng.standard_normal((100, 6)), rng.standard_normal((100, 1))
    mild, strong = gg.fit(own + 30 * common, edges), gg.fit(own + 3000 * common, edges)
    table = strong.add_tests()
    expected = [slow_score(mild, i, j) for i, j in zip(table["source"], table["target"], strict=True)]
    np.testing.assert_allclose(table["statistic"], expected, rtol=0.03, atol=0.03)
    monkeypatch.setattr(score_tests, "root_is_affordable", lambda *_: False)
    assert np.isnan(strong.add_tests()["p_value"]).all()

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gaussgraph as gg
from gaussgraph.api.independence import independence_test

FRAME = pd.read_csv(gg.gallery.example("marks"))


def squares(target, regressors):
    return np.linalg.lstsq(FRAME[regressors].assign(one=1), FRAME[target])[1][0]


def test_marginal_test_is_pearsons():
    test = independence_test(FRAME.assign(vectors=-FRAME.vectors), "mechanics", "vectors", given=[])
    expected = stats.pearsonr(FRAME.mechanics, -FRAME.vectors)
    assert (test.partial_correlation, test.p_value) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-9)


@pytest.mark.parametrize("second", [["statistics"], ["statistics", "analysis"], ["statistics", "analysis", "vectors"]])
def test_one_variable_against_a_set_is_the_regression_f_test(second):
    left = 88 - 2 - len(second)
    F = (squares("mechanics", ["algebra"]) / squares("mechanics", ["algebra", *second]) - 1) * left / len(second)
    for sides in ("mechanics", second), (second, "mechanics"):
        test = independence_test(FRAME, *sides, given="algebra")
        assert (test.statistic, *test.df) == pytest.approx((F, len(second), left))


def test_the_default_conditions_on_all_others():
    K = np.linalg.inv(FRAME.cov())
    test = independence_test(gg.Covariance(FRAME.cov(), 88), "mechanics", "vectors")
    assert test.partial_correlation == pytest.approx(-K[0, 1] / np.sqrt(K[0, 0] * K[1, 1]))
    assert test.df == (1, 83)


@pytest.mark.parametrize("mean", [None, 0])
def test_sets_hold_the_level_with_twelve_rows(mean):
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(1000, 12, 7))
    tables[..., :6] += tables[..., 6:]
    p_values = [independence_test(rows, [0, 1, 2], [3, 4, 5], mean=mean).p_value for rows in tables]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("data", "first", "second", "given", "message"),
    [
        (FRAME, "algebra", "algebra", None, "only one of"),
        (FRAME, "algebra", "vectors", "vectors", "only one of"),
        (FRAME, [], "vectors", None, "each side"),
        (FRAME, "algbra", "vectors", None, "Did you mean"),
        (FRAME[:4], "algebra", "vectors", None, "needs 6 rows, and there are 4"),
        (FRAME.assign(vectors=1.0), "algebra", "vectors", [], "'vectors' is constant"),
        (FRAME.assign(total=FRAME.sum(axis=1)), "algebra", "total", None, "'total' is constant, or a linear"),
    ],
)
def test_refusals(data, first, second, given, message):
    with pytest.raises(gg.GaussGraphError, match=message):
        independence_test(data, first, second, given=given)

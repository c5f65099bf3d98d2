"""Groups with one network, in cases that invite false alarms."""

import numpy as np
import pytest
from scipy import stats

import gaussgraph as gg
from tests.api.test_groups import chain, floor
from tests.treatments import spoiled

CHAIN = {(k, k + 1) for k in range(19)}


def with_factor(rng, least, n=400):
    return chain(n, rng, 20) + rng.standard_normal((n, 1)) * rng.uniform(least, 2, 20)


def permutation_p_values(data, count=39, **options):
    return gg.compare_groups(data, permutations=count, **options).permutation_table()["p_value"]


@pytest.mark.parametrize(("least", "pooled"), [(0.4, 1), (-2, 2)], ids=["hidden", "doubled"])
def test_each_group_has_its_one_factor_whatever_the_pooled_rows_show(least, pooled):
    rng = np.random.default_rng(0)
    both = gg.compare_groups([with_factor(rng, least) for _ in range(2)], permutations=19)
    assert not both.differences and both.permutation_table()["p_value"][1] > 0.05
    assert [fit.factors for fit in both.fits.values()] == [1, 1] and both.shared.factors == pooled
    assert all(len(set(fit.edges) ^ CHAIN) <= 2 for fit in both.fits.values())


def test_a_changed_edge_is_found_beside_other_loadings():
    rng = np.random.default_rng(1)
    first, second = (with_factor(rng, 0.4) for _ in range(2))
    assert gg.compare_groups([first, second * np.r_[-1, np.ones(19)]]).differences == [(0, 1)]


def test_survey_weights_in_one_group_leave_the_tests_of_strength_uniform():
    rng, found = np.random.default_rng(0), []
    for _ in range(10):
        x, weights = chain(750, rng, 20), np.r_[np.exp(rng.standard_normal(150)), np.ones(600)]
        found.append(permutation_p_values(x, 19, by=np.arange(750) < 150, weights=weights)[3])
    assert np.mean(found) > 0.35


def test_permutations_of_items_use_the_survey_weights():
    rng = np.random.default_rng(0)
    x = chain(1600, rng, 6)
    chances = np.where((x[:, 0] * x[:, 5] > 0) | (np.arange(1600) < 600), 1, 0.25)
    kept = rng.random(1600) < chances
    items, by = floor(x[kept] + 0.7), np.flatnonzero(kept) < 600
    assert permutation_p_values(items, by=by, weights=1 / chances[kept]).min() > 0.05
    assert permutation_p_values(items, by=by).min() < 0.05


def test_a_floor_leaves_the_mean_squared_difference_uniform():
    rng = np.random.default_rng(0)
    groups = ([floor(chain(600, rng, 20) + shift) for shift in (0.8, -1.3)] for _ in range(6))
    assert np.mean([permutation_p_values(items, 19)[1] for items in groups]) > 0.25


def test_a_tiny_group_has_the_degrees_of_freedom_that_its_regressions_leave():
    rng = np.random.default_rng(0)
    both = gg.compare_groups([chain(10, rng, 6), chain(500, rng, 6)])
    table, wide = both.edge_table(), both.edge_table(level=0.999)
    inner = (table["source"] > 0) & (table["target"] < 5)
    ratios = ((wide["upper"] - wide["lower"]) / (table["upper"] - table["lower"]))[inner]
    dof = 2 * (9 - 2 - 1)  # twice what two neighbors and the pair itself leave
    assert ratios.min() == pytest.approx(stats.t.ppf(0.9995, dof) / stats.t.ppf(0.975, dof), 0.01)


def test_a_copy_that_parts_in_three_rows_of_one_group_is_no_difference():
    rng = np.random.default_rng(1)
    x, noise, by = chain(250, rng, 6), rng.standard_normal(250), np.arange(250) < 125
    assert not gg.compare_groups(np.c_[x, x[:, 3] + 0.003 * noise + 3 * (np.arange(250) < 3)], by=by).differences
    assert (3, 6) in gg.compare_groups(np.c_[x, x[:, 3] + np.where(by, 0.5, 0.003) * noise], by=by).differences


def test_a_copy_that_is_exact_but_for_three_rows_is_compared():
    x = chain(200, np.random.default_rng(0), 6)
    copy = x[:, 3] + np.bincount([1, 2, 150], [3, -3, 0.05], 200)
    both = gg.compare_groups(np.c_[x, copy], by=np.arange(200) < 100)
    assert not both.differences and (3, 6) in both.shared.edges


def test_subjects_alone_who_cannot_be_compared_are_left_out():
    rng = np.random.default_rng(0)
    scans = [spoiled.series(chain(n, rng, 4), 0.7) for n in (5, 150, 40, 150, 40, 10)]
    scans[2][:, 1], scans[4][3:, 0] = 1, np.nan
    x, who = np.vstack(scans), np.repeat(list("abcdef"), [len(scan) for scan in scans])
    both = gg.compare_groups(x, subject=who)
    assert both.groups == ("b", "d") and both.notes[:4] == (
        "Left out 1 subject with fewer than 10 rows: 'a'.",
        "Left out 1 subject with a variable that never changes: 'c'.",
        "Left out 1 subject with fewer than 5 values of a variable: 'e'.",
        "Left out 1 subject with fewer than 10 rows after the treatments: 'f'.",
    )
    assert both.p_value == pytest.approx(gg.compare_groups([scans[1], scans[3]]).p_value)
    with pytest.raises(gg.InputError, match=r"two subjects, and 1 can be used.*'a'"):
        gg.compare_groups(x[:155], subject=who[:155])
    with pytest.raises(gg.InputError, match="'a' has 5"):
        gg.compare_groups(x, by=who)

"""Clusters, batches, copies and wild cells in the less tidy forms that tables have."""

import numpy as np
import pandas as pd
import pytest

import gaussgraph as gg
from tests.problems import accuracy
from tests.treatments.spoiled import five_points, rows, series


def crossed(rng):
    person, trial = np.divmod(np.arange(600), 40)
    values = rng.standard_normal((600, 12)) + 2 * rng.standard_normal((15, 12))[person]
    values += rng.standard_normal((40, 12))[trial]
    return pd.DataFrame(values).add_prefix("v").assign(trial_id=trial, subject_id=person), {}


def grouped(rng, codes):
    return rng.standard_normal((len(codes), 12)) + 2 * rng.standard_normal((codes.max() + 1, 12))[codes]


def copies(rng, changed):
    twice = np.tile(rng.standard_normal((200, 20)), (2, 1))
    return np.where(changed, rng.standard_normal(twice.shape), twice)


UNEQUAL, TWENTY = np.repeat(np.arange(103), [2] * 100 + [100] * 3), np.arange(200) * 7 % 20
INDEPENDENT = {
    "crossed identifiers": crossed,
    "a series in threes": lambda rng: (series(rng.standard_normal((600, 20)), 0.8), {"cluster": np.arange(600) // 3}),
    "a few huge clusters": lambda rng: (grouped(rng, UNEQUAL), {"cluster": UNEQUAL}),
    "numbered categories": lambda rng: (grouped(rng, TWENTY), {"adjust": pd.Categorical(TWENTY)}),
    "an identifier as a batch": lambda rng: (
        pd.DataFrame(grouped(rng, TWENTY)).assign(subject_id=TWENTY),
        {"adjust": "subject_id"},
    ),
    "long labels": lambda rng: (grouped(rng, TWENTY), {"cluster": 10**17 + TWENTY}),
    "labels like 1.10": lambda rng: (grouped(rng, TWENTY), {"cluster": [f"1.{k + 1}" for k in TWENTY]}),
    "copies with gaps": lambda rng: (np.where(rng.random((400, 20)) < 0.05, np.nan, copies(rng, False)), {}),
    "copies but for a column": lambda rng: (copies(rng, np.arange(20) == 0), {}),
    "short walks": lambda rng: (rng.standard_normal((30, 20)).cumsum(axis=0), {}),
}


@pytest.mark.parametrize("kind", INDEPENDENT)
def test_independent_columns_get_next_to_no_edges(kind):
    rng = np.random.default_rng(0)
    tables = (INDEPENDENT[kind](rng) for _ in range(10))
    assert sum(len(gg.learn(data, **options).edges) for data, options in tables) <= 3


def test_identifiers_that_numbers_cannot_tell_apart_are_refused():
    table = pd.DataFrame(grouped(np.random.default_rng(0), TWENTY)).assign(id=10**17 + TWENTY)
    with pytest.raises(gg.InputError, match="too many digits"):
        gg.learn(table)


def test_removing_small_batches_makes_no_series():
    fit = gg.learn(np.random.default_rng(0).standard_normal((120, 50)), adjust=[f"b{k // 4}" for k in range(120)])
    assert (fit.treatments, fit.effective_n) == ((), 91)


def test_wandering_levels_have_no_tests():
    walks = np.random.default_rng(0).standard_normal((300, 6)).cumsum(axis=0)
    fit = gg.fit(walks, [(0, 1)])
    assert "p =" not in fit.summary() and "p_value" not in dict(fit.edge_table())
    for call in fit.test, lambda: gg.independence_test(walks, 0, 1):
        with pytest.raises(gg.InputError, match="levels wander"):
            call()
    assert gg.fit(walks, [(0, 1)], robust=False).test().p_value < 0.01


@pytest.mark.parametrize("size", [15, 30])
def test_one_wild_row_does_not_reject_a_model(size):
    tables = np.random.default_rng(0).standard_normal((20, 500, 6))
    tables[:, 3, :2] = size
    assert sum(gg.fit(table, "empty").test().p_value < 0.05 for table in tables) <= 2


def test_a_wild_cell_does_not_weaken_a_strong_edge():
    x = np.random.default_rng(0).standard_normal((60, 4))
    x[:, 0] = x[:, 1] + 0.05 * x[:, 0]
    row, before = np.abs(x[:, 0]).argmax(), gg.learn(x).partial_correlations[0]
    x[row, 0] = 500
    assert gg.learn(x).partial_correlations[0] == pytest.approx(before, abs=0.001)


def test_odd_values_for_the_rows():
    x = np.random.default_rng(0).standard_normal((120, 4))
    with pytest.raises(gg.InputError, match="row 1"):
        gg.learn(x, weights=np.ma.masked_array(np.ones(120), np.arange(120) == 0))
    with pytest.raises(gg.InputError, match="different lengths"):
        gg.learn(x, cluster=[[1]] + [[1, 2]] * 119)
    assert gg.learn(x, cluster=np.arange(120)).treatments == ()


def test_rows_of_all_top_answers_get_no_extra_weight():
    x, truth, rng = rows("stiff")
    answers = np.where(rng.random((500, 1)) < 0.03, 5.0, five_points(x))
    assert accuracy(gg.learn(answers), truth)[0] > 0.85


def test_labels_in_two_spellings():
    x = np.random.default_rng(0).standard_normal((60, 4))
    assert "2 groups" in gg.learn(x, adjust=["caf\u00e9", "cafe\u0301", "bar"] * 20).summary()
    for other in "North", "north.":
        with pytest.raises(gg.InputError, match="Spell them alike"):
            gg.learn(x, adjust=["north", "south", other] * 20)

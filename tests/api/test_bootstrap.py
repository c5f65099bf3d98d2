import pickle
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.signal import lfilter

import gaussgraph as gg
from gaussgraph.api.bootstrap import bootstrap
from gaussgraph.runtime import threads
from gaussgraph.runtime.progress import displaying

MARKS = gg.gallery.example("marks")
PRECISION = gg.gallery.lattice(9, rng=0)
X = gg.gallery.sample(PRECISION, 300, rng=0)


def test_the_table_describes_the_draws():
    result = bootstrap(MARKS, resamples=60, level=0.8)
    assert result.fit.edges == gg.learn(MARKS).edges
    table, draws = result.edge_table(), result.draws.toarray()
    assert draws.shape == (60, table.row_count) and (np.diff(table["inclusion"]) <= 0).all()
    fitted = dict(zip(result.fit.edges, result.fit.partial_correlations, strict=True))
    for row in table.rows():
        pair = row["source"], row["target"]
        i, j = map(result.fit.names.index, pair)
        column = draws[:, result.pattern.locate(i, j) - 5]
        assert row["inclusion"] == np.mean(column != 0) == result.inclusion[j, i]
        assert [row["lower"], row["upper"]] == pytest.approx(np.quantile(column, [0.1, 0.9]))
        assert (row["selected"], row["partial_correlation"]) == (pair in fitted, fitted.get(pair, 0))
    assert (result.edge_table(level=0.99)["upper"] >= table["upper"]).all()
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()
    assert "80% interval" in result.summary() and "60 resamples" in repr(result)


@pytest.mark.parametrize("scheme", ["halves", "replacement"])
def test_the_seed_fixes_the_result_on_any_number_of_threads(scheme, monkeypatch):
    found = []
    for count, rng in ((1, 5), (3, 5), (1, 6)):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        found.append(bootstrap(X, resamples=10, rng=rng, scheme=scheme).draws.toarray())
    assert np.array_equal(found[0], found[1]) and not np.array_equal(found[0], found[2])


@pytest.mark.parametrize("scheme", ["halves", "replacement"])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_an_interval_is_as_wide_as_the_sampling_error(scheme, as_matrix):
    rows = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 1000)
    data = gg.Covariance(np.cov(rows.T), 1000) if as_matrix else rows
    result = bootstrap(data, resamples=200, scheme=scheme)
    table, exact = result.edge_table(), gg.fit(rows, [(0, 1)]).edge_table()
    assert [table["lower"][0], table["upper"][0]] == pytest.approx([exact["lower"][0], exact["upper"][0]], abs=0.015)
    assert any("Gaussian rows" in note for note in result.notes) == as_matrix


def test_halves_keep_chance_edges_rare_where_replacement_does_not():
    noise = np.random.default_rng(0).standard_normal((200, 30))
    halves, replaced = (bootstrap(noise, resamples=40, scheme=s).draws.nnz / 40 for s in ("halves", "replacement"))
    assert halves < 0.3 and replaced > 2


@pytest.mark.parametrize(
    "options", [{}, {"transform": "polychoric"}, {"transform": "normal-scores"}, {"method": "glasso", "penalty": 0.2}]
)
def test_incomplete_answers_under_each_treatment(options):
    answers = np.clip(np.round(gg.gallery.sample(PRECISION, 1500, rng=0)), -2, 2)
    answers[np.random.default_rng(0).random(answers.shape) < 0.05] = np.nan
    result = bootstrap(answers, resamples=6, **options)
    assert result.failed == 0
    assert result.inclusion.toarray()[np.triu(PRECISION.toarray(), 1) != 0].mean() > 0.9


def test_constraints_hold_in_every_resample():
    result = bootstrap(X, resamples=10, forced=[(0, 8)], forbidden=[(0, 1)])
    assert (result.inclusion[0, 8], result.inclusion[0, 1]) == (1, 0)


def test_columns_that_are_constant_in_a_resample_cost_only_their_own_edges():
    rare = np.zeros((300, 4))
    rare[[0, 50, 100, 100, 150], [0, 1, 2, 3, 3]] = 1
    result = bootstrap(np.hstack((X, rare)), resamples=30, forced=[(0, 9)], transform="none")
    assert result.failed == 0 and result.degenerate > 20
    assert result.inclusion[0, 9] <= 0.5 and result.inclusion[0, 1] > 0.8
    assert "constant" in result.notes[0] and "9, 10, 11" in result.notes[0]


def test_resamples_with_no_fit_are_counted_and_explained():
    total = X[:, :3].sum(axis=1)
    total[0] += 1
    result = bootstrap(np.column_stack((X, total)), resamples=20)
    assert result.failed == 10 and result.draws.shape[0] == 10
    assert "total score" in result.notes[0] and "10 failed" in result.summary()


def test_more_variables_than_rows_with_repeated_rows():
    rows = gg.gallery.sample(gg.gallery.stiff(49, rng=0), 24, rng=0)
    result = bootstrap(rows, resamples=10, scheme="replacement")
    assert result.draws.shape[0] + result.failed == 10 and np.abs(result.draws.data).max() <= 1


def test_no_edges_at_all():
    result = bootstrap(X[:, :1], resamples=4)
    assert result.edge_table().row_count == 0 and "0 edges" in result.summary()


def test_progress_counts_the_resamples():
    display = Mock()
    display.add_task.side_effect = lambda label, total: label
    with displaying(display):
        bootstrap(X, resamples=6)
    assert sum(call.args[1] for call in display.advance.call_args_list if call.args[0] == "Resampling") == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resamples": 1}, "resamples"),
        ({"resamples": 10.5}, "resamples"),
        ({"level": 95}, "level"),
        ({"scheme": "blocks"}, "halves"),
        ({"penalty": 1}, "no option"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gg.InputError, match=message):
        bootstrap(X, **options)


def test_too_few_rows_to_halve():
    with pytest.raises(gg.NotEstimableError, match=r"No resample.*at least 4 rows"):
        bootstrap(X[:6, :3], resamples=4)


def test_constraints_given_as_iterators_hold_in_every_resample():
    result = bootstrap(X, resamples=6, forced=zip([0], [8], strict=True), forbidden=iter([(0, 1)]))
    assert result.inclusion[0, 8] == 1 and result.inclusion[0, 1] == 0


def test_row_weights_do_not_hide_a_constant_column():
    rng = np.random.default_rng(0)
    heavy = X / np.sqrt(rng.chisquare(4, (300, 1)))
    result = bootstrap(np.hstack((heavy, np.arange(300)[:, None] == 7)), resamples=20, transform="none")
    assert "weights" in result.fit.treatments and result.degenerate == 10


@pytest.mark.parametrize("method", ["glasso", "lasso-sme"])
def test_a_lasso_lies_inside_its_own_intervals(method):
    result = bootstrap(gg.gallery.sample(gg.gallery.band(20, rng=0), 200, rng=1), resamples=100, method=method)
    table = result.edge_table()
    found = table["partial_correlation"] != 0
    inside = (table["lower"] <= table["partial_correlation"]) & (table["partial_correlation"] <= table["upper"])
    assert result.scheme == "replacement" and found.sum() > 15 and inside[found].all()


@pytest.mark.parametrize("kind", ["clusters", "series"])
def test_intervals_widen_with_the_dependence_of_the_rows(kind):
    rng = np.random.default_rng(0)
    x, options = (
        gg.gallery.sample(PRECISION, 900, rng=1),
        {"refit": "mle", "forced": gg.Graph.from_adjacency(PRECISION)},
    )
    if kind == "clusters":
        rows, options["cluster"] = np.repeat(x[:300], 3, 0) + 0.01 * rng.standard_normal(x.shape), np.arange(900) // 3
    else:
        rows = lfilter([1], [1, -0.8], x, axis=0)
    widths = []
    for result in bootstrap(x, resamples=100, forced=options["forced"]), bootstrap(rows, resamples=100, **options):
        table = result.edge_table()
        widths.append(np.median((table["upper"] - table["lower"])[table["inclusion"] == 1]))
    assert 1.45 < widths[1] / widths[0] < 2.5

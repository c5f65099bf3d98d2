import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.covariance import EmpiricalCovariance, ShrunkCovariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gaussgraph as gg
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.sklearn import GraphCovariance, LearnedGraphCovariance

PRECISION = gg.gallery.lattice(16, rng=0)
X = gg.gallery.sample(PRECISION, 400, rng=0) + 3
MARKS = pd.read_csv(gg.gallery.example("marks"))


@pytest.mark.parametrize(
    "estimator",
    [LearnedGraphCovariance(), LearnedGraphCovariance(shrinkage=0.1), GraphCovariance(), GraphCovariance([(0, 1)])],
    ids=repr,
)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 35


@pytest.mark.parametrize("options", [{}, {"sparsity": 3}, {"method": "glasso", "penalty": 0.2}])
def test_learned_is_learn(options):
    estimator, fit = LearnedGraphCovariance(**options).fit(X), gg.learn(X, **options)
    assert estimator.graph_ == fit.graph
    np.testing.assert_allclose(estimator.precision_, fit.precision.toarray())
    np.testing.assert_allclose(estimator.covariance_ @ estimator.get_precision(), np.eye(16), atol=1e-10)
    assert estimator.score(X[:50]) == pytest.approx(fit.score(X[:50]))


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize(("peer", "options"), [(EmpiricalCovariance, {}), (ShrunkCovariance, {"shrinkage": 0.2})])
def test_the_complete_graph_gives_scikit_learns_estimate(peer, options, centered):
    theirs = peer(assume_centered=centered, **options).fit(X)
    ours = GraphCovariance(np.ones((16, 16)), assume_centered=centered, **options).fit(X)
    np.testing.assert_allclose(ours.location_, theirs.location_)
    np.testing.assert_allclose(ours.mahalanobis(X[:9]), theirs.mahalanobis(X[:9]))
    assert ours.score(X[:9]) == pytest.approx(theirs.score(X[:9]))
    assert ours.error_norm(theirs.covariance_) < 1e-20


def test_a_frame_is_matched_by_name_and_other_columns_are_isolated():
    estimator = GraphCovariance("statistics:algebra").fit(MARKS)
    expected = np.diag(MARKS.var(ddof=0))
    expected[2, 4] = expected[4, 2] = MARKS.cov(ddof=0).loc["algebra", "statistics"]
    np.testing.assert_allclose(estimator.covariance_, expected, atol=1e-9)
    with pytest.raises(ValueError, match="feature names"):
        estimator.score(MARKS.iloc[:, ::-1])


def test_a_colored_model_must_cover_the_columns():
    model = ColoredGraph([[0, 1], [2]], [[(0, 2), (1, 2)]])
    precision = GraphCovariance(model).fit(X[:, :3]).precision_
    assert precision[0, 0] == precision[1, 1] and precision[0, 2] == precision[1, 2] != 0
    with pytest.raises(gg.InputError, match="3 variables, but X has 16"):
        GraphCovariance(model).fit(X)


def test_incomplete_rows_are_fitted_and_scored_on_what_they_have():
    holes = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    estimator = LearnedGraphCovariance().fit(holes)
    for row, density in zip(holes[:10], estimator.score_samples(holes[:10]), strict=True):
        seen = ~np.isnan(row)
        law = multivariate_normal(estimator.location_[seen], estimator.covariance_[np.ix_(seen, seen)])
        assert density == pytest.approx(law.logpdf(row[seen]))


def test_shrinkage_admits_a_constant_column():
    flat = np.column_stack((X, np.ones(len(X))))
    with pytest.raises(gg.InputError, match="constant"):
        LearnedGraphCovariance().fit(flat)
    assert LearnedGraphCovariance(shrinkage=0.05).fit(flat).graph_.neighbors(16) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [({"shrinkage": 2}, "shrinkage"), ({"penalty": 0.1}, "glasso"), ({"options": {"transform": "polychoric"}}, "auto")],
)
def test_bad_parameters_are_refused_at_fit(options, message):
    estimator = LearnedGraphCovariance(**options)
    with pytest.raises(gg.InputError, match=message):
        estimator.fit(X)


@pytest.mark.parametrize("estimator", [LearnedGraphCovariance(), GraphCovariance(PRECISION)], ids=["learned", "given"])
def test_in_nilearn(estimator):
    from nilearn.connectome import ConnectivityMeasure

    subjects = [X[:200], X[200:]]
    partial = ConnectivityMeasure(estimator, kind="partial correlation").fit_transform(subjects)
    assert np.abs(partial - (2 * np.eye(16) - PRECISION.toarray())).max() < 0.3
    assert np.mean(np.abs(partial) < 1e-9) > 0.7
    assert np.isfinite(ConnectivityMeasure(estimator, kind="tangent").fit_transform(subjects)).all()


def test_in_discriminant_analysis_it_beats_the_sample_covariance():
    precision = gg.gallery.lattice(64, rng=0)
    labels = np.arange(4100) % 2
    rows = gg.gallery.sample(precision, 4100, rng=1) + 0.4 * labels[:, None]
    plain, learned, given = (
        LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=estimator)
        .fit(rows[:100], labels[:100])
        .score(rows[100:], labels[100:])
        for estimator in (None, LearnedGraphCovariance(), GraphCovariance(precision))
    )
    assert min(learned, given) > plain + 0.02


def test_a_grid_search_over_a_pipeline_rejects_an_empty_graph():
    pipeline = make_pipeline(StandardScaler(), LearnedGraphCovariance())
    search = GridSearchCV(pipeline, {"learnedgraphcovariance__sparsity": [100, 1]}, cv=3).fit(X)
    assert search.best_params_ == {"learnedgraphcovariance__sparsity": 1}


def test_the_package_does_not_import_scikit_learn():
    code = "import sys, gaussgraph as gg; gg.learn, gg.fit; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_graph_names_numbered_columns_by_label_and_not_by_position():
    frame = MARKS.set_axis([1, 2, 3, 4, 0], axis=1)
    expected = gg.learn(frame)
    for estimator in (LearnedGraphCovariance().fit(frame), GraphCovariance(expected.graph).fit(frame)):
        assert estimator.graph_.edges == expected.edges
        np.testing.assert_allclose(estimator.precision_, expected.precision.toarray(), atol=1e-10)
        with pytest.raises(gg.InputError, match="order"):
            estimator.score(frame[[0, 1, 2, 3, 4]])


def test_masked_values_are_missing():
    masked, gaps = np.ma.masked_greater(X, 5), np.where(X > 5, np.nan, X)
    estimator = GraphCovariance().fit(masked)
    np.testing.assert_allclose(estimator.location_, np.nanmean(gaps, axis=0), rtol=1e-5)
    assert estimator.score(masked) == estimator.score(gaps) != estimator.score(X)


def test_shrinkage_is_about_a_known_mean():
    estimator = LearnedGraphCovariance(shrinkage=0.1, options={"mean": 1}).fit(X)
    expected = ShrunkCovariance(shrinkage=0.1, assume_centered=True).fit(X - 1).covariance_
    np.testing.assert_allclose(estimator.covariance_.diagonal(), expected.diagonal(), rtol=1e-7)


def test_shrinkage_keeps_the_search_calibrated_on_skewed_columns():
    noise = np.random.default_rng(0).lognormal(size=(200, 100))
    noise[:, 0] = 1
    assert len(LearnedGraphCovariance(shrinkage=0.05).fit(noise).graph_.edges) <= 1
    skewed = np.exp(X / X.std(axis=0))
    estimator = LearnedGraphCovariance(shrinkage=1e-6).fit(skewed)
    assert estimator.graph_.edges == gg.learn(skewed).edges
    expected = GraphCovariance(estimator.graph_, shrinkage=1e-6).fit(skewed)
    np.testing.assert_allclose(estimator.precision_, expected.precision_, rtol=1e-7)
    with pytest.raises(gg.GaussGraphError, match="same data"):
        estimator.result_.parameter_covariance()


@pytest.mark.parametrize(
    "parameters",
    [
        {"sparsity": 1, "options": {"sparsity": 3}},
        {"assume_centered": True, "options": {"mean": 3}},
        {"options": 3},
        {"assume_centered": "no"},
    ],
)
def test_parameters_that_would_be_misread_are_refused(parameters):
    with pytest.raises(gg.InputError, match=r"options|assume_centered"):
        LearnedGraphCovariance(**parameters).fit(X)

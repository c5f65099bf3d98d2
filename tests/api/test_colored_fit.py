"""Colored and linear models in `fit`: the outside answers, the defining equations and the closed form."""

import pickle

import numpy as np
import pytest
from scipy import sparse

import gaussgraph as gg
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.permutations import Symmetry
from tests.reference import cases, covariance, distance

MARKS = gg.gallery.example("marks")
MIRROR = ColoredGraph.from_symmetry(
    [(("mechanics", "statistics"), ("vectors", "analysis"))], "mechanics:vectors:algebra + algebra:analysis:statistics"
)


def colored(case, kind="rcon"):
    return ColoredGraph(case["model"]["vertex_classes"], case["model"]["edge_classes"], kind=kind)


def check_likelihood(fit, expected):
    assert fit.converged
    assert distance(fit.precision, expected["K"]) < 1e-8
    assert (fit._fitted.space.dimension, fit.df) == (expected["n_parameters"], expected["df"])
    kernel = fit.log_likelihood + fit.n * len(fit.names) * np.log(2 * np.pi) / 2
    assert kernel == pytest.approx(expected["log_likelihood_kernel"], rel=1e-10)
    assert fit.deviance == pytest.approx(expected["deviance"] or np.nan, abs=1e-7, nan_ok=True)
    np.testing.assert_allclose(fit.parameter_table()["standard_error"], expected["standard_errors"], rtol=1e-7)


@pytest.mark.parametrize("case", cases("mle_rcon"))
def test_rcon_reference(case):
    fit = gg.fit(covariance(case), colored(case))
    check_likelihood(fit, case["expected"])
    np.testing.assert_allclose(fit.parameters, case["expected"]["theta"], rtol=1e-7)


@pytest.mark.parametrize("case", cases("mle_rcor"))
def test_rcor_reference(case):
    fit, expected = gg.fit(covariance(case), colored(case, "rcor")), case["expected"]
    check_likelihood(fit, expected)
    parameters = expected["sqrt_diagonal"] + expected["partial_correlations"]
    np.testing.assert_allclose(fit.parameter_table()["estimate"], parameters, rtol=1e-7)


@pytest.mark.parametrize("case", cases("score_matching"))
def test_score_matching_reference(case):
    fit = gg.fit(covariance(case), colored(case), method="sme")
    assert fit.converged
    assert distance(fit.precision, case["expected"]["K"]) < 1e-9
    np.testing.assert_allclose(fit.parameters, case["expected"]["theta"], rtol=1e-8)
    assert fit.positive_definite == case["expected"]["positive_definite"]


def random_model(seed, p=6, d=7):
    rng = np.random.default_rng(seed)
    halves = rng.standard_normal((d, p, p)) * (rng.random((d, p, p)) < 0.3)
    basis = halves + halves.transpose(0, 2, 1)
    basis[0] = np.diag(rng.uniform(1, 2, p)) - basis[1]
    return basis, rng.standard_normal((200, p))


@pytest.mark.parametrize("seed", range(5))
def test_a_skew_basis_solves_the_equations(seed):
    basis, x = random_model(seed)
    W = np.cov(x.T, ddof=0)
    model = LinearModel([sparse.csr_array(e) for e in basis] if seed % 2 else basis)
    sme, mle, step = (gg.fit(x, model, method=method) for method in ("sme", "mle", "one-step"))
    theta = np.linalg.solve(np.einsum("uij,jk,vki->uv", basis, W, basis), np.einsum("uii->u", basis))
    np.testing.assert_allclose(sme._fitted.estimate.theta, theta, atol=1e-10)
    np.testing.assert_allclose(np.einsum("uij,ij->u", basis, mle.covariance() - W), 0, atol=1e-7)
    assert sme.log_likelihood < step.log_likelihood <= mle.log_likelihood
    whitened = basis @ mle.covariance()
    information = np.einsum("uij,vji->uv", whitened, whitened) * len(x) / 2
    np.testing.assert_allclose(mle.parameter_covariance(), np.linalg.inv(information), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_sme_is_mle_on_jordan_models(seed):
    rng = np.random.default_rng(seed)
    p = rng.integers(3, 8)
    symmetry = Symmetry([dict(enumerate(rng.permutation(p).tolist())) for _ in range(1 + seed % 2)])
    x = rng.standard_normal((20, p)) @ rng.standard_normal((p, p))
    space = gg.fit(x, symmetry)._fitted.space
    basis = np.array([space.pattern.dense(space.expand(unit)) for unit in np.eye(space.dimension)])
    rotation = np.linalg.qr(rng.standard_normal((p, p)))[0]
    mixed = np.einsum("uv,vij->uij", rng.standard_normal((len(basis),) * 2), rotation @ basis @ rotation.T)
    for model, matrices in ((symmetry, basis), (LinearModel(mixed), mixed)):
        flat = matrices.reshape(len(basis), -1).T
        expected = np.linalg.inv((flat @ np.linalg.lstsq(flat, np.cov(x.T, ddof=0).ravel())[0]).reshape(p, p))
        mle, sme = gg.fit(x, model), gg.fit(x, model, method="sme")
        assert mle._fitted.estimate.iterations == 0
        assert max(distance(mle.precision, expected), distance(sme.precision, expected)) < 1e-7


def stationary(side):
    graph = gg.Graph.from_adjacency(gg.gallery.classic_lattice(side**2))
    return ColoredGraph.from_colors(graph, np.zeros(side**2), np.diff(graph.pattern.edges).ravel())


@pytest.mark.parametrize("method", ["mle", "sme", "one-step"])
def test_a_stationary_lattice_fits_from_one_row(method):
    fit = gg.fit(gg.gallery.sample_classic_lattice(10_000, 1, rng=0), stationary(100), mean=0, method=method)
    assert fit.converged
    np.testing.assert_allclose(fit.parameters, [1, 0.2, 0.2], atol=0.04)


def test_score_matching_with_very_many_classes():
    graph = gg.Graph.from_adjacency(gg.gallery.classic_lattice(900))
    rng = np.random.default_rng(0)
    model = ColoredGraph.from_colors(graph, rng.integers(2000, size=900), rng.integers(4000, size=len(graph.edges)))
    x = gg.gallery.sample_classic_lattice(900, 30, rng=0)
    fit = gg.fit(x, model, method="sme")
    product = np.cov(x.T, ddof=0) @ fit.precision - np.eye(900)
    assert fit.converged and fit._fitted.space.dimension > 2000
    np.testing.assert_allclose(
        fit._fitted.space.traces(fit._fitted.space.pattern.entries(product + product.T)), 0, atol=1e-8
    )


@pytest.mark.parametrize("method", ["mle", "sme"])
def test_a_colored_star_with_few_rows(method):
    model = ColoredGraph([[0], range(1, 400)], [[(0, k) for k in range(1, 400)]])
    x = np.random.default_rng(0).standard_normal((3, 400))
    assert gg.fit(x, model, method=method).residual < 1e-6


@pytest.mark.parametrize("kind", ["rcon", "rcor"])
def test_order_of_columns_and_common_units(kind):
    model = ColoredGraph([[0, 3], [1], [2]], [[(0, 1), (2, 1)], [(2, 3)]], kind=kind)
    x = gg.gallery.sample(gg.gallery.band(4, rng=0), 50, rng=0)
    order = [2, 0, 3, 1]
    moved = gg.fit(gg.Covariance(1e8 * np.cov(x[:, order].T), 50, order), model)
    assert distance(1e8 * moved.precision, gg.fit(x, model).precision.toarray()[np.ix_(order, order)]) < 1e-7


@pytest.mark.parametrize("p", [25, 196])
def test_rcor_ignores_the_units_of_a_class(p):
    graph = gg.Graph.from_adjacency(K := gg.gallery.lattice(p, rng=0))
    model = ColoredGraph.from_colors(graph, None, np.sign(graph.pattern.entries(K)[p:]), kind="rcor")
    x = gg.gallery.sample(K, 40, rng=0)
    one, other = gg.fit(x, model), gg.fit(x * np.geomspace(1e-4, 1e4, p), model)
    assert one.converged and other.converged and other.residual < 1e-7
    np.testing.assert_allclose(one.partial_correlations, other.partial_correlations, atol=1e-6)


@pytest.mark.parametrize("options", [{"method": "mle"}, {"method": "sme"}, {"kind": "rcor"}])
def test_too_few_rows(options):
    model = ColoredGraph.from_colors(gg.Graph.from_cliques([range(4)]), [0, 0, 1, 2], kind=options.get("kind", "rcon"))
    with pytest.raises(gg.NotEstimableError):
        gg.fit(np.random.default_rng(0).standard_normal((1, 4)), model, mean=0, method=options.get("method", "mle"))


@pytest.mark.parametrize("method", ["mle", "sme", "one-step"])
def test_no_definite_member(method):
    model = LinearModel([np.diag([1.0, -1, 0]), np.diag([0, 0, 1.0])], ["mechanics", "vectors", "algebra"])
    with pytest.raises(gg.InputError, match=r"no positive definite member.*'mechanics', 'vectors'"):
        gg.fit(MARKS, model, method=method)


def test_refused_options():
    with pytest.raises(gg.InputError, match="never by position"):
        gg.fit(MARKS, LinearModel([np.eye(5)]))
    with pytest.raises(gg.InputError, match="own units"):
        gg.fit(MARKS, MIRROR, method="sme", standardize=True)
    with pytest.raises(gg.InputError, match="only by method='mle'"):
        gg.fit(MARKS, ColoredGraph(MIRROR.vertex_classes, MIRROR.edge_classes, kind="rcor"), method="sme")


@pytest.mark.parametrize("kind", ["rcon", "rcor"])
def test_edits_agree_with_their_wald_and_score_tests(kind):
    model = ColoredGraph([[0, 3], [1], [2]], [[(0, 1), (2, 3), (0, 3)], [(1, 2)]], kind=kind)
    K = np.eye(4) + 0.3 * model.space(range(4)).pattern.dense(np.repeat([0, 1], 4))
    fit = gg.fit(gg.gallery.sample(K, 100_000, rng=1), model)
    joins = {(row["first"], row["second"]): row["statistic"] for row in fit.join_tests().rows()}
    assert len(joins) == 4
    assert fit.join(1, 2).test.statistic == pytest.approx(joins["1", "2"], rel=0.02)
    splits = {row["df"]: row for row in fit.split_tests().rows()}
    assert fit.split(0).test.statistic == pytest.approx(splits[1]["statistic"], rel=0.02)
    both = fit.test(fit.split((0, 1)).fit.split((2, 3)).fit)
    assert (both.df, both.statistic) == (2, pytest.approx(splits[2]["statistic"], rel=0.02))
    assert splits[2]["outlier"] == max([(0, 1), (2, 3), (0, 3)], key=lambda edge: fit.split(edge).test.statistic)
    added = fit.add((0, 2))
    assert added.test.statistic == pytest.approx(fit.add_tests([(0, 2)])["statistic"][0], rel=0.02)
    assert added.fit.drop((0, 2)).test.statistic == pytest.approx(added.fit.drop_tests()["statistic"][0], rel=0.02)
    assert fit.test(gg.fit(gg.gallery.sample(K, 100_000, rng=1), model.graph)).df == 3
    assert "Likelihood-ratio test" in repr(added)


def test_a_colored_fit_prints_pickles_and_gives_its_model():
    fit = pickle.loads(pickle.dumps(gg.fit(MARKS, MIRROR)))
    assert "mechanics + statistics" in fit.summary()
    assert gg.fit(MARKS, fit).model == MIRROR


def test_missing_values_are_fitted_by_em():
    x = gg.gallery.sample(np.eye(3) + 0.3, 400, rng=0)
    complete = gg.fit(x, symmetry := Symmetry([((0, 1, 2),)]))
    x[::10, 0] = np.nan
    fit = gg.fit(x, symmetry)
    assert fit.n == 400
    np.testing.assert_allclose(fit.parameter_table()["estimate"], complete.parameters, atol=0.03)


def test_a_fit_with_missing_values_is_edited_by_em():
    x = gg.gallery.sample(np.eye(3) + 0.3, 400, rng=0)
    x[::4, 0] = np.nan
    fit = pickle.loads(pickle.dumps(gg.fit(x, ColoredGraph([[0], [1, 2]], [[(0, 1), (1, 2)], [(0, 2)]]))))
    edit, direct = fit.join(0, 1), gg.fit(x, ColoredGraph([[0, 1, 2]], fit.model.edge_classes))
    np.testing.assert_allclose(edit.fit.parameters, direct.parameters, rtol=1e-6)
    assert edit.test.statistic == pytest.approx(2 * (fit.log_likelihood - direct.log_likelihood), abs=1e-6)
    contrast = np.array([1, -1, 0, 0])
    wald = (contrast @ fit.parameters) ** 2 / (contrast @ fit.parameter_covariance() @ contrast)
    assert np.isclose(fit.join_tests()["statistic"], wald).any()
    assert edit.fit.drop((0, 2)).test.df == 1
    with pytest.raises(gg.InputError, match="complete rows"):
        fit.split_tests()


def test_a_model_meets_each_order_of_the_columns():
    table = gg.read(MARKS)
    columns = dict(zip(table.names, table.values.T, strict=True))
    first, second = gg.fit(columns, MIRROR), gg.fit(dict(reversed(columns.items())), MIRROR)
    np.testing.assert_allclose(first.precision.toarray(), second.precision.toarray()[::-1, ::-1], rtol=1e-8)


@pytest.mark.parametrize("kind", ["rcon", "rcor"])
def test_the_general_solver_agrees_with_the_small_one(kind, monkeypatch):
    model = ColoredGraph(MIRROR.vertex_classes, MIRROR.edge_classes, kind=kind).join("vectors", "algebra")
    small = gg.fit(MARKS, model)
    monkeypatch.setattr("gaussgraph.estimators.likelihood.rcor._MOST_DENSE", 0)
    monkeypatch.setattr("gaussgraph.estimators.likelihood.colored._MOST_FOR_NEWTON", 0)
    np.testing.assert_allclose(small.parameters, gg.fit(MARKS, model).parameters, rtol=1e-7)
    assert small._fitted.estimate.iterations <= (10 if kind == "rcor" else 0)


def test_linear_parameters_have_the_names_of_their_matrices():
    x, basis = gg.gallery.sample(np.eye(3), 50, rng=0), {"own": np.eye(3), "shared": 1 - np.eye(3)}
    fit = gg.fit(x, LinearModel(basis))
    assert list(fit.parameter_table()["parameter"]) == ["own", "shared"]
    assert list(fit.drop_tests()["parameter"]) == ["shared"]
    assert list(gg.fit(x, LinearModel(basis.values())).parameter_table()["parameter"]) == ["basis[0]", "basis[1]"]


@pytest.mark.parametrize("seed", range(12))
def test_rcor_finds_no_maximum_where_there_is_none(seed):
    row = np.random.default_rng(seed).standard_normal((1, 2))
    with pytest.raises(gg.NotEstimableError):
        gg.fit(row, ColoredGraph.from_colors([(0, 1)], kind="rcor"), mean=0)


@pytest.mark.parametrize("seed", range(4))
def test_rcor_with_correlations_near_one(seed):
    rng, tree = np.random.default_rng(seed), [(0, 1), (1, 2), (1, 3), (3, 4), (4, 5)]
    x = rng.standard_normal((50, 6)) + 500 * rng.standard_normal((50, 1))
    fit = gg.fit(x, ColoredGraph.from_colors(tree, kind="rcor"))
    assert fit.converged
    np.testing.assert_allclose(fit.entries, gg.fit(x, tree).entries, rtol=1e-5)

"""Thresholds against known values and a dense rank; existence for given data; Jordan subalgebras."""

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import Delaunay

import gaussgraph as gg
from gaussgraph.api.existence import chance_definite, estimability, is_jordan
from gaussgraph.estimators.score.score_system import ScoreSystem
from gaussgraph.existence import generic_rank
from gaussgraph.existence.threshold import zero_mean_moments
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.permutations import Symmetry

BANANA = "a:b:c:x + a:b:c:y + d:e:f:x + d:e:f:y"
CYCLE = gg.Graph([(0, 1), (1, 2), (2, 3), (3, 0)])
KNOWN = {
    "isolated": (nx.empty_graph(3), 1),
    "tree": (nx.balanced_tree(3, 3), 2),
    "cycle": (nx.cycle_graph(9), 3),
    "grid": (nx.grid_2d_graph(6, 7), 3),
    "petersen": (nx.petersen_graph(), 3),
    "K33": (nx.complete_bipartite_graph(3, 3), 3),
    "octahedron": (nx.octahedral_graph(), 4),
    "icosahedron": (nx.icosahedral_graph(), 4),
    "K44": (nx.complete_bipartite_graph(4, 4), 4),
    "torus": (nx.grid_2d_graph(5, 5, periodic=True), 4),
    "K55": (nx.complete_bipartite_graph(5, 5), 5),
    "double banana": (BANANA, 5),
    "chordal": ("a:b:c:d:e:f + e:f:g + h", 6),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_thresholds(name):
    result = estimability(KNOWN[name][0])
    assert result.threshold == KNOWN[name][1]
    assert result.proved == (name != "double banana")
    assert result.chance_of_error < 1e-12
    assert ("is proved" if result.proved else "probabilistic") in repr(pickle.loads(pickle.dumps(result)))


def four_parameters(sign):
    def matrix(a, b, c, f):
        return np.array([[a, c, 0, f], [c, b, sign * f, 0], [0, sign * f, a, c], [f, 0, c, b]])

    return np.array([matrix(*unit) for unit in np.eye(4)])


def test_the_count_is_not_enough():
    jordan, cycle = LinearModel(four_parameters(-1)), LinearModel(four_parameters(1))
    assert is_jordan(jordan) and not is_jordan(cycle)
    assert (estimability(jordan).threshold, estimability(cycle).threshold) == (2, 1)
    M = ScoreSystem(cycle.space(range(4)), zero_mean_moments(np.array([[1.0, 2, 3, 5]]))).dense()
    assert np.linalg.det(M) == pytest.approx(676)


@pytest.mark.parametrize(("sign", "rows"), [(-1, 2), (1, 1)])
def test_rounding_in_a_basis_is_not_structure(sign, rows):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]
    model = LinearModel(rotation @ four_parameters(sign) @ rotation.T)
    result = estimability(model)
    assert (result.threshold, result.proved, is_jordan(model)) == (rows, False, sign < 0)
    assert "numerical" in repr(result)


def dense_threshold(model, rng):
    space = model.space(model.vertices)
    basis = np.array([space.pattern.dense(space.expand(unit)) for unit in np.eye(space.dimension)])
    X = rng.standard_normal((space.pattern.p,) * 2)
    ranks = (np.linalg.matrix_rank((basis @ X[:, : n + 1]).reshape(len(basis), -1)) for n in range(len(X)))
    return next(n + 1 for n, rank in enumerate(ranks) if rank == len(basis))


@pytest.mark.parametrize("seed", range(3))
def test_random_models_against_a_dense_rank(seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        sizes = rng.integers(2, 8, size=2)
        pieces = [nx.gnp_random_graph(sizes.sum(), rng.uniform(0.3, 0.8), rng), nx.complete_bipartite_graph(*sizes)]
        graph = gg.Graph.from_networkx(nx.disjoint_union_all(pieces[: rng.integers(1, 3)]))
        p, m = graph.pattern.p, len(graph.edges)
        colored = ColoredGraph.from_colors(graph, *(rng.integers(rng.integers(1, 3 * k + 2), size=k) for k in (p, m)))
        basis = class_matrices(colored)
        skew = LinearModel([basis[0], *(3 * basis[1:] - basis[:-1])])
        assert estimability(graph).threshold == dense_threshold(graph, rng)
        assert estimability(colored).threshold == estimability(skew).threshold == dense_threshold(colored, rng)


def class_matrices(model):
    return np.array([model.graph.pattern.dense(model.colors == u) for u in range(model.colors.max() + 1)])


def test_large_models_are_proved():
    lattice = gg.Graph.from_adjacency(gg.gallery.classic_lattice(10_000))
    points = np.random.default_rng(0).random((3000, 2))
    models = [
        (lattice, 3),
        (ColoredGraph.from_colors(lattice, np.zeros(10_000), np.diff(lattice.pattern.edges).ravel()), 1),
        (nx.grid_2d_graph(50, 50, periodic=True), 4),
        (Delaunay(points).simplices[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2), 4),
    ]
    for model, rows in models:
        result = estimability(model)
        assert (result.threshold, result.proved) == (rows, True)


def test_past_the_limit_there_are_only_bounds(monkeypatch):
    monkeypatch.setattr(generic_rank, "MOST_FREE", 2)
    result = estimability(nx.complete_bipartite_graph(9, 9))
    assert result.threshold is None and not result.proved
    assert result.lower < result.upper == 10
    assert "size limit" in repr(result)


def test_an_indefinite_sme():
    W = gg.Covariance([[6, -1, -2], [-1, 2, 1], [-2, 1, 1]], 10, ddof=0)
    result = estimability([(0, 2), (1, 2)], W)
    assert (result.sme_exists, result.sme_definite, result.mle_exists) == (True, False, True)


def test_the_mle_of_a_four_cycle_from_two_rows():
    samples = np.random.default_rng(0).standard_normal((60, 2, 4))
    results = [estimability(CYCLE, x, mean=0) for x in samples]
    assert not any(result.sme_exists for result in results)
    for x, result in zip(samples, results, strict=True):
        # Buhl's condition, true of 2 orders in 3: the variables' lines in the plane are not in the cycle's order.
        order = np.argsort(np.arctan(x[1] / x[0]))
        assert result.mle_exists == ((order[0] - order[2]) % 2 == 1)


def test_estimating_the_mean_costs_a_row():
    x = np.random.default_rng(0).standard_normal((3, 4))
    assert estimability(CYCLE, x, mean=0).sme_exists
    assert not estimability(CYCLE, x).sme_exists


def test_chance_that_the_sme_is_definite():
    K = np.eye(4) + 0.45 * CYCLE.adjacency().toarray()
    few, some, many = (chance_definite(K, n, draws=100, rng=0) for n in (2, 3, 200))
    assert (few.existed, some.existed, many.value) == (0, 100, 1)
    rows = gg.gallery.sample(K, 300, rng=0).reshape(100, 3, 4)
    assert 0 < some.definite == sum(gg.fit(x, CYCLE, mean=0, method="sme").positive_definite for x in rows) < 100
    assert chance_definite(K, 2, Symmetry([((0, 1),)]), draws=2).existed == 0
    fit = gg.fit(rows.reshape(-1, 4), Symmetry([((0, 1, 2, 3),)]))
    assert chance_definite(fit, 1, draws=20, rng=0).value == 1


def test_jordan_models():
    swap = [{0: 2, 2: 0}]
    assert is_jordan(Symmetry(swap)) and is_jordan(nx.empty_graph(3))
    assert not is_jordan(ColoredGraph.from_symmetry(swap, CYCLE)) and not is_jordan(CYCLE)
    twins = [(k, k + 100) for k in range(100)]
    assert is_jordan(ColoredGraph(twins, [[pair] for pair in twins]))
    assert not is_jordan(ColoredGraph([range(200)], [[pair] for pair in twins]))
    star = gg.gallery.star(20_000, rng=0)
    assert not is_jordan(LinearModel([star, -sparse.eye_array(20_000)]))
    assert is_jordan(LinearModel([sparse.block_diag([e] * 50) for e in four_parameters(-1)]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: estimability(ColoredGraph.from_colors(CYCLE, kind="rcor")), "no SME"),
        (lambda: estimability([]), "no vertices"),
        (lambda: estimability(LinearModel([np.diag([1, -1])])), "no positive definite member"),
        (lambda: chance_definite(np.eye(3), 0), "n must be a whole number"),
        (lambda: chance_definite(np.eye(3), 5, CYCLE), "4 variables"),
        (lambda: chance_definite(-np.eye(3), 5), "not positive definite"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("precision", "n", "message"),
    [([1, 2], 3, "square"), ([[1, 1], [0, 1]], 3, "must be symmetric"), (np.eye(2), 10**14, "smaller n")],
)
def test_a_simulation_refuses_what_it_cannot_draw(precision, n, message):
    with pytest.raises(gg.InputError, match=message):
        gg.chance_definite(precision, n)


def test_a_bad_seed_is_refused():
    with pytest.raises(gg.InputError, match="rng must be"):
        gg.estimability("a:b", rng="a")
    with pytest.raises(gg.InputError, match="rng must be"):
        gg.chance_definite(np.eye(2), 3, rng=-1)

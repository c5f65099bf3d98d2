"""The search for colors: true optima on small graphs, and planted colorings on large ones."""

from itertools import product

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import gaussgraph as gg
from gaussgraph.api.learn_colors import learn_colors
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.search.colors.criterion import Charge
from gaussgraph.search.colors.segments import segment
from tests.reference import cases, covariance

BUTTERFLY = "mechanics:vectors:algebra + algebra:analysis:statistics"
MARKS = gg.gallery.example("marks")


@pytest.mark.parametrize("case", cases("stepwise", lambda case: "best_colo" in case["id"]))
def test_the_best_coloring_of_the_marks(case):
    expected, criterion = case["expected"], case["search"]["criterion"]
    best = ColoredGraph(expected["vertex_classes"], expected["edge_classes"])
    assert learn_colors(MARKS, BUTTERFLY, criterion=criterion).model == best
    fit = learn_colors(covariance(case), BUTTERFLY, criterion=criterion)
    price = np.log(88) if criterion == "bic" else 2
    value = -2 * fit.log_likelihood - 5 * fit.n * np.log(2 * np.pi) + price * fit._fitted.space.dimension
    assert value == pytest.approx(expected["criterion"], abs=1e-6)


def partitions(count):
    return [c for c in product(range(count), repeat=count) if all(c[k] <= max((-1, *c[:k])) + 1 for k in range(count))]


@pytest.mark.parametrize("seed", range(3))
def test_against_every_coloring_of_a_path(seed):
    graph = gg.Graph([(0, 1), (1, 2), (2, 3)])
    rng = np.random.default_rng(seed)
    K = graph.pattern.dense(np.concatenate((rng.uniform(1, 2.5, 4), rng.uniform(-0.5, 0.5, 3))))
    x = gg.gallery.sample(K, 100, rng=rng)
    fits = [gg.fit(x, ColoredGraph.from_colors(graph, *pair)) for pair in product(partitions(4), partitions(3))]
    for criterion in ("partition", "bic", "aic"):
        charge, found = Charge(criterion, 100, 4, 3), learn_colors(x, graph, criterion=criterion)
        best = min(charge(fit.model.colors) - 2 * fit.log_likelihood for fit in fits)
        assert found.search.charge - 2 * found.log_likelihood == pytest.approx(best)


def test_segments_are_optimal():
    rng, ones = np.random.default_rng(0), np.ones(9, np.int64)
    for criterion in ("partition", "aic") * 10:
        values, charge = np.cumsum(rng.uniform(0.2, 3, 9)), Charge(criterion, 20, 9, 0)

        def cost(labels, values=values, charge=charge):
            labels = np.unique(labels, return_inverse=True)[1]
            return ((values - (np.bincount(labels, values) / np.bincount(labels))[labels]) ** 2).sum() + charge(labels)

        best = min(cost(np.cumsum((0, *cuts))) for cuts in product((0, 1), repeat=8))
        assert cost(segment(values, 1.0 * ones, ones, ones, charge)) == pytest.approx(best)


def planted(K, diagonal, off, shares, rng):
    graph = gg.Graph.from_adjacency(K)
    p, m = graph.pattern.p, len(graph.edges)
    entries = np.concatenate([rng.choice(v, k, p=shares) for v, k in ((diagonal, p), (off, m))])
    return graph, entries, graph.pattern.matrix(entries)


def agreement(fit, entries):
    labels, p = np.unique(entries, return_inverse=True)[1], len(fit.names)
    return min(adjusted_rand_score(labels[side], fit.model.colors[side]) for side in (slice(p), slice(p, None)))


@pytest.mark.parametrize(
    ("diagonal", "off", "shares"),
    [
        ([1, 1.5, 2], [-0.2, 0.1, 0.24], None),
        ([1, 1.3, 3], [0.2, 0.05, -0.15], [0.95, 0.04, 0.01]),
        ([1], [-0.249], None),
    ],
)
def test_a_planted_lattice(diagonal, off, shares):
    graph, entries, K = planted(gg.gallery.classic_lattice(400), diagonal, off, shares, np.random.default_rng(0))
    assert agreement(learn_colors(gg.gallery.sample(K, 10_000, rng=1), graph), entries) >= 0.97


def test_all_distinct():
    K = gg.gallery.hubs(150, rng=0).toarray() + np.diag(np.linspace(0, 1, 150))
    graph = gg.Graph.from_adjacency(K)
    graph_entries = graph.pattern.entries(K)
    fit = learn_colors(gg.Covariance(np.linalg.inv(K), 10**14, ddof=0), graph)
    assert fit._fitted.space.dimension == len(np.unique(graph_entries))


def test_one_row_of_a_stationary_field():
    graph = gg.Graph.from_adjacency(gg.gallery.classic_lattice(900))
    assert learn_colors(gg.gallery.sample_classic_lattice(900, 1, rng=0), graph, mean=0)._fitted.space.dimension == 2


def test_two_rows_tell_very_different_variances_apart():
    graph, entries, K = planted(gg.gallery.classic_lattice(400), [1, 1000], [0.2], None, np.random.default_rng(0))
    assert agreement(learn_colors(gg.gallery.sample(K, 2, rng=0), graph, mean=0), entries) > 0.5


def test_plain_bic_splits_a_large_class():
    graph, x = gg.Graph.from_adjacency(K := gg.gallery.classic_lattice(225)), gg.gallery.sample(K, 1000, rng=0)
    assert learn_colors(x)._fitted.space.dimension <= 3
    assert learn_colors(x, graph, criterion="bic")._fitted.space.dimension > 4


def test_common_units_and_column_order_do_not_matter():
    graph, _, K = planted(gg.gallery.classic_lattice(100), [1, 2], [0.2, -0.1], None, rng := np.random.default_rng(0))
    x, order = gg.gallery.sample(K, 300, rng=rng), rng.permutation(100)
    moved = gg.Covariance(1e-8 * np.cov(x[:, order].T), 300, order.tolist())
    assert learn_colors(moved, graph).model == learn_colors(x, graph, refit="sme").model


def test_a_learned_coloring_has_no_p_values():
    fit = learn_colors(MARKS)
    assert "colors by BIC with a charge" in fit.summary()
    assert "p_value" not in fit.join_tests()
    with pytest.raises(gg.InputError, match="chosen from the same data"):
        _ = fit.split(max(fit.model.edge_classes, key=len)[0]).test


def test_a_graph_without_edges():
    x = np.random.default_rng(0).standard_normal((500, 4)) * [1, 5, 1, 5]
    assert learn_colors(x, []).model.vertex_classes == [[0, 2], [1, 3]]


def test_refusals():
    with pytest.raises(gg.InputError, match="criterion must be"):
        learn_colors(MARKS, BUTTERFLY, criterion="ebic")
    x = np.random.default_rng(0).standard_normal((5, 6000))
    with pytest.raises(gg.InputError, match="squared degrees"):
        learn_colors(x, [(0, k) for k in range(1, 6000)])
    with pytest.raises(gg.NotEstimableError, match="no variation in 1"):
        learn_colors(x[:, :3] * [1, 0, 1], [(0, 1)])

"""The default search's last steps, on the likelihood's evidence, and its note on an empty graph."""

import re

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.search.calibrated import likelihood
from gaussgraph.search.calibrated.search import calibrated_search
from tests.problems import accuracy, problem, questionnaire

# Frets' heads, with the two sons as variables 0, 1 and 2, 3.
FRETS = np.array(
    [[1, 0.735, 0.711, 0.704], [0.735, 1, 0.693, 0.709], [0.711, 0.693, 1, 0.839], [0.704, 0.709, 0.839, 1]]
)
ACROSS = [(0, 2), (0, 3), (1, 2), (1, 3)]


def search(R, n, *, dof=None, forced=(), forbidden=(), **options):
    forced, forbidden = (Pattern.from_pairs(len(R), list(pairs)) for pairs in (forced, forbidden))
    return calibrated_search(MatrixMoments(R, n, dof or n - 1), forced=forced, forbidden=forbidden, **options)


def edges(*arguments, **options):
    return set(map(tuple, search(*arguments, **options).pattern.edges.tolist()))


def measured(R, n, graph, needed=0.0):
    pairs = Pattern.complete(len(R)).edges.copy()
    present = Pattern.from_pairs(len(R), graph).locate(*pairs.T) >= 0
    statistics, agreements, shapes = np.zeros(len(pairs)), np.zeros(len(pairs)), (np.zeros(len(R)),) * 2
    fitted = likelihood.measure(R, np.full(len(pairs), needed), pairs, present, n - 1, shapes, statistics, agreements)
    return fitted and dict(zip(map(tuple, pairs.tolist()), zip(statistics, agreements, strict=True), strict=True))


def test_the_graph_of_frets_passes_its_own_test(interpreted):
    frets = gg.gallery.example("frets")
    assert gg.fit(frets, gg.learn(frets).graph).test().p_value > 0.05


@pytest.mark.parametrize(
    ("pair", "given", "counted"), [((0, 1), [2], 1), ((0, 3), [2], 1), ((2, 3), [], 0), ((0, 4), [], 0)]
)
def test_between_chordal_graphs_the_statistic_is_that_of_a_partial_correlation(pair, given, counted):
    R = np.corrcoef(np.random.default_rng(0).standard_normal((30, 5)).cumsum(axis=1).T)
    K = np.linalg.inv(R[np.ix_([*pair, *given], [*pair, *given])])
    expected = -(27.5 - counted) * np.log1p(-(K[0, 1] ** 2) / (K[0, 0] * K[1, 1]))
    assert measured(R, 30, [(0, 1), (0, 2), (1, 2), (2, 3)])[pair][0] == pytest.approx(expected, rel=1e-4)


def test_on_a_lattice_the_statistics_are_near_the_likelihood_ratios_and_below_their_bounds():
    X, truth = problem(gg.gallery.stiff, 9, 200)
    R, base = np.corrcoef(X.T), gg.fit(X, truth).log_likelihood
    bounds = measured(R, 200, truth.edges, np.inf)
    for pair, (statistic, _) in measured(R, 200, truth.edges).items():
        other = gg.fit(X, gg.Graph(sorted(set(truth.edges) ^ {pair}), range(9)))
        assert statistic == pytest.approx(2 * abs(other.log_likelihood - base), rel=0.25, abs=0.01)
        assert statistic <= bounds[pair][0] + 1e-9


def test_only_other_paths_suggest_a_sign():
    found = measured(FRETS, 25, [(0, 1), (0, 2), (1, 2), (2, 3)])
    assert found[0, 1][1] > 0.9 and abs(found[2, 3][1]) < 0.01


def test_a_graph_with_no_mle_is_not_measured():
    R = np.corrcoef(np.random.default_rng(0).standard_normal((4, 5)).T)
    assert not measured(R, 4, Pattern.complete(5).edges)


def test_components_are_joined_at_any_size():
    found = edges(np.kron(np.eye(60), FRETS), 40)
    assert len(found) == 180 and all(i // 4 == j // 4 for i, j in found)


@pytest.mark.parametrize("copies", [1, 60])
def test_the_finish_keeps_the_rules(copies):
    R, n, p = np.kron(np.eye(copies), FRETS), 25 if copies == 1 else 36, 4 * copies
    discounts = np.ones((p, p))
    discounts[:2, 2:4] = discounts[2:4, :2] = 0.3
    assert edges(R, n) & set(ACROSS)
    assert edges(R, n, start=Pattern.from_pairs(p, [(0, 1), (2, 3)])) & set(ACROSS)
    assert not edges(R, n, forbidden=ACROSS) & set(ACROSS)
    assert not edges(R, n, discounts=discounts) & set(ACROSS)
    assert not edges(R, n, sparsity=2.5) & set(ACROSS)
    assert not edges(R, n, shapes=(np.full(p, 3.0), np.full(p, 12.0))) & set(ACROSS)
    assert edges(R, n, forced=ACROSS) >= set(ACROSS)
    assert edges(R, 1000, dof=n - 1) == edges(R, n)


@pytest.mark.parametrize("seed", range(12))
def test_units_signs_and_order_do_not_matter(seed):
    X, _ = problem(questionnaire if seed % 2 else gg.gallery.stiff, 16, 200 if seed % 2 else 30, seed)
    rng = np.random.default_rng(seed)
    moved = X * 10 ** rng.uniform(-5, 5, 16) * rng.choice([-1, 1], 16)
    assert gg.learn({int(k): moved[:, k] for k in rng.permutation(16)}).graph == gg.learn(X).graph


@pytest.mark.parametrize("n", [200, 500])
def test_a_dense_graph_is_found_as_well_as_by_bic(n):
    problems = [problem(questionnaire, 20, n, seed) for seed in range(60)]
    (f1, false), (bic_f1, bic_false) = (
        np.mean([accuracy(gg.learn(x, method=method), truth) for x, truth in problems], axis=0)
        for method in ("calibrated", "stepwise")
    )
    assert f1 > bic_f1 - 0.015 and false < bic_false + 0.02


def stated_size(selection):
    return float(re.search(r"correlation of (0\.\d+)", selection.notes[0])[1])


@pytest.mark.parametrize("n", [25, 400])
def test_an_edge_of_the_stated_size_is_found_four_times_in_five(n):
    rng, root = np.random.default_rng(0), np.eye(6)
    size = stated_size(search(root, n))
    root[:2, 1] = size, np.sqrt(1 - size**2)
    found = [(0, 1) in edges(np.corrcoef((rng.standard_normal((n, 6)) @ root).T), n) for _ in range(400)]
    assert np.mean(found) == pytest.approx(0.8, abs=0.07)


def test_the_note_on_an_empty_graph():
    R = np.eye(8)
    assert "8 rows are too few to find anything" in gg.learn(gg.Covariance(R, 8)).summary()
    assert "at sparsity 10000" in search(R, 100, sparsity=1e4).notes[0]
    assert "beyond the forced ones" in search(R, 100, forced=[(0, 1)]).notes[0]
    discounted = stated_size(search(R, 400, discounts=np.full((8, 8), 0.25)))
    assert discounted == pytest.approx(stated_size(search(R, 100)), abs=0.02)
    assert not search(FRETS, 25).notes and not search(R[:1, :1], 25).notes
    assert not search(R[:2, :2], 25, forbidden=[(0, 1)]).notes

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.runtime.compiled import Steering
from gaussgraph.search.climbing.candidates import renewed
from gaussgraph.search.climbing.regressions import DEVIATE, OTHER, OWN, refresh
from gaussgraph.search.climbing.state import Source, starting_at
from tests.problems import accuracy, graph_of, problem

BUTTERFLY = gg.Graph.from_formula("mechanics:vectors:algebra + algebra:analysis:statistics")


def learn(data, **options):
    return gg.learn(data, refit="sme", **options)


def test_the_marks_give_the_butterfly(interpreted):
    assert gg.learn(gg.gallery.example("marks")).graph == BUTTERFLY


def test_regressions_match_least_squares():
    X, truth = problem(gg.gallery.random, 12, 80)
    R = np.corrcoef(X.T)
    none = Pattern.empty(12)
    vertices, start = starting_at(truth.pattern, none, none, 79)
    candidates = renewed(vertices, start, Pattern.complete(12).edges)
    refresh(Source(MatrixMoments(R, 80, 79), none, 0.0), vertices, candidates)
    assert len(candidates.pairs) == 66
    for pair, ends in zip(candidates.pairs, candidates.ends, strict=True):
        for (i, j), end in zip((pair, pair[::-1]), ends, strict=True):
            given = [k for k in truth.neighbors(i) if k != j]
            S = np.linalg.inv(np.linalg.inv(R[np.ix_([i, j, *given], [i, j, *given])])[:2, :2])
            r = S[0, 1] / np.sqrt(S[0, 0] * S[1, 1])
            z = np.sign(r) * np.sqrt(-(77.5 - len(given)) * np.log1p(-r * r))
            np.testing.assert_allclose(end[[OWN, OTHER, DEVIATE]], [S[0, 0], S[1, 1], z], atol=1e-9)


@pytest.mark.parametrize("sparsity", [0.7, 1, 2])
@pytest.mark.parametrize(("family", "p", "n"), [("random", 30, 200), ("stiff", 36, 60), ("star", 150, 80)])
def test_compiled_steering_makes_the_moves_of_pythons(monkeypatch, family, p, n, sparsity):
    X = gg.gallery.sample(getattr(gg.gallery, family)(p, rng=0), n, rng=0)
    whole = learn(X, sparsity=sparsity, forced=[(1, 2)])
    monkeypatch.setattr(Steering, "is_ready", False)
    steered = learn(X, sparsity=sparsity, forced=[(1, 2)])
    assert whole.graph == steered.graph and whole.search.allowance == pytest.approx(steered.search.allowance)


def test_recovers_the_six_families_with_few_false_edges():
    problems = [problem(family, 100, n, n) for family in gg.gallery.FAMILIES.values() for n in (200, 1000)]
    f1, false = np.mean([accuracy(learn(X), truth) for X, truth in problems], axis=0)
    assert f1 > 0.9
    assert false < 0.1


def test_enough_rows_give_the_exact_lattice():
    truth = graph_of(gg.gallery.classic_lattice(400))
    assert all(learn(gg.gallery.sample_classic_lattice(400, 4000, rng=seed)).graph == truth for seed in range(3))


@pytest.mark.parametrize(("p", "hubs", "n"), [(400, 1, 150), (600, 3, 500)])
def test_hubs_with_very_many_neighbors(p, hubs, n):
    X = np.random.default_rng(0).standard_normal((n, p))
    X[:, hubs:] += 0.8 * X[:, np.arange(hubs, p) % hubs]
    assert accuracy(learn(X), gg.Graph([(j % hubs, j) for j in range(hubs, p)], range(p)))[0] > 0.95


def test_a_random_walk_is_a_path():
    X = np.random.default_rng(0).standard_normal((200, 300)).cumsum(axis=1)
    assert accuracy(learn(X), gg.Graph([(k, k + 1) for k in range(299)]))[0] > 0.99


NOISE = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "t3": lambda rng, shape: rng.standard_t(3, shape),
    "five-point": lambda rng, shape: rng.integers(1, 6, shape),
    "skewed five-point": lambda rng, shape: rng.choice(5, shape, p=[0.7, 0.15, 0.08, 0.05, 0.02]),
}


@pytest.mark.parametrize("noise", NOISE.values(), ids=NOISE)
def test_independent_columns_give_no_edge(noise):
    rng = np.random.default_rng(0)
    shapes = [(60, 8)] * 60 + [(200, 200)] * 20
    assert np.mean([bool(learn(noise(rng, shape)).edges) for shape in shapes]) <= 0.1


def test_skewed_columns_are_searched_on_normal_scores_and_the_result_says_so():
    X, truth = problem(gg.gallery.lattice, 49, 600)
    ranked, plain = learn(np.exp(X)), learn(np.exp(X), transform="none")
    assert accuracy(ranked, truth)[0] > 0.95 > accuracy(plain, truth)[0]
    assert "normal scores" in ranked.summary()
    assert not learn(X).notes


@pytest.mark.parametrize(("method", "p"), [("calibrated", 64), ("forbes-lauritzen", 16)])
@pytest.mark.parametrize("seed", range(6))
def test_units_origin_and_order_do_not_matter(method, p, seed):
    X, _ = problem(list(gg.gallery.FAMILIES.values())[seed], p, 150, seed)
    X[:, ::3] = np.exp(X[:, ::3] / X[:, ::3].std(axis=0)) if seed % 2 else X[:, ::3]
    rng = np.random.default_rng(seed)
    moved = (X + rng.uniform(-1e4, 1e4, p)) * 10 ** rng.uniform(-5, 5, p) * rng.choice([-1, 1], p)
    shuffled = {int(k): moved[:, k] for k in rng.permutation(p)}
    assert learn(shuffled, method=method).graph == learn(X, method=method).graph


def test_rows_and_their_covariance_give_one_graph():
    X, _ = problem(gg.gallery.clusters, 100, 200)
    assert learn(X).edges == learn(gg.Covariance(np.corrcoef(X.T), 200)).edges


@pytest.mark.parametrize("method", ["calibrated", "forbes-lauritzen"])
def test_the_dial_makes_the_graph_sparser(method):
    X, _ = problem(gg.gallery.hubs, 25, 100)
    counts = [len(learn(X, method=method, sparsity=dial).edges) for dial in (0.6, 1, 2, 1e4)]
    assert counts[0] > counts[1] > counts[2] > counts[3] == 0


@pytest.mark.parametrize("method", ["calibrated", "forbes-lauritzen"])
def test_forced_and_forbidden_edges(method):
    X, truth = problem(gg.gallery.lattice, 16, 500)
    edges = learn(X, method=method, forced=[(0, 15)], forbidden=truth.edges[:5]).edges
    assert (0, 15) in edges
    assert not set(edges) & set(truth.edges[:5])
    with pytest.raises(gg.InputError, match="0, 1 is both forced and forbidden"):
        learn(X, forced=[(0, 1)], forbidden=[(1, 0)])


def test_forbidden_partners_do_not_hide_an_allowed_one():
    X = np.random.default_rng(0).standard_normal((2000, 200))
    X[:, 1:30] += X[:, :1]
    X[:, 199] += 0.3 * X[:, 0]
    forbidden = [(hub, j) for hub in (0, 199) for j in range(1, 30)]
    assert (0, 199) in learn(X, forbidden=forbidden).edges


def test_one_and_two_variables():
    X = np.random.default_rng(0).standard_normal((30, 2)).cumsum(axis=1)
    assert gg.learn(X[:, :1]).edges == []
    assert gg.learn(X).edges == [(0, 1)]


@pytest.mark.parametrize(("hubs", "p", "n"), [(2, 300, 500), (3, 600, 300)])
def test_hubs_that_share_their_leaves(hubs, p, n):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, p))
    X[:, hubs:] += X[:, :hubs] @ rng.choice([-0.7, 0.7], (hubs, p - hubs))
    assert accuracy(learn(X), gg.Graph([(i, j) for i in range(hubs) for j in range(i + 1, p)], range(p)))[0] > 0.99


@pytest.mark.parametrize("shape", [(16, 2000), (12, 100)])
def test_skewed_noise_in_very_few_rows(shape):
    assert not learn(np.random.default_rng(0).lognormal(size=shape)).edges
    with pytest.raises(gg.InputError, match="9 rows are too few"):
        learn(np.random.default_rng(0).lognormal(size=(9, 500)))


def chain(p, n):
    X = np.random.default_rng(0).standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + 0.75**0.5 * X[:, j]
    return X, gg.Graph([(k, k + 1) for k in range(p - 1)])


def test_false_edges_stay_under_a_tenth_on_a_long_chain():
    X, truth = chain(4000, 200)
    assert accuracy(learn(X), truth)[1] < 0.1


def test_a_lax_search_does_not_feed_on_its_own_false_edges():
    X, _ = chain(600, 60)
    usual, lax = learn(X), learn(X, sparsity=0.7)
    assert lax.search.allowance == usual.search.allowance
    assert len(usual.edges) < len(lax.edges) < 2 * len(usual.edges)

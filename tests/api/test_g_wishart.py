import pickle

import numpy as np
import pytest
from scipy import stats

import gaussgraph as gg
from gaussgraph.api.g_wishart import GWishart
from gaussgraph.bayes.gibbs.windows import plan_windows, sweep_windows
from gaussgraph.linalg.pattern import Pattern
from tests.reference import cases


def cycle(k, start=0):
    return [(start + v, start + (v + 1) % k) for v in range(k)]


K33 = [(a, b) for a in range(3) for b in range(3, 6)]
BUTTERFLY = [*cycle(3), *cycle(3, 2)]
# Two squares that share an edge, a pentagon on a shared vertex, a tail and an isolated vertex.
CHAINED = gg.Graph([*cycle(4), (2, 4), (4, 5), (5, 3), *cycle(5, 5), (9, 10)], range(12))


def correlated(p, r=0.7):
    scale = np.linspace(0.5, 2, p)
    return r ** np.abs(np.subtract.outer(range(p), range(p))) * np.outer(scale, scale)


def reference_law(case):
    given = case["input"]
    return GWishart(gg.Graph(case["model"]["edges"], given["variables"]), given["b"], given["D"])


@pytest.mark.parametrize("case", cases("gwishart_constants"))
def test_reference_constants(case):
    expected, law = case["expected"], reference_law(case)
    found = law.log_normalizer()
    assert found.method == ("exact" if case["model"]["decomposable"] else "fourier")
    assert abs(found.value - expected["log_constant"]) <= min(1e-3, found.error + 3 * expected["error"] + 1e-11)
    for method in ("monte-carlo", "laplace"):
        found = law.log_normalizer(method=method, draws=20_000)
        assert abs(found.value - expected["log_constant"]) <= found.error + 1e-11


@pytest.mark.parametrize(
    ("edges", "at_3", "at_20"),
    [
        (cycle(4), 9.2610508, 88.5516257),
        (cycle(5), 11.5385422, 110.6881073),
        (cycle(6), 13.8356456, 132.8256581),
        (K33, 18.2648372, 140.0486522),
    ],
)
def test_known_constants(edges, at_3, at_20):
    assert [GWishart(edges, delta).log_normalizer().value for delta in (3, 20)] == pytest.approx(
        [at_3, at_20], abs=1e-6
    )


@pytest.mark.parametrize("edges", [cycle(7), K33, [*cycle(6), (0, 3)], [*cycle(6), (0, 6), (2, 6), (4, 6)]])
def test_the_symmetries_of_a_diagonal_D_leave_the_integral_unchanged(edges):
    D = np.diag(np.linspace(1, 3, np.max(edges) + 1))
    difference = GWishart(edges, 2.5, D).log_normalizer() - GWishart(edges, 2.5, D + 1e-9).log_normalizer()
    assert abs(difference.value) < 1e-7


def test_the_standard_error_is_the_spread():
    law = GWishart(K33, 2.5, correlated(6, 0.9))
    truth = law.log_normalizer().value
    found = [law.log_normalizer(method="monte-carlo", draws=5000, rng=seed) for seed in range(40)]
    scores = np.array([(f.value - truth) / f.standard_error for f in found])
    assert abs(scores.mean()) < 0.5
    assert 0.6 < scores.std() < 1.4


def test_monte_carlo_stops_at_the_tolerance():
    law = GWishart(cycle(9), 4.5, correlated(9))
    found = law.log_normalizer(tolerance=5e-3)
    assert found.method == "monte-carlo"
    assert 1e-3 < found.error <= 5e-3


def test_the_constant_splits_over_prime_components():
    D = correlated(12)

    def of(vertices):
        edges = [edge for edge in CHAINED.edges if set(edge) <= set(vertices)]
        return GWishart(gg.Graph(edges, vertices), 3.5, D[np.ix_(vertices, vertices)]).log_normalizer().value

    parts = [[0, 1, 2, 3], [2, 3, 4, 5], [5, 6, 7, 8, 9], [9, 10], [11]]
    expected = sum(map(of, parts)) - of([2, 3]) - of([5]) - of([9])
    assert GWishart(CHAINED, 3.5, D).log_normalizer().value == pytest.approx(expected, abs=1e-6)


def test_large_delta_on_a_large_graph():
    K = gg.gallery.stiff(196, rng=0)
    law = GWishart(K, 5000.5, 5000 * np.linalg.inv(K.toarray()))
    sampled, laplace = (law.log_normalizer(method=method, draws=3000) for method in ("monte-carlo", "laplace"))
    assert abs(sampled.value - laplace.value) < sampled.error + laplace.error < 2


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units(unit):
    plain, scaled = (GWishart(cycle(4), 3, factor * correlated(4)) for factor in (1, unit))
    assert scaled.log_normalizer().value == pytest.approx(plain.log_normalizer().value - 10 * np.log(unit), abs=1e-8)
    assert scaled.mean() * unit == pytest.approx(plain.mean())


def test_the_largest_delta():
    fourier, laplace = (GWishart(cycle(4), 1e12).log_normalizer(method=method) for method in ("fourier", "laplace"))
    assert abs(fourier.value - laplace.value) <= fourier.error < 1


def test_missing_values_are_named():
    rows = np.random.default_rng(0).normal(size=(40, 4))
    assert not GWishart(cycle(4)).update(rows).notes
    rows[::7, 1] = np.nan
    assert "EM estimate" in repr(GWishart(cycle(4)).update(rows))
    assert repr(gg.log_bayes_factor(rows, cycle(4), cycle(3))).count("EM estimate") == 1
    assert "EM estimate" in gg.compare_models(rows, [cycle(4), cycle(3)])["note"][0]


def test_only_the_entries_on_the_graph_matter():
    D = correlated(4)
    junk = D + 50 * np.roll(np.eye(4), 2, axis=0)
    assert GWishart(cycle(4), 3, junk).log_normalizer() == GWishart(cycle(4), 3, D).log_normalizer()


def test_order_of_a_bare_edge_list():
    assert GWishart([(2, 0), (0, 1)], 3, np.eye(4)).names == (0, 1, 2, 3)
    from_one = GWishart([(1, 3), (1, 2)], 3, [1, 2, 4])
    assert from_one.names == (1, 2, 3)
    assert from_one.mean().diagonal() == pytest.approx([5, 2, 1])
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(correlated(3), columns=list("abc"))
    found = GWishart(gg.Graph([("c", "a")], list("cab")), 3, frame).mean()
    assert found == pytest.approx(GWishart([(0, 2)], 3, correlated(3)).mean()[np.ix_([2, 0, 1], [2, 0, 1])])


def test_the_complete_graph_gives_the_wishart_law():
    D = correlated(3)
    law, wishart = GWishart(cycle(3), 4.5, D), stats.wishart(6.5, np.linalg.inv(D))
    K = wishart.rvs(random_state=0)
    assert law.log_density(K) == pytest.approx(wishart.logpdf(K))
    assert law.mean() == pytest.approx(wishart.mean())
    assert law.mode() == pytest.approx(wishart.mode())


def test_density_outside_the_cone():
    law = GWishart(cycle(4))
    assert law.log_density(-np.eye(4)) == law.log_density(np.eye(4) + 0.1) == -np.inf
    assert law.log_density(np.eye(4)) == pytest.approx(-2 - 9.2610508)


def test_the_mode_solves_its_equation():
    D, pattern = correlated(12), CHAINED.pattern
    mode = GWishart(CHAINED, 7, D).mode()
    assert pattern.entries(5 * np.linalg.inv(mode)) == pytest.approx(pattern.entries(D), abs=1e-7)
    assert np.array_equal(pattern.dense(pattern.entries(mode)), mode)


def test_the_mean_is_the_gradient_of_the_constant():
    D, step = correlated(12), 1e-3 * np.cos(np.add.outer(range(12), range(12))) / 12
    higher, lower = (GWishart(CHAINED, 3, D + sign * step).log_normalizer().value for sign in (1, -1))
    mean = GWishart(CHAINED, 3, D).mean()
    assert mean.method == "fourier"
    assert (mean * step).sum() == pytest.approx(lower - higher, rel=1e-4)


def test_a_sampled_mean_reports_its_error():
    assert GWishart(cycle(9)).mean().method == "exact"
    assert GWishart(cycle(9)).mean() == pytest.approx(5 * np.eye(9))
    mean = GWishart(cycle(9), 3, np.eye(9) + 1e-9).mean(rng=0)
    assert mean.method == "monte-carlo"
    assert (np.abs(mean - 5 * np.eye(9)) <= 4 * mean.standard_errors).all()


def check_traces(law, entries, effective_size):
    """tr(KD) is χ², and each diagonal element of KD has the mean δ + degree."""
    pattern, D = law.graph.pattern, law.graph.pattern.entries(law.D)
    traces = entries @ (pattern.multiplicity * D)
    stride = int(np.ceil(len(entries) / effective_size))
    assert stats.kstest(traces[::stride], stats.chi2(pattern.p * law.delta + 2 * len(pattern.edges)).cdf).pvalue > 1e-3
    diagonals = np.array([pattern.matrix(row * D).sum(axis=1) for row in entries[:: max(1, len(entries) // 300)]])
    errors = diagonals.std(axis=0) / np.sqrt(min(len(diagonals), effective_size))
    assert (np.abs(diagonals.mean(axis=0) - law.delta - pattern.degrees) < 4.5 * errors).all()


@pytest.mark.parametrize(
    ("graph", "delta", "r", "method", "used"),
    [
        (BUTTERFLY, 2.3, 0.7, "auto", "exact"),
        (cycle(4), 3, 0.0, "auto", "exact"),
        (K33, 3, 0.9, "auto", "exact"),
        (CHAINED, 3.5, 0.7, "auto", "exact"),
        (cycle(4), 3, 0.0, "mcmc", "mcmc"),
        (CHAINED, 30, 0.99, "mcmc", "mcmc"),
    ],
)
def test_draws_have_the_known_trace_and_mean(graph, delta, r, method, used):
    law = GWishart(graph, delta, correlated(len(GWishart(graph).names), r))
    draws = law.sample(30_000 if used == "exact" else 4000, rng=0, method=method, edges_only=True)
    assert draws.method == used
    assert draws.effective_size > len(draws) / 5
    check_traces(law, draws, draws.effective_size)
    errors = draws.std(axis=0) / np.sqrt(draws.effective_size)
    assert (np.abs(draws.mean(axis=0) - law.mean(edges_only=True)) < 4.5 * errors).all()


def test_a_lattice_takes_the_chain_and_says_so():
    K = gg.gallery.lattice(100, rng=0)
    law = GWishart(K, 3, np.linalg.inv(K.toarray()))
    draws = law.sample(300, rng=0)
    assert draws.shape == (300, 100, 100)
    assert "Markov chain" in repr(draws)
    assert np.linalg.eigvalsh(draws[:20]).min() > 0
    assert np.array_equal(draws[-1] != 0, K.toarray() != 0)
    check_traces(law, draws[:, law.graph.pattern.rows, law.graph.pattern.columns], draws.effective_size)
    with pytest.raises(gg.InputError, match="Exact draws would take too long"):
        law.sample(1, method="exact")


def test_windows_sample_the_same_law():
    pattern = Pattern.from_matrix(gg.gallery.classic_lattice(144))
    law = GWishart(pattern, 6, pattern.matrix(np.where(pattern.multiplicity == 1, 1.0, 0.6)))
    windows, rng, D = plan_windows(pattern), np.random.default_rng(0), pattern.entries(law.D)
    assert len(windows) == 3
    K, draws = law.mode(edges_only=True), []
    for _ in range(620):
        sweep_windows(windows, K, law.delta, D, rng)
        draws.append(K.copy())
    check_traces(law, np.array(draws[20:]), 150)


def test_large_graphs_draw_on_their_edges():
    law = GWishart(gg.gallery.band(5000, rng=0), 3)
    assert law.sample(3, rng=0, edges_only=True).shape == (3, law.graph.pattern.size)
    with pytest.raises(gg.InputError, match="edges_only=True"):
        law.sample(100)
    assert GWishart(gg.gallery.classic_lattice(625)).sample(2, rng=0, edges_only=True).method == "mcmc"


@pytest.mark.parametrize("method", ["auto", "mcmc"])
def test_a_seed_gives_the_same_draws_on_any_number_of_threads(method, monkeypatch):
    found = []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(GWishart(cycle(5)).sample(500, rng=3, method=method))
    assert np.array_equal(*found)


def test_draws_pickle_and_behave_as_arrays():
    law = pickle.loads(pickle.dumps(GWishart(cycle(4))))
    draws = pickle.loads(pickle.dumps(law.sample(5, rng=0)))
    assert (draws.method, draws.effective_size) == ("exact", 5)
    assert type(draws[0]) is type(draws.mean(axis=0)) is type(2 * draws) is np.ndarray
    assert isinstance(draws.sum(), float)
    assert law.sample(0).shape == (0, 4, 4)


def test_the_update_is_conjugate():
    rows = np.random.default_rng(0).normal(size=(20, 4))
    prior = GWishart(gg.Graph(cycle(4), [3, 1, 0, 2]), 3, correlated(4))
    rows_in_order, after = rows[:, [3, 1, 0, 2]], prior.update(rows, mean=0)

    def log_evidence(K):
        likelihood = stats.multivariate_normal(cov=np.linalg.inv(K)).logpdf(rows_in_order).sum()
        return prior.log_density(K) + likelihood - after.log_density(K)

    assert np.ptp([log_evidence(K) for K in prior.sample(3, rng=0)]) < 1e-8
    assert prior.update(rows).delta == 22
    assert prior.update(scatter=rows_in_order.T @ rows_in_order, f=20).mode() == pytest.approx(after.mode())


FRUSTRATED = np.array([[1, 0.9, 0, -0.9], [0.9, 1, 0.9, 0], [0, 0.9, 1, 0.9], [-0.9, 0, 0.9, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GWishart(cycle(4), 2), "above 2"),
        (lambda: GWishart(cycle(4), np.nan), "above 2"),
        (lambda: GWishart(cycle(4), 3, np.eye(3)), "must be 4 × 4"),
        (lambda: GWishart(cycle(4), 3, np.tri(4)), "not symmetric"),
        (lambda: GWishart(cycle(4), 3, np.full((4, 4), np.nan)), "missing"),
        (lambda: GWishart("a:b + c", 3, [1, 1, -1]), "is not on 'c'"),
        (lambda: GWishart(cycle(4), 3, np.ones((4, 4))), "positive definite"),
        (lambda: GWishart(cycle(4), 3, FRUSTRATED).log_normalizer(), "no finite integral"),
        (lambda: GWishart(cycle(9)).log_normalizer(method="fourier"), "needs 6"),
        (lambda: GWishart(cycle(4)).log_normalizer(method="exact"), "must be one of"),
        (lambda: GWishart(cycle(4)).sample(-1), "whole number"),
        (lambda: GWishart(cycle(4)).update(), "either data"),
        (lambda: GWishart([]), "no vertices"),
        (lambda: GWishart(cycle(4), 1e300), "delta may be up to"),
        (lambda: GWishart(cycle(4), 3, [[1], [1, 2]]), "rows of one length"),
        (lambda: GWishart(cycle(4), 3, np.eye(4) * (1 + 1j)), "real"),
        (lambda: GWishart(cycle(4), 3, None), "not None"),
        (lambda: GWishart(cycle(4)).log_density(["a"] * 8), "matrix of numbers"),
        (lambda: GWishart(cycle(4)).sample(1, rng=-1), "rng must be"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()

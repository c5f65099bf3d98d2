import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

import gaussgraph as gg
from gaussgraph.linalg.nearest_correlation import nearest_correlation
from gaussgraph.moments.polychoric import MOST_VARIABLES, polychoric_correlations

FIVE = [0.2, 0.4, 0.6, 0.8]


def cut(latent, shares=FIVE):
    return np.searchsorted(ndtri(shares), latent / latent.std(axis=0)).astype(float)


def correlated(n, p, rho, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(p), rho + (1 - rho) * np.eye(p), n)


def from_table(table):
    table = np.array(table)
    return np.repeat(np.argwhere(table >= 0), table.ravel(), axis=0).astype(float)


def thresholds(column):
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    return np.concatenate(([-9], ndtri(counts.cumsum()[:-1] / counts.sum()), [9]))


def conditional(cuts, category, z, rho):
    return ndtr((cuts[category + 1] - rho * z) / np.sqrt(1 - rho**2)) - ndtr(
        (cuts[category] - rho * z) / np.sqrt(1 - rho**2)
    )


def best(log_likelihood):
    return minimize_scalar(lambda rho: -log_likelihood(rho), bounds=(-0.97, 0.97), options={"xatol": 1e-8}).x


@pytest.fixture(params=["by pair", "one n"])
def learned(request):
    def with_one_n(values):
        result = polychoric_correlations(values)
        return gg.learn(gg.Covariance(result.matrix, result.effective_n), refit="sme")

    return with_one_n if request.param == "one n" else lambda x: gg.learn(x, transform="polychoric", refit="sme")


@pytest.mark.parametrize("rho", [-0.9, -0.3, 0.0, 0.6])
def test_maximizes_the_likelihood_of_the_table(rho):
    z = correlated(400, 2, rho)
    x = np.column_stack((cut(z[:, 0], [0.1, 0.5, 0.7]), cut(z[:, 1], [0.3, 0.8])))
    x[:30, 0] = x[20:45, 1] = np.nan
    h, k = thresholds(x[:, 0]), thresholds(x[:, 1])
    cells, counts = np.unique(x[45:].astype(int), axis=0, return_counts=True)

    def log_likelihood(r):
        chances = [
            quad(lambda t, b=b: np.exp(-t * t / 2) * conditional(k, b, t, r), *h[a : a + 2])[0] for a, b in cells
        ]
        return counts @ np.log(chances)

    assert polychoric_correlations(x).matrix[0, 1] == pytest.approx(best(log_likelihood), abs=1e-6)


@pytest.mark.parametrize("rho", [-0.8, 0.1, 0.9])
def test_polyserial_maximizes_the_likelihood_given_normal_scores(rho):
    z = correlated(300, 2, rho)
    answers, scores = cut(z[:, 1], [0.15, 0.5, 0.9]), ndtri(rankdata(z[:, 0]) / 301)
    answers[:20] = np.nan
    given = (thresholds(answers), answers[20:].astype(int), scores[20:] / scores.std())
    result = polychoric_correlations(np.column_stack((np.exp(z[:, 0]), answers)))
    assert result.ordinal.tolist() == [False, True]
    assert result.matrix[0, 1] == pytest.approx(best(lambda r: np.log(conditional(*given, r)).sum()), abs=1e-6)


def test_matches_psych_on_two_items_of_bfi():
    # y <- na.omit(psych::bfi[, c("N1", "N2")]); table(y); psych::polychoric(y, correct = 0)$rho
    table = [
        [279, 198, 68, 75, 22, 9],
        [23, 252, 151, 152, 61, 10],
        [4, 49, 130, 168, 64, 9],
        [10, 22, 44, 235, 169, 28],
        [4, 11, 12, 63, 163, 78],
        [3, 0, 2, 12, 24, 153],
    ]
    assert polychoric_correlations(from_table(table)).matrix[0, 1] == pytest.approx(0.764645, abs=5e-5)


def test_continuous_columns_get_the_correlation_of_their_normal_scores():
    x = np.exp(correlated(50, 3, 0.5))
    result = polychoric_correlations(x)
    np.testing.assert_allclose(result.matrix, np.corrcoef(ndtri(rankdata(x, axis=0) / 51).T), atol=1e-12)
    assert result.effective_n == 50 and not result.ordinal.any() and "No column is ordinal" in result.notes[0]


def test_recovers_the_latent_matrix_whatever_the_kinds_order_and_coding():
    z = correlated(20_000, 5, 0.6)
    x = np.column_stack((cut(z[:, :2]), cut(z[:, 2], [0.8]), np.exp(z[:, 3:])))
    x[np.random.default_rng(1).random(x.shape) < 0.1] = np.nan
    matrix = polychoric_correlations(x).matrix
    np.testing.assert_allclose(matrix, 0.6 + 0.4 * np.eye(5), atol=0.025)
    order, signs = [3, 1, 4, 2, 0], np.array([1, -1, -1, 1, 1])
    recoded = polychoric_correlations(x[:, order] ** 3 * signs).matrix
    np.testing.assert_allclose(recoded, matrix[np.ix_(order, order)] * np.outer(signs, signs), atol=1e-7)


def test_many_columns_agree_with_their_pairs():
    x = cut(correlated(800, 60, 0.2))
    matrix = polychoric_correlations(x).matrix
    for pair in ([0, 59], [47, 48], [50, 55]):
        assert matrix[*pair] == pytest.approx(polychoric_correlations(x[:, pair]).matrix[0, 1], abs=1e-9)


@pytest.mark.parametrize(
    ("table", "low", "high"),
    [
        ([[50, 0], [0, 50]], 0.99, 0.9991),
        ([[0, 0, 30], [0, 30, 0], [30, 0, 0]], -0.9991, -0.99),
        ([[60, 20], [0, 20]], 0.7, 0.95),
        ([[194, 3], [3, 0]], -0.1, 0.0),  # an empty cell is what independence predicts here
    ],
)
def test_perfect_tables_stay_inside_and_are_reported(table, low, high):
    result = polychoric_correlations(from_table(table))
    assert low < result.matrix[0, 1] < high
    assert result.perfect.tolist() == [[0, 1]] and any("Empty cells" in note for note in result.notes)


def test_a_column_and_its_own_categories_are_perfect():
    z = correlated(200, 1, 0.0)
    result = polychoric_correlations(np.hstack((z, -cut(z))))
    assert result.matrix[0, 1] < -0.99 and result.perfect.tolist() == [[0, 1]]


def test_a_stray_answer_against_a_near_copy_is_survived():
    result = polychoric_correlations(from_table([[900, 9, 1], [9, 900, 9], [0, 9, 900]]))
    assert 0.98 < result.matrix[0, 1] < 1 and not len(result.perfect)


def test_an_indefinite_matrix_is_projected_and_the_distance_given():
    x = cut(correlated(25, 30, 0.3))
    result = polychoric_correlations(x)
    pairs = [(i, j) for i in range(30) for j in range(i)]
    moved = max(abs(polychoric_correlations(x[:, pair]).matrix[0, 1] - result.matrix[pair]) for pair in pairs)
    assert result.projection == pytest.approx(moved, abs=1e-7) and moved > 0.01
    assert np.linalg.eigvalsh(result.matrix)[0] > 0.0099 and (result.matrix.diagonal() == 1).all()
    assert any(f"{moved:.2g}" in note for note in result.notes)


def test_nearest_correlation_agrees_with_alternating_projections():
    matrix = np.array([[1, 0.9, 0.7, -0.4], [0.9, 1, -0.6, 0.3], [0.7, -0.6, 1, 0.8], [-0.4, 0.3, 0.8, 1]])
    current, correction = matrix, 0
    for _ in range(500):
        eigenvalues, vectors = np.linalg.eigh(current - correction)
        definite = vectors * np.maximum(eigenvalues, 0.01) @ vectors.T
        correction = definite - (current - correction)
        current = definite + np.diag(1 - definite.diagonal())
    np.testing.assert_allclose(nearest_correlation(matrix, 0.01), current, atol=1e-5)


@pytest.mark.parametrize(("shares", "missing"), [(FIVE, 0.0), ([0.5], 0.0), ([0.6, 0.8, 0.9], 0.2)])
def test_effective_n_gives_the_variance_of_null_correlations(shares, missing):
    rng = np.random.default_rng(0)
    x = cut(rng.standard_normal((1500, 60)), shares)
    x[rng.random(x.shape) < missing] = np.nan
    result = polychoric_correlations(x)
    assert result.effective_n * np.mean(result.matrix[np.triu_indices(60, 1)] ** 2) == pytest.approx(1, abs=0.1)


def test_independent_items_mostly_give_no_edges(learned):
    rng = np.random.default_rng(0)
    assert np.mean([not learned(cut(rng.standard_normal((200, 12)))).edges for _ in range(60)]) >= 0.87


def test_a_lattice_is_found_from_coarse_incomplete_answers(learned):
    precision = gg.gallery.lattice(36, rng=0)
    x = cut(gg.gallery.sample(precision, 1500, rng=0))
    x[np.random.default_rng(0).random(x.shape) < 0.2] = np.nan
    true = [precision[edge] != 0 for edge in learned(x).edges]
    assert sum(true) >= 57 and np.mean(true) >= 0.9


@pytest.mark.parametrize(
    ("rows", "value", "message"),
    [
        (slice(None), 3.0, "two different values.*Leave out 1"),
        (slice(None), np.nan, "Leave out 1"),
        (slice(1), np.inf, "infinite values in 1"),
        (slice(18, None), np.nan, "only 0 hold 0, 1"),
    ],
)
def test_refusals_name_the_columns(rows, value, message):
    x = cut(correlated(40, 3, 0.3))
    x[:20, 0] = np.nan
    x[rows, 1] = value
    with pytest.raises(gg.InputError, match=message):
        polychoric_correlations(x)


def test_too_many_columns_are_refused():
    with pytest.raises(gg.InputError, match="at most"):
        polychoric_correlations(np.zeros((5, MOST_VARIABLES + 1)))


@pytest.mark.parametrize(
    "observe",
    [
        lambda z: np.maximum(z, 0.8),
        lambda z: np.minimum(z, 0.0),
        lambda z: np.where(np.abs(z) < 1, 0, z),
        lambda z: np.digitize(z, np.linspace(0.5, 2.5, 15)),
    ],
    ids=["floor", "ceiling", "middle", "counts"],
)
def test_heavy_ties_do_not_weaken_the_correlations(observe):
    z = correlated(30_000, 4, 0.6)
    x = np.column_stack((observe(z[:, :2]), z[:, 2] > 0, z[:, 3].round(1)))
    result = polychoric_correlations(x)
    np.testing.assert_allclose(result.matrix, 0.6 + 0.4 * np.eye(4), atol=0.02)
    assert result.ordinal.tolist() == [True, True, True, False] and "In 2 of the columns" in result.notes[1]
    np.testing.assert_allclose(polychoric_correlations(-x).matrix, result.matrix, atol=1e-7)


def test_columns_that_lower_n_for_all_are_pointed_out():
    z = correlated(3000, 8, 0.2)
    x = cut(z)
    assert not any("lower n" in note for note in polychoric_correlations(x).effective_notes)
    x[:, 2], x[150:, 6] = z[:, 2] > 2.2, np.nan
    without = polychoric_correlations(np.delete(x, [2, 6], axis=1)).effective_n
    assert polychoric_correlations(x, "abcdefghijkl").effective_notes[-1].endswith(f"{without:,}. They are 'c', 'g'.")

import pickle

import numpy as np
import pytest
from scipy import stats

import gaussgraph as gg
from gaussgraph.api.score_match import score_match
from gaussgraph.families import Bingham, Gamma, NonNegativeGaussian, Polynomial, TorusGraph, VonMisesFisher, Weight

PATH = gg.Graph([(0, 1), (1, 2)])
FAMILIES = {
    "quartic": (Polynomial(4), [0.3, 1.0, 0.0, -0.5]),
    "half line": (Polynomial(3, lower=1.0), [-1.0, 1.0, -0.2]),
    "interval": (Polynomial(2, lower=-1.0, upper=2.0), [1.0, 0.5]),
    "gamma": (Gamma(), [0.8, 2.0]),
    "von Mises-Fisher": (VonMisesFisher(3), [1.0, -2.0, 0.5]),
    "Bingham": (Bingham(3), [2.0, 1.0, 0.0, -0.5, 0.7]),
    "non-negative": (NonNegativeGaussian(PATH), [1.0, 0.5, 1.5, -0.3, 1.0, 0.0, 0.5, -0.4]),
    "torus": (TorusGraph(PATH), [0.5, 0, 0, -0.4, 0, 0, 0.8, 0.3, -0.2, 0.6, 0, -0.7, 0.4, 0]),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_errors_fall_as_root_n_and_intervals_cover(name):
    (family, theta), repeats = FAMILIES[name], 80
    options = {"sweeps": 10} if hasattr(family, "pattern") else {}
    samples = family.sample(theta, repeats * 2000, rng=0, **options).reshape(repeats, 2000, -1)
    small, large = ([score_match(x[:n], family) for x in samples] for n in (500, 2000))
    errors = [np.sqrt(np.mean([(fit.theta - theta) ** 2 for fit in fits])) for fits in (small, large)]
    assert 1.55 < errors[0] / errors[1] < 2.6
    low, high = np.array([fit.intervals() for fit in large]).transpose(2, 0, 1)
    assert 0.9 < ((low < theta) & (theta < high)).mean() < 0.99
    pooled = score_match(samples.reshape(repeats * 2000, -1), family)
    assert (np.abs(pooled.theta - theta) < 4 * pooled.standard_errors).all() and pooled.in_parameter_space
    assert pickle.loads(pickle.dumps(pooled)).parameters.keys() == family.parameters(np.array(theta)).keys()


def test_samplers_against_known_laws():
    def close(x, law):
        return stats.kstest(np.ravel(x), law.cdf).pvalue > 0.001

    assert close(Polynomial(2).sample([3e4, -50.0], 5000, rng=0), stats.norm(300, 0.1))
    assert close(Polynomial(1, upper=0.0).sample([2.0], 5000, rng=0) * -1, stats.expon(0, 0.5))
    assert close(NonNegativeGaussian(1).sample([1.0, -30.0], 5000, rng=0), stats.truncnorm(30, np.inf, -30))
    x = Bingham(2).sample([1.5, 0.0], 5000, rng=0)
    assert close(2 * np.arctan(x[:, 1] / x[:, 0]), stats.vonmises(1.5))
    torus = TorusGraph(2)
    theta = np.array([0, 0, 0, 0, np.cos(1), -np.sin(1), np.sin(1), np.cos(1)]) * 2
    x = torus.sample(theta, 5000, rng=0, sweeps=3)
    assert close(np.angle(np.exp(1j * (x[:, 0] - x[:, 1] - 1))), stats.vonmises(2))
    assert [torus.parameters(theta)[key][0] for key in ("rotation", "lag", "reflection")] == pytest.approx([2, 1, 0])


def test_the_boundary_needs_its_weight():
    x = np.abs(np.random.default_rng(0).normal(size=50_000))
    assert score_match(x, NonNegativeGaussian(1)).theta == pytest.approx([1, 0], abs=0.06)
    assert score_match(x, NonNegativeGaussian(1, weight=Weight(0))).theta[0] > 2


def test_a_graph_picks_columns_by_name():
    x = np.random.default_rng(1).gamma(3, size=(200, 3))
    named = score_match(dict(zip("abc", x.T, strict=True)), NonNegativeGaussian(gg.Graph([("c", "a")])))
    numbered = score_match(x, NonNegativeGaussian(gg.Graph([(2, 0)])))
    expected = score_match(x[:, [2, 0]], NonNegativeGaussian(2))
    assert named.theta == pytest.approx(expected.theta) and numbered.theta == pytest.approx(expected.theta)
    assert named.names[-1] == "-K[c,a]"
    assert numbered.hyvarinen_score(x) == pytest.approx(expected.hyvarinen_score(x[:, [2, 0]]))


def test_parameter_spaces():
    heavy = np.random.default_rng(2).standard_cauchy(300)
    assert not score_match(np.abs(heavy), Polynomial(2, lower=0.0)).in_parameter_space
    family = NonNegativeGaussian(3)
    assert family.flaw(family.pack([[1, 3, 0], [3, 1, 0], [0, 0, 1]])) is None
    assert family.flaw(family.pack([[1, -0.8, -0.8], [-0.8, 1, 2], [-0.8, 2, 1]])) is None
    with pytest.raises(gg.InputError, match="cannot be normalized"):
        family.sample(family.pack([[1, -0.8, -0.8], [-0.8, 1, 0], [-0.8, 0, 1]]), 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Polynomial(3), "even"),
        (lambda: Polynomial(2, lower=1, upper=0), "order"),
        (lambda: Polynomial(2).sample([0, 1], 5), "decay"),
        (lambda: Gamma().sample([1.0], 5), r"shape \(2,\)"),
        (lambda: Gamma().sample([1.0, 1.0], 2.5), "whole number"),
        (lambda: score_match([0.0, 1.0, 2.0], Gamma(power=1)), "zeros"),
        (lambda: score_match(np.ones((5, 3)), Bingham(3)), "length 1"),
        (lambda: NonNegativeGaussian(PATH).pack(np.ones((3, 3))), "zero off"),
        (lambda: TorusGraph("abc"), "Graph"),
        (lambda: Weight(0.5), "power"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()


def test_doubtful_estimates_are_noted():
    assert "too small" in gg.score_match([0.0, 1.0], gg.families.Polynomial(2)).notes[0]
    degrees = np.random.default_rng(0).uniform(0, 360, (50, 2))
    assert "degrees" in gg.score_match(degrees, gg.families.TorusGraph(2)).notes[0]


@pytest.mark.parametrize("name", ["Bingham", "VonMisesFisher", "TorusGraph", "NonNegativeGaussian"])
def test_parameters_of_the_wrong_length_are_refused(name):
    with pytest.raises(gg.InputError, match="shape"):
        getattr(gg.families, name)(3).parameters([1.0, 2.0])

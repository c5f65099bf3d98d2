"""The posterior over graphs."""

from typing import Any

import numpy as np

from gaussgraph.api.law_inputs import matrix_entries, numbers_from
from gaussgraph.api.prior import Setting
from gaussgraph.arrays import Floats, Name, Seed
from gaussgraph.bayes.posterior import over_graphs
from gaussgraph.bayes.posterior.enumeration import MOST_VERTICES
from gaussgraph.bayes.posterior.problem import GraphPrior, default_edge_prior
from gaussgraph.bayes.posterior.runs import LEAST_SWEEPS
from gaussgraph.errors import InputError, check_choice, check_flags, checked_count, naming, real_above
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.results.posterior import Posterior
from gaussgraph.results.posterior_sentences import posterior_methods
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.randomness import generator
from gaussgraph.samples.factor_signs import factor_notes
from gaussgraph.treatments.plan import Plan
from gaussgraph.treatments.prepare import prepare

METHODS = ("auto", "enumerate", "mcmc")

_MOST_DRAWS = 10_000_000


def posterior(
    data: Any,
    *,
    method: str = "auto",
    decomposable: bool = False,
    delta: float = 3.0,
    D: Any = None,
    edge_prior: Any = None,
    standardize: bool = True,
    mean: Any = None,
    transform: str = "auto",
    robust: bool | None = None,
    adjust: Any = None,
    cluster: Any = None,
    weights: Any = None,
    chains: int = 4,
    sweeps: int | None = None,
    tolerance: float | None = None,
    draws: int = 1000,
    rng: Seed = 0,
) -> Posterior:
    """The posterior over graphs: how probable each edge is, and K averaged over graphs.

    Edges are independent beforehand, and K given the graph is `GWishart` (δ, D). The data are centered and
    standardized, so their scatter matrix is n - 1 times their correlations, with n - 1 degrees of freedom.

    Parameters
    ----------
    data
        An array of rows, a data frame, a file's path or a `Covariance`, with up to 1,000 variables.
    method
        ``"enumerate"`` weighs every graph, for up to six variables. ``"mcmc"`` runs chains from the learned graph.
        ``"auto"`` enumerates up to five variables, or six if `decomposable`.
    decomposable
        Allow only decomposable graphs.
    delta, D
        The prior of K. D is a positive definite matrix, a diagonal, or a multiple of the identity. The default is
        diagonal: δ - 2 times each variable's residual variance on the learned graph.
    edge_prior
        The prior probability of an edge, or a p × p matrix of them. The default is 2 / (p - 1), and at most 1/2.
    standardize
        If false, D and the marginal likelihoods refer to the data's own units. It changes nothing else.
    mean
        The known mean, which gives n degrees of freedom.
    transform, robust, adjust, cluster, weights
        As in `learn`. By default the posterior is that of the rows as the default search sees them, and K is rescaled
        to the variances of the values. ``robust=False`` takes the values as they are.
    chains, sweeps
        The number of chains, and the most sweeps for each. A sweep visits every pair. The default budget falls from
        600,000 at five variables to about 5,000 at 100, 300 at 400 and 144 from 600 on.
    tolerance
        The chains stop once no edge's Monte Carlo standard error is above this, and R-hat is at most 1.01.
        The default is 0.002 up to six variables, and then 0.01.
    draws
        How many draws of the graph and K to keep; fewer if the chains make fewer sweeps.
    rng
        The seed.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> result = posterior(gg.gallery.example("frets"), D=1)
    >>> result.edge_probabilities[0].round(3)
    array([0.   , 0.91 , 0.629, 0.512])
    """
    check_choice("method", method, METHODS)
    check_flags(decomposable=decomposable)
    chains, draws = checked_count("chains", chains, 2), checked_count("draws", draws, 1)
    plan = Plan(searches=robust is not False, allows_collinear=D is not None)
    sample = prepare(data, mean=mean, transform=transform, plan=plan.asking(robust, True, adjust, cluster, weights))
    p = len(sample.names)
    method = _chosen_method(method, p, decomposable)
    if draws > _MOST_DRAWS:
        raise InputError(f"draws may be up to {_MOST_DRAWS:,}, not {draws:,}.")
    sweeps = (
        over_graphs.default_sweeps(p, decomposable) if sweeps is None else checked_count("sweeps", sweeps, LEAST_SWEEPS)
    )
    tolerance = over_graphs.default_tolerance(p) if tolerance is None else real_above("tolerance", tolerance, 0)
    odds = _odds(edge_prior, sample.names)
    setting = Setting(sample, delta, D, standardize)
    problem = GraphPrior(setting.delta, setting.dense_D(), odds, setting.f, setting.dense_U())
    rng, notes = generator(rng), setting.notes + factor_notes(sample)
    with naming(sample.names), serial_blas():  # its idle threads would spin on the cores of the chains
        if method == "enumerate":
            outcome, chains = over_graphs.enumerate_graphs(problem, decomposable, draws, rng), 0
        else:
            outcome = over_graphs.sample_graphs(
                problem, setting.learned, decomposable, chains, sweeps, tolerance, draws, rng
            )
    if not outcome.converged:
        notes += (
            f"The budget of {sweeps:,} sweeps a chain ended before the Monte Carlo error fell to {tolerance:g} and "
            "R-hat to 1.01. Allow more sweeps, or rely only on the edges whose error is small.",
        )
    return Posterior(
        sample.names,
        setting.n,
        method,
        decomposable,
        chains,
        notes,
        outcome,
        setting.scale,
        standardize,
        setting.log_jacobian,
        sample.about.headings,
        sample.about.source,
        posterior_methods(sample, setting.moments.n, outcome, decomposable, chains, D is None),
    )


def _chosen_method(method: str, p: int, decomposable: bool) -> str:
    if not 2 <= p <= over_graphs.MOST_VARIABLES:
        raise InputError(
            f"A posterior over graphs takes from 2 to {over_graphs.MOST_VARIABLES:,} variables, not {p:,}. "
            "learn finds a single graph on any number."
        )
    if method == "enumerate" and p > MOST_VERTICES:
        raise InputError(
            f"Enumeration takes up to {MOST_VERTICES} variables, and {p:,} have 2^{p * (p - 1) // 2} graphs. "
            "Use method='mcmc'."
        )
    if method == "auto":
        return "enumerate" if p < MOST_VERTICES + decomposable else "mcmc"
    return method


def _odds(edge_prior: Any, names: tuple[Name, ...]) -> Floats:
    p = len(names)
    pairs = Pattern.complete(p)
    given = default_edge_prior(p) if edge_prior is None else edge_prior
    if not np.isscalar(given) and numbers_from("edge_prior", given).ndim == 2:
        probabilities = matrix_entries("edge_prior", given, names, pairs)[p:]
    else:
        probabilities = np.full(len(pairs.edges), real_above("edge_prior", given, 0))
    for wrong in probabilities[(probabilities <= 0) | (probabilities >= 1)][:1]:
        raise InputError(f"edge_prior must be above 0 and below 1, not {wrong:g}.")
    return pairs.dense(np.concatenate((np.ones(p), probabilities / (1 - probabilities))))

"""Questions about a model: how many rows it needs, whether its estimates exist, and whether they are explicit."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.api.fit import meet
from gaussgraph.arrays import Name, Seed, column_labels
from gaussgraph.errors import InputError, NotEstimableError, checked_count, listing, naming, refusing
from gaussgraph.estimators.likelihood.jordan import is_subalgebra
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.likelihood.starting_points import definite_member
from gaussgraph.estimators.score.score_matching import score_matching
from gaussgraph.existence.threshold import Bound, threshold_bounds, zero_mean_moments
from gaussgraph.gallery.sampling import sample
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.models.factor_graph import check_no_factors
from gaussgraph.models.graph import Graph
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.model_sources import Model, as_model, is_rcor
from gaussgraph.models.permutations import Symmetry
from gaussgraph.models.space import Space
from gaussgraph.results.estimability import DefiniteChance, Estimability
from gaussgraph.results.fit import Fit
from gaussgraph.runtime.memory import require_memory
from gaussgraph.runtime.progress import task
from gaussgraph.runtime.randomness import generator
from gaussgraph.samples.sample import Sample

_VALUES_PER_BATCH = 1 << 22


def is_jordan(model: Any) -> bool:
    """Whether the model holds I and is closed under A∘B = (AB + BA)/2.

    The SME and the MLE are then both Π(W)⁻¹, where Π projects on the model, and `fit` uses that closed form.

    >>> is_jordan("a:b:c + d:e"), is_jordan("a:b + b:c")
    (True, False)
    """
    model = as_model(model)
    return is_subalgebra(_space(model, model.vertices))


def estimability(model: Any, data: Any = None, *, mean: Any = None, rng: Seed = 0) -> Estimability:
    """The fewest zero-mean rows for which the SME exists, with the reason.

    Parameters
    ----------
    model
        A graph in any form, a `ColoredGraph` or a `LinearModel`.
    data
        If given, the result also says whether the SME exists for them, whether it is definite, and whether the MLE
        exists.
    mean
        The known mean of the data. It is estimated by default.
    rng
        Draws the points of a generic rank, which is needed only if the cheap bounds do not meet.

    Examples
    --------
    >>> estimability("a:b + b:c + c:d + d:a")
    The SME needs 3 rows if the mean is known, and one more if not.
    No fewer, because 8 parameters belong to the 4 variables 'a', 'b', 'c', 'd' alone, and with one row
      fewer their covariance has only 7 free values.
    No more, because the 3-core is empty: removing vertices of degree below 3, again and again, leaves none.
    This is proved.
    """
    sample, model = (None, as_model(model)) if data is None else meet(data, model, mean=mean)
    names = model.vertices if sample is None else sample.names
    space = _space(model, names)
    if isinstance(model, LinearModel):
        with naming(names):
            definite_member(space, np.ones(len(names)))
    lower, upper = threshold_bounds(space, generator(rng))
    reason = f"No fewer, because {_worded(lower, names)}.\nNo more, because {_worded(upper, names)}."
    result = Estimability(lower.rows, upper.rows, lower.doubt + upper.doubt, reason)
    return result if sample is None else _with_findings(result, space, sample)


def chance_definite(precision: Any, n: int, model: Any = None, *, draws: int = 1000, rng: Seed = 0) -> DefiniteChance:
    """Estimate by simulation the chance that the SME from n zero-mean rows exists and is positive definite.

    Parameters
    ----------
    precision
        The true K: a `Fit`, a data frame, or a dense or sparse matrix. A bare matrix is in the order of the model's
        ``vertices``, unless those are column numbers.
    model
        What is fitted to each sample. The default is the fit's model, or the graph of K.
    draws
        The number of samples. Each costs one SME.

    Examples
    --------
    >>> chance_definite([[2.0, 1.0], [1.0, 2.0]], 2, draws=20, rng=0).value
    1.0
    """
    n, draws = checked_count("n", n, 1), checked_count("draws", draws, 1)
    matrix, space = _truth(precision, model)
    stream, p = generator(rng), space.pattern.p
    require_memory(24.0 * n * p, f"One sample of {n:,} rows", "Use a smaller n.")
    existed = definite = 0
    batch = max(1, _VALUES_PER_BATCH // (n * p))
    with task("Simulating", draws) as advance:
        for start in range(0, draws, batch):
            for rows in sample(matrix, n * min(batch, draws - start), rng=stream).reshape(-1, n, p):
                advance(1)
                try:
                    theta = score_matching(space, zero_mean_moments(rows)).theta
                except NotEstimableError:
                    continue
                existed += 1
                definite += cholesky(space.pattern, space.expand(theta)) is not None
    return DefiniteChance(n, draws, existed, definite)


def _space(model: Model, names: tuple[Name, ...]) -> Space:
    check_no_factors(model, "The theory of existence")
    if is_rcor(model):
        raise InputError(
            "An RCOR model is not linear in K and has no SME. Ask about the same classes with kind='rcon'."
        )
    if not names:
        raise InputError("The model has no vertices.")
    return model.space(names)


def _worded(bound: Bound, names: tuple[Name, ...]) -> str:
    return bound.reason.replace("{variables}", listing([names[v] for v in bound.variables], 6))


def _with_findings(result: Estimability, space: Space, sample: Sample) -> Estimability:
    sample.check_complete("Deciding existence")
    moments = sample.complete.moments
    findings = [
        f"The data have {moments.n:,} rows, and the mean is {'estimated' if moments.dof < moments.n else 'known'}."
    ]

    def attempt(estimator: Any) -> Any:
        try:
            with naming(sample.names):
                return estimator(space, moments)
        except NotEstimableError as error:
            return findings.append(str(error))

    sme = attempt(score_matching)
    definite = sme is not None and cholesky(space.pattern, space.expand(sme.theta)) is not None
    if sme is not None:
        findings.append(f"The SME exists {'and is' if definite else 'but is not'} positive definite.")
    # A unique SME rules out every K with KW = 0, and the MLE needs only the semidefinite ones ruled out.
    mle = sme is not None or attempt(maximum_likelihood) is not None
    findings += [*["The MLE exists."] * mle, *(f"Note: {note}" for note in sample.about.notes)]
    return replace(result, sme_exists=sme is not None, sme_definite=definite, mle_exists=mle, findings=tuple(findings))


def _truth(precision: Any, model: Any) -> tuple[sparse.csr_array, Space]:
    """K, and the model on its variables."""
    names = getattr(precision, "names", column_labels(precision))
    if isinstance(precision, Fit):
        precision, model = precision.precision, precision.model if model is None else model
    with refusing("The precision is a square matrix of numbers, or a Fit."):
        matrix = sparse.csr_array(precision if sparse.issparse(precision) else np.asarray(precision, dtype=np.float64))
    p = matrix.shape[0]
    if matrix.shape != (p, p) or not p:
        raise InputError(f"The precision is a square matrix, but this has shape {matrix.shape}.")
    if not np.isfinite(matrix.data).all() or abs(matrix - matrix.T).max() > 1e-8 * abs(matrix).max():
        raise InputError("The precision must be symmetric, with no missing or infinite value.")
    names = range(p) if names is None and isinstance(model, Symmetry) else names
    model = Graph.from_adjacency(matrix, names) if model is None else as_model(model, names)
    if names is None:
        names = range(p) if set(model.vertices) <= set(range(p)) else model.vertices
    if matrix.shape != (len(names),) * 2:
        raise InputError(f"The model has {len(names):,} variables, but the precision has shape {matrix.shape}.")
    return matrix, _space(model, tuple(names))

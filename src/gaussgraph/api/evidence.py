"""Marginal likelihoods and Bayes factors of given models, and the posterior of K on a given graph."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from gaussgraph.api.g_wishart import GWishart
from gaussgraph.api.prior import Setting
from gaussgraph.arrays import Seed
from gaussgraph.bayes.constants.normalizer import LogIntegral
from gaussgraph.bayes.constants.symmetric import InvariantCone
from gaussgraph.bayes.laws.g_wishart import NORMALIZER_METHODS, TOLERANCE, Law
from gaussgraph.bayes.wishart import LOG_2PI
from gaussgraph.errors import InputError, check_choice, checked_count, listing, naming
from gaussgraph.models.factor_graph import check_no_factors
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import WORDS, as_graph, pattern_on
from gaussgraph.models.permutations import Symmetry
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.precision_posterior import PrecisionPosterior
from gaussgraph.runtime.randomness import generator
from gaussgraph.treatments.plan import CONCERNS, Plan
from gaussgraph.treatments.prepare import prepare

_WARNING = Plan(warns=CONCERNS, advice="posterior() treats them.")


def log_marginal_likelihood(
    data: Any,
    model: Any,
    *,
    delta: float = 3.0,
    D: Any = None,
    standardize: bool | None = None,
    mean: Any = None,
    method: str = "auto",
    rng: Seed = 0,
) -> LogIntegral:
    """log[(2π)^(-fp/2) C(δ + f, D + U) / C(δ, D)], where the scatter matrix U has f degrees of freedom.

    Parameters
    ----------
    data, delta, D, mean
        As for `posterior`. The default prior depends on the data, and not on the model.
    model
        A `Graph` or anything that gives one, or a `Symmetry`.
    standardize
        Whether D and the result refer to the standardized variables. By default they do for a graph, and do not for
        a symmetry, which is a statement about the data's own units.
    method, rng
        As for `GWishart.log_normalizer`.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> log_marginal_likelihood(gg.gallery.example("frets"), "l1:b1 + l2:b2", D=1)
    -123.04774... (exact)
    """
    return _log_likelihoods(data, [model], delta, D, standardize, mean, method, rng)[0]


def log_bayes_factor(data: Any, model: Any, against: Any, **options: Any) -> LogIntegral:
    """The log of the Bayes factor for `model` against another. The options are those of `log_marginal_likelihood`.

    >>> import gaussgraph as gg
    >>> log_bayes_factor(gg.gallery.example("frets"), "l1:b1 + l2:b2", "l1:l2 + b1:b2").value > 0
    True
    """
    first, second = _log_likelihoods(data, [model, against], **options)
    return first - second


def compare_models(data: Any, models: Mapping[Any, Any] | Iterable[Any], **options: Any) -> ResultTable:
    """The posterior probabilities of some graphs or symmetries that are equally likely beforehand, best first.

    `models` is a list, or a dict from labels to models. The options are those of `log_marginal_likelihood`.
    If any model is a `Symmetry`, the data keep their units.

    >>> import gaussgraph as gg
    >>> models = {"free": Symmetry(), "sons alike": Symmetry([(("l1", "l2"), ("b1", "b2"))])}
    >>> compare_models(gg.gallery.example("frets"), models)["model"].tolist()
    ['sons alike', 'free']
    """
    if isinstance(models, str) or not isinstance(models, Iterable):
        raise InputError(f"models is a list of models, or a dict from labels to models, not {models!r}.")
    labeled = dict(models) if isinstance(models, Mapping) else dict(enumerate(models))
    if not labeled:
        raise InputError("There are no models to compare.")
    results = _log_likelihoods(data, labeled.values(), **options)
    values = np.array([result.value for result in results])
    columns = {
        "model": name_column(list(labeled), np.arange(len(values))),
        "probability": softmax(values),
        "log_marginal_likelihood": values,
        "error": [result.error for result in results],
        "method": [result.method for result in results],
    }
    if results[0].notes:
        columns["note"] = [" ".join(results[0].notes)] * len(results)
    return ResultTable(columns).take(np.argsort(-values, kind="stable"))


def precision_posterior(
    data: Any,
    graph: Any,
    *,
    delta: float = 3.0,
    D: Any = None,
    standardize: bool = True,
    mean: Any = None,
    draws: int = 2000,
    rng: Seed = 0,
) -> PrecisionPosterior:
    """The posterior of K on a given graph, with credible intervals for the partial correlations.

    The options are those of `posterior`. The intervals come from `draws` draws.

    >>> import gaussgraph as gg
    >>> result = precision_posterior(gg.gallery.example("frets"), "l1:b1 + l2:b2", rng=0)
    >>> result.edge_table()["lower"].round(1)
    array([0.7, 0.5])
    """
    model = _graph(graph)
    setting = Setting(
        prepare(data, mean=mean, columns=_columns([model]), plan=_WARNING, sets_aside=False), delta, D, standardize
    )
    pattern = pattern_on(model, setting.names)
    prior = setting.D(pattern)
    with naming(setting.names):
        Law(pattern, setting.delta, prior)  # refuses an improper prior
    in_units = (prior + setting.U(pattern)) / pattern.outer(setting.scale)
    law = GWishart(Graph.from_pattern(pattern, setting.names), setting.delta + setting.f, pattern.matrix(in_units))
    sample = law.sample(checked_count("draws", draws, 10), rng=rng, edges_only=True)
    return PrecisionPosterior(law, law.graph, setting.n, sample, setting.notes, setting.sample.about.source)


def _graph(source: Any) -> Graph | str:
    check_no_factors(source, "The G-Wishart prior")
    return source if isinstance(source, str) and source in WORDS else as_graph(source)


def _log_likelihoods(
    data: Any,
    sources: Iterable[Any],
    delta: float = 3.0,
    D: Any = None,
    standardize: bool | None = None,
    mean: Any = None,
    method: str = "auto",
    rng: Seed = 0,
) -> list[LogIntegral]:
    check_choice("method", method, NORMALIZER_METHODS)
    models = [source if isinstance(source, Symmetry) else _graph(source) for source in sources]
    if standardize is None:
        standardize = not any(isinstance(model, Symmetry) for model in models)
    setting = Setting(
        prepare(data, mean=mean, columns=_columns(models), plan=_WARNING, sets_aside=False), delta, D, standardize
    )
    rng = generator(rng)
    value = setting.log_jacobian - setting.f * len(setting.names) / 2 * LOG_2PI
    constant = LogIntegral(value, notes=setting.notes)
    with naming(setting.names):
        return [
            constant + (_of_symmetry(setting, m) if isinstance(m, Symmetry) else _of_graph(setting, m, method, rng))
            for m in models
        ]


def _of_graph(setting: Setting, graph: Graph | str, method: str, rng: np.random.Generator) -> LogIntegral:
    pattern = pattern_on(graph, setting.names)
    D = setting.D(pattern)
    before, after = Law(pattern, setting.delta, D), Law(pattern, setting.delta + setting.f, D + setting.U(pattern))
    return after.log_constant(method, TOLERANCE, None, rng) - before.log_constant(method, TOLERANCE, None, rng)


def _of_symmetry(setting: Setting, symmetry: Symmetry) -> LogIntegral:
    cone = InvariantCone(symmetry.images(setting.names))
    units = 1.0 if setting.standardize else np.outer(setting.scale, setting.scale)
    D, U = setting.dense_D() / units, setting.dense_U() / units
    ratio = cone.log_constant(setting.delta + setting.f, D + U) - cone.log_constant(setting.delta, D)
    return LogIntegral(ratio - setting.log_jacobian)


def _columns(models: list[Any]) -> tuple[Any, ...] | None:
    """The variables of the graphs that list theirs, which must agree."""
    listed = [model.vertices for model in models if isinstance(model, Graph) and model.lists_vertices]
    for other in listed[1:]:
        if different := set(other) ^ set(listed[0]):
            raise InputError(
                f"The models need the same variables, but not all have {listing(sorted(different, key=str))}."
            )
    return listed[0] if listed else None

"""Finding the graph."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from gaussgraph.api.estimation import fit_space
from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, check_choice, listing, naming
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.names import matrix_in_order
from gaussgraph.models.space import Space
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.results.fit import Fit
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.memory import format_bytes
from gaussgraph.samples.complete import check_searchable
from gaussgraph.samples.incomplete import check_incomplete, search_incomplete_robustly
from gaussgraph.samples.prepare import TRANSFORMS, prepare
from gaussgraph.samples.sample import Dataset, IncompleteDataset, PolychoricDataset
from gaussgraph.search.calibrated.search import calibrated_search
from gaussgraph.search.forbes_lauritzen import forbes_lauritzen
from gaussgraph.search.selection import Selection

_PENALIZED = ("penalty", "penalize_diagonal", "criterion", "gamma", "folds", "rng", "whole_path", "tolerance")
OPTIONS = {
    "calibrated": ("sparsity",),
    "forbes-lauritzen": ("sparsity",),
    "stepwise": ("start", "criterion", "gamma", "direction", "decomposable"),
    "glasso": _PENALIZED,
    "lasso-sme": (*_PENALIZED, "diagonal_multiplier"),
}
"""The options that each method takes."""

_ALWAYS_AFFORDABLE = 2000
_MOST_AUTOMATIC_FLOPS = 1e11


def learn(
    data: Any,
    *,
    method: str = "calibrated",
    refit: str = "auto",
    forced: Any = None,
    forbidden: Any = None,
    mean: Any = None,
    transform: str = "auto",
    memory: int | str = DEFAULT_MEMORY,
    **options: Any,
) -> Fit:
    """Find which variables depend on each other directly, and fit that graph.

    Units, origin and column order never change the graph.

    Parameters
    ----------
    data
        An array of rows, a data frame, a file's path or a `Covariance`.
    method
        ``"calibrated"`` needs no tuning. The others are ``"forbes-lauritzen"``, ``"stepwise"``, ``"glasso"``
        and ``"lasso-sme"``.
    refit
        The final fit: ``"mle"``, or ``"sme"`` for standardized score matching. ``"auto"`` is the MLE unless its
        factorization is too costly, and for the two penalized methods the penalized estimate itself.
    forced, forbidden
        Edges that the graph must have, or must not have, in any form that gives a `Graph`.
    mean
        The known mean: a number, or one for each column. It is estimated by default.
    transform
        ``"auto"``: the calibrated search uses normal scores for columns that are far from Gaussian, and the fit uses
        the values as they are. ``"none"``: never rank. ``"normal-scores"`` or ``"polychoric"``: use those for both.
    memory
        The working memory beyond the data, in bytes or as text such as ``"8 GB"``.
    **options
        ``sparsity`` (default 1) sets the evidence that an edge needs in the calibrated and Forbes–Lauritzen
        searches: 2 gives a sparser graph and 0.7 a denser one.
        Stepwise search takes ``start``, ``criterion``, ``gamma``, ``direction`` and ``decomposable``.
        The penalized methods take ``penalty``, ``penalize_diagonal``, ``criterion``, ``gamma``, ``folds``, ``rng``,
        ``whole_path`` and ``tolerance``.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> fit = gg.learn(gg.gallery.example("marks"))
    >>> fit.graph.neighbors("mechanics")
    ['vectors', 'algebra']
    """
    _check_options(method, refit, options)
    check_choice("transform", transform, ("auto", *TRANSFORMS))
    applied = "none" if transform == "auto" else transform
    dataset = prepare(data, mean=mean, transform=applied, memory=memory)
    options |= _constraints(forced, forbidden, dataset)
    if method == "calibrated" and isinstance(dataset, PolychoricDataset):
        options["discount"] = dataset.discount
        dataset = dataset.by_pair
    if "penalty" in options:
        options["penalty"] = matrix_in_order("penalty", options["penalty"], dataset.names)
    with naming(dataset.names), serial_blas(dataset.is_small):
        selection = _search(method, dataset, options, rank=transform == "auto")
    graph, space = Graph.from_pattern(selection.pattern, dataset.names), Space(selection.pattern)
    if selection.estimate is not None and refit == "auto":
        estimator = "mle" if method == "stepwise" else method
        fitted = (estimator, space, selection.estimate, dataset.moments)
        return Fit(
            dataset.names,
            dataset.mean,
            graph,
            *fitted,
            search=selection.details,
            notes=dataset.notes + selection.notes,
            scale=dataset.scale,
        )
    estimator, notes = _affordable(space.pattern) if refit == "auto" else (refit, ())
    fit = fit_space(dataset, graph, space, estimator, standardize=True, search=selection.details)
    return replace(fit, notes=(*fit.notes, *selection.notes, *notes))


def _check_options(method: str, refit: str, options: dict[str, Any]) -> None:
    check_choice("method", method, OPTIONS)
    check_choice("refit", refit, ("auto", "mle", "sme"))
    for option in options.keys() - OPTIONS[method]:
        takers = [other for other in OPTIONS if option in OPTIONS[other]]
        hint = f"It belongs to {listing(takers)}." if takers else f"It takes {listing(OPTIONS[method], 20)}."
        raise InputError(f"The method {method!r} has no option {option!r}. {hint}")
    criterion = options.get("criterion")
    if "gamma" in options and method == "stepwise" and criterion != "ebic":
        raise InputError("gamma belongs to criterion='ebic'.")
    if "folds" in options and criterion != "cv":
        raise InputError("folds belongs to criterion='cv'.")
    if criterion == "cv" and isinstance(options.get("penalty"), Real):
        raise InputError("criterion='cv' chooses among penalties, but only one is given. Leave out either.")
    sparsity = options.get("sparsity", 1)
    if not isinstance(sparsity, Real) or not 0 < float(sparsity) < np.inf:
        raise InputError(
            f"sparsity is a positive number, above 1 for fewer edges and below for more, not {sparsity!r}."
        )


def _constraints(forced: Any, forbidden: Any, dataset: Dataset) -> dict[str, Any]:
    required, barred = _pattern(forced, dataset), _pattern(forbidden, dataset)
    for pair in required.edges[barred.locate(*required.edges.T) >= 0][:1]:
        raise InputError(f"The edge {listing([dataset.names[k] for k in pair])} is both forced and forbidden.")
    return {"forced": required, "forbidden": barred}


def _pattern(edges: Any, dataset: Dataset) -> Pattern:
    if edges is None:
        return Pattern.from_pairs(len(dataset.names), [])
    return as_graph(edges).space(dataset.names).pattern


def _search(method: str, dataset: Dataset, options: dict[str, Any], rank: bool) -> Selection:
    if method == "calibrated":
        return _calibrated(dataset, options, rank)
    table = dataset.table
    if method in ("glasso", "lasso-sme"):
        from gaussgraph.search.penalized.search import select_penalized

        # A penalty has an answer for collinear columns too, so those are not refused.
        check_searchable(table.source)
        rows = dataset.rows if options.get("criterion") == "cv" else None
        return select_penalized(method, table.exact, rows, **options)
    table.check()
    if method == "forbes-lauritzen":
        return table.run(partial(forbes_lauritzen, **options))
    from gaussgraph.search.stepwise.search import stepwise

    options["start"] = _start(dataset, options)
    return stepwise(table.exact, **options)


def _calibrated(dataset: Dataset, options: dict[str, Any], rank: bool) -> Selection:
    search = partial(calibrated_search, **options)
    if isinstance(dataset, IncompleteDataset):
        check_incomplete(dataset.incomplete)
        selection, unusual = search_incomplete_robustly(dataset.incomplete, search, options["forced"], rank=rank)
    else:
        dataset.table.check()
        selection, unusual = dataset.table.run_robustly(search, rank=rank)
        dataset.table.check_neighborhoods(selection.pattern, unusual)
    if not len(unusual):
        return selection
    return replace(selection, notes=(*selection.notes, skewness_note([dataset.names[k] for k in unusual], rank)))


def skewness_note(columns: list[Name], ranked: bool) -> str:
    """What the default search did about these columns."""
    action = "used their normal scores" if ranked else "asked more evidence of their edges"
    return f"Skewed or heavy-tailed: {listing(columns, 5)}. The search {action}; the fit is to the values themselves."


def _start(dataset: Dataset, options: dict[str, Any]) -> Pattern:
    """Where a stepwise search begins."""
    start = options.get("start")
    if start is None:
        search = partial(calibrated_search, forced=options["forced"], forbidden=options["forbidden"])
        return dataset.table.run(search).pattern
    if isinstance(start, str) and start in ("empty", "complete"):
        return Pattern.complete(len(dataset.names)) if start == "complete" else _pattern(None, dataset)
    return _pattern(start, dataset)


def _affordable(graph: Pattern) -> tuple[str, tuple[str, ...]]:
    """The estimator that ``refit="auto"`` means for this graph, and why if it is not the MLE."""
    if graph.p <= _ALWAYS_AFFORDABLE or ((cost := factor_cost(graph)).fits and cost.flops <= _MOST_AUTOMATIC_FLOPS):
        return "mle", ()
    remedy = 'Ask for refit="mle" to compute it anyway.' if cost.fits else "That is more than the free memory."
    return "sme", (
        f"This is the score matching estimate, because the MLE needs a factor of {format_bytes(cost.bytes)} and "
        f"{cost.flops:.0e} operations a step. {remedy}",
    )

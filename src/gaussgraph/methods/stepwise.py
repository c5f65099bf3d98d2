"""Stepwise search on the exact likelihood."""

from typing import Any, Literal

from gaussgraph.errors import InputError
from gaussgraph.methods.estimators import MLE
from gaussgraph.methods.records import Method, Option


def _search(sample: Any, forced: Any, forbidden: Any, start: Any = None, **options: Any) -> Any:
    from gaussgraph.models.graph_sources import pattern_on
    from gaussgraph.samples.default_search import default_search
    from gaussgraph.search.stepwise.search import check_size, stepwise

    if "gamma" in options and options.get("criterion") != "ebic":
        raise InputError("gamma belongs to criterion='ebic'.")
    check_size(len(sample.names), decomposable=bool(options.get("decomposable")))
    sample.complete.check()
    start = default_search(sample, forced, forbidden).pattern if start is None else pattern_on(start, sample.names)
    return stepwise(sample.complete.exact, start=start, forced=forced, forbidden=forbidden, **options)


STEPWISE = Method(
    "stepwise",
    _search,
    (
        Option("start", str, "A graph, 'empty' or 'complete'. The default is the calibrated search's graph.", True),
        Option("criterion", str, "aic, bic (the default) or ebic."),
        Option("gamma", float, "The weight of the EBIC. The default is 0.5."),
        Option("direction", Literal["forward", "backward", "both"], "The moves to make. The default is both."),
        Option("decomposable", bool, "Stay among decomposable graphs."),
    ),
    MLE,
)

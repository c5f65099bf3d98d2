"""The searches that `learn` offers, and the check of their options."""

from collections.abc import Iterable

from gaussgraph.errors import InputError, check_choice, listing
from gaussgraph.methods import penalized, predictive, score_searches, stepwise
from gaussgraph.methods.estimators import ESTIMATORS
from gaussgraph.methods.records import Estimator, Method, Option

METHODS = {
    method.name: method
    for method in (
        score_searches.CALIBRATED,
        score_searches.FORBES_LAURITZEN,
        stepwise.STEPWISE,
        penalized.GLASSO,
        penalized.LASSO_SME,
        predictive.PREDICTIVE,
    )
}


def all_options() -> dict[Option, list[str]]:
    """Each option, with the methods that take it."""
    takers: dict[Option, list[str]] = {}
    for method in METHODS.values():
        for option in method.options:
            takers.setdefault(option, []).append(method.name)
    return takers


def checked_method(name: str, options: Iterable[str]) -> Method:
    """The method of this name, if it takes these options."""
    check_choice("method", name, METHODS)
    own = [option.name for option in METHODS[name].options]
    for wrong in sorted(set(options) - set(own)):
        takers = [method for option, methods in all_options().items() if option.name == wrong for method in methods]
        hint = f"It belongs to {listing(takers)}." if takers else f"It takes {listing(own, 20) or 'none'}."
        raise InputError(f"The method {name!r} has no option {wrong!r}. {hint}")
    return METHODS[name]


def estimator_named(name: str) -> Estimator:
    """Any estimator that a fit can have."""
    return (ESTIMATORS | {m.estimator.name: m.estimator for m in METHODS.values() if m.estimator})[name]

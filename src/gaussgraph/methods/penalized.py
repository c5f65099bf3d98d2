"""The graphical lasso and penalized score matching."""

from functools import partial
from numbers import Real
from typing import Any

from gaussgraph.errors import InputError, checked_count
from gaussgraph.methods.records import Estimator, Method, Option

_OPTIONS = (
    Option("penalty", float, "The penalty on the correlation scale. The default chooses one."),
    Option("penalize_diagonal", bool, "Penalize the diagonal too."),
    Option("criterion", str, "ebic (the default) or cv."),
    Option("gamma", float, "The weight of the EBIC. The default is 0.5."),
    Option("folds", int, "The number of folds for the criterion cv. The default is 5."),
    Option("rng", None, "The seed that deals rows to folds. The default is 0."),
    Option("whole_path", bool, "Try every penalty, the default, or stop once the criterion has turned up."),
    Option("tolerance", float, "The bound on the residual. The default is 1e-11 up to 50 variables, and then 1e-6."),
)
_MULTIPLIER = Option("diagonal_multiplier", float, "Multiplies the diagonal of the correlations. The default is 1.")


def _search(name: str, sample: Any, penalty: Any = None, **options: Any) -> Any:
    from gaussgraph.models.names import matrix_in_order
    from gaussgraph.search.penalized.search import check_size, select_penalized

    validates = options.get("criterion") == "cv"
    if "folds" in options and not validates:
        raise InputError("folds belongs to criterion='cv'.")
    if validates and isinstance(penalty, Real):
        raise InputError("criterion='cv' chooses among penalties, but only one is given. Leave out either.")
    folds = checked_count("folds", options.get("folds", 5), 2) if validates else 0
    check_size(len(sample.names), folds, path=not isinstance(penalty, Real))
    penalty, rows = matrix_in_order("penalty", penalty, sample.names), sample.values() if validates else None
    sample.nominal.check(collinearity=False)  # a penalty has an answer for collinear columns too
    return select_penalized(name, sample.nominal.exact, rows, penalty=penalty, **options)


def _held(search: Any) -> dict[str, Any]:
    """A resample would choose a smaller penalty, and its estimates would then not scatter about the fit's."""
    return {"penalty": search.penalty, "criterion": None, "folds": None} if search.criterion else {}


def _method(options: tuple[Option, ...], estimator: Estimator) -> Method:
    search = partial(_search, estimator.name)
    return Method(estimator.name, search, options, estimator, allows_collinear=True, scheme="replacement", held=_held)


GLASSO = _method(_OPTIONS, Estimator("glasso", "the graphical lasso"))
LASSO_SME = _method(
    (*_OPTIONS, _MULTIPLIER), Estimator("lasso-sme", "lasso-penalized score matching", keeps_variances=True)
)

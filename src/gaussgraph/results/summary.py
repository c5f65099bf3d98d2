"""The printed account of a fit."""

from numbers import Integral
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from gaussgraph.errors import InputError, counted
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.results.estimates import errors_are_cheap
from gaussgraph.results.validity import obstacle

if TYPE_CHECKING:
    from gaussgraph.results.fit import Fit

_QUICK_FLOPS = 2e10
_METHODS = {
    "mle": "maximum likelihood",
    "ips": "maximum likelihood (iterative proportional scaling)",
    "sme": "score matching",
    "one-step": "score matching and one Newton step",
    "glasso": "the graphical lasso",
    "lasso-sme": "lasso-penalized score matching",
}


class Summary(str):
    """Text that shows as itself at the prompt, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def sizes(pattern: Pattern, n: int) -> str:
    """How every result states its size."""
    return f"{counted(pattern.p, 'variable')}, {counted(n, 'row')}, {counted(len(pattern.edges), 'edge')}"


def summarize(fit: "Fit", edges: int) -> Summary:
    if not isinstance(edges, Integral) or edges < 0:
        raise InputError(f"edges is the number of edges to show, not {edges!r}.")
    lines = [sizes(fit.space.pattern, fit.n)]
    if fit.search is not None:
        lines.append(f"Search: {fit.search}")
    method = _METHODS[fit.method] + (" on standardized variables" if fit.standardized else "")
    status = "converged" if fit.converged else "NOT CONVERGED"
    factored = fit.estimate.log_determinant is not None or factor_cost(fit.space.pattern).flops < _QUICK_FLOPS
    definite = "positive definite" if fit.positive_definite else "NOT POSITIVE DEFINITE"
    lines.append(f"Fit: {method}; {status} (residual {fit.residual:.0e}); {definite}")
    if factored and fit.positive_definite:
        lines += _likelihood_lines(fit)
    if fit.space.basis is not None and errors_are_cheap(fit):
        lines += ["", "Parameters:", fit.parameter_table().text(2 * edges)]
    if len(fit.space.pattern.edges):
        lines += ["", "Strongest edges:", fit.edge_table().text(edges)]
    if fit.notes:
        lines += ["", *(fill(f"Note: {note}", 100, subsequent_indent="  ") for note in fit.notes)]
    return Summary("\n".join(lines))


def _likelihood_lines(fit: "Fit") -> list[str]:
    """The criteria, and the deviance test where it is valid and W is quick to form."""
    lines = [f"Log-likelihood {fit.log_likelihood:,.2f}, AIC {fit.aic:,.2f}, BIC {fit.bic:,.2f}"]
    p = len(fit.names)
    if fit.df and fit.n * p * p < _QUICK_FLOPS and not obstacle(fit, likelihood=True) and np.isfinite(fit.deviance):
        test = fit.test()
        tail = (
            f"{fit.test(bartlett=True).p_value:.3g} with Bartlett's correction" if test.notes else f"{test.p_value:.3g}"
        )
        lines.append(f"Deviance {fit.deviance:,.2f} on {fit.df:,} df, p = {tail}")
    return lines

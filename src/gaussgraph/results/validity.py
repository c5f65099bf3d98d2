"""When a fit's standard errors and p-values mean what they say."""

from typing import TYPE_CHECKING

from gaussgraph.errors import GaussGraphError, InputError, NotEstimableError

if TYPE_CHECKING:
    from gaussgraph.results.fit import Fit

EFFICIENT = ("mle", "ips", "one-step")
"""The methods whose estimates have the large-sample law of the MLE."""


def obstacle(fit: "Fit", *, likelihood: bool = False, selected: bool = False) -> GaussGraphError | None:
    """Why the fit has no valid errors, if it has none.

    `likelihood` asks for an efficient estimate, and `selected` lets a learned model pass.
    """
    if fit.search is not None and not selected:
        return InputError(
            "This model was chosen from the same data, so ordinary errors, intervals and p-values would overstate the "
            "evidence for it. Fit it to rows that the search did not see: fit(new_rows, learned.model)."
        )
    if fit.method not in (*EFFICIENT, "sme"):
        return InputError(f"A penalized estimate ({fit.method}) is biased and has no standard errors. Refit the graph.")
    if likelihood and fit.method not in EFFICIENT:
        return InputError("Likelihood-ratio and score tests need the maximum of the likelihood. Use method='mle'.")
    if not fit.converged:
        return NotEstimableError("This fit did not converge, so its errors and tests would be wrong.")
    if not fit.positive_definite:
        return NotEstimableError("This estimate is not positive definite, so it has no errors. Use method='mle'.")
    return None


def check_valid(fit: "Fit", *, likelihood: bool = False, selected: bool = False) -> None:
    """Raise the `obstacle`, if there is one."""
    if error := obstacle(fit, likelihood=likelihood, selected=selected):
        raise error

"""What a fit's hidden factors explain, and which variables load on each."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import checked_count, counted
from gaussgraph.methods.fitted import Fitted
from gaussgraph.output.table import ResultTable, name_column

LEADING = 5


def factor_table(fit: Fitted, leading: int = LEADING) -> ResultTable:
    loadings = _standardized(fit)
    strongest = np.argsort(-np.abs(loadings), axis=0, kind="stable")[: checked_count("leading", leading, 1)]
    texts = [", ".join(f"{fit.names[i]} ({loadings[i, k]:+.2f})" for i in some) for k, some in enumerate(strongest.T)]
    return ResultTable(
        {
            "factor": np.arange(1, fit.space.factors + 1),
            "variance_share": (loadings**2).mean(axis=0),
            "leading_variables": np.array(texts, dtype=object),
        }
    )


def loading_table(fit: Fitted) -> ResultTable:
    return ResultTable({"node": name_column(fit.names, np.arange(len(fit.names))), **loading_columns(fit)})


def loading_columns(fit: Fitted) -> dict[str, Floats]:
    return {f"factor_{k}": column for k, column in enumerate(_standardized(fit).T, 1)}


def factor_shares(fit: Fitted) -> Floats:
    """The part of each variable's variance that the factors explain."""
    return (_standardized(fit) ** 2).sum(axis=1)


def factor_account(fit: Fitted) -> str:
    """How every result states the factors; empty if there are none."""
    if not (count := fit.space.factors):
        return ""
    return (
        f"{counted(count, 'hidden factor')} removed ({factor_shares(fit).mean():.0%} of the variance); "
        f"edges are direct dependences given {'it' if count == 1 else 'them'}"
    )


def factor_lines(fit: Fitted) -> list[str]:
    """The line of a summary's first paragraph, if there are factors."""
    return [f"Factors: {factor_account(fit)}"] if fit.space.factors else []


def _standardized(fit: Fitted) -> Floats:
    return fit.loadings / fit.moments.deviations[:, None] if fit.space.factors else fit.loadings

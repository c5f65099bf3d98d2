"""The printed account of a fit."""

from textwrap import fill
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gaussgraph.results.fit import Fit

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


def summarize(fit: "Fit", edges: int) -> Summary:
    lines = [f"{len(fit.names):,} variables, {fit.n:,} rows, {len(fit.space.pattern.edges):,} edges"]
    if fit.search is not None:
        lines.append(f"Search: {fit.search}")
    method = _METHODS[fit.method] + (" on standardized variables" if fit.standardized else "")
    status = "converged" if fit.converged else "NOT CONVERGED"
    definite = "positive definite" if fit.positive_definite else "NOT POSITIVE DEFINITE"
    lines.append(f"Fit: {method}; {status} (residual {fit.residual:.0e}); {definite}")
    if len(fit.space.pattern.edges):
        lines += ["", "Strongest edges:", fit.edge_table().text(edges)]
    if fit.notes:
        lines += ["", *(fill(f"Note: {note}", 100, subsequent_indent="  ") for note in fit.notes)]
    return Summary("\n".join(lines))

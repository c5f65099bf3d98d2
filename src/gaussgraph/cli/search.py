"""The options that say how a graph is found."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from gaussgraph.cli.options import SEARCH, given


@Parameter(name="*", group=SEARCH)
@dataclass(frozen=True)
class Search:
    """How to find the graph.

    Parameters
    ----------
    method
        The search. The default, calibrated, needs no tuning.
    sparsity
        Above 1 for a sparser graph, below 1 for a denser one.
    forced
        Edges that must be present: a formula such as 'a:b + b:c', or a file of edges.
    forbidden
        Edges that must be absent, given in the same way.
    refit
        The final estimator. The default, auto, is the MLE unless that is too costly.
    transform
        Work on normal scores or polychoric correlations. By default only the search ranks, and only skewed columns.
    penalty
        For glasso and lasso-sme: the penalty on the correlation scale. The default chooses one.
    penalize_diagonal
        For glasso and lasso-sme: penalize the diagonal too.
    criterion
        For stepwise: aic, bic or ebic. For glasso and lasso-sme: ebic or cv.
    gamma
        The weight of the EBIC.
    folds
        For the criterion cv. The default is 5.
    whole_path
        For glasso and lasso-sme: try every penalty, the default, or stop once the criterion has turned up.
    start
        For stepwise: a graph, 'empty' or 'complete'. The default is the calibrated search's graph.
    direction
        For stepwise.
    decomposable
        For stepwise: stay among decomposable graphs.
    """

    method: Literal["calibrated", "forbes-lauritzen", "stepwise", "glasso", "lasso-sme"] | None = None
    sparsity: float | None = None
    forced: str | None = None
    forbidden: str | None = None
    refit: Literal["auto", "mle", "sme"] | None = None
    transform: Literal["auto", "none", "normal-scores", "polychoric"] | None = None
    penalty: float | None = None
    penalize_diagonal: bool | None = None
    criterion: Literal["aic", "bic", "ebic", "cv"] | None = None
    gamma: float | None = None
    folds: int | None = None
    whole_path: Annotated[bool | None, Parameter(negative="--no-whole-path")] = None
    start: str | None = None
    direction: Literal["forward", "backward", "both"] | None = None
    decomposable: bool | None = None

    def options(self) -> dict[str, Any]:
        """Those that the user set, as `gaussgraph.learn` takes them."""
        return given(**vars(self))

    @property
    def inputs(self) -> tuple[str | None, ...]:
        """Those that may name a file, which no output is to replace."""
        return self.forced, self.forbidden, self.start


DEFAULT_SEARCH = Search()

"""``gaussgraph learn``."""

from pathlib import Path
from typing import Literal

from gaussgraph.cli.options import Reading, Writing, given


def learn(
    file: Path | None = None,
    /,
    *,
    method: Literal["calibrated", "forbes-lauritzen", "stepwise", "glasso", "lasso-sme"] = "calibrated",
    sparsity: float | None = None,
    forced: str | None = None,
    forbidden: str | None = None,
    refit: Literal["auto", "mle", "sme"] = "auto",
    transform: Literal["auto", "none", "normal-scores", "polychoric"] = "auto",
    mean: float | None = None,
    penalty: float | None = None,
    criterion: Literal["aic", "bic", "ebic", "cv"] | None = None,
    gamma: float | None = None,
    start: str | None = None,
    direction: Literal["forward", "backward", "both"] | None = None,
    decomposable: bool | None = None,
    reading: Reading = Reading(),
    writing: Writing = Writing(),
) -> None:
    """Find which variables depend on each other directly.

    Parameters
    ----------
    file
        A table with one column for each variable.
    method
        The search. The default needs no tuning.
    sparsity
        Above 1 for a sparser graph, below 1 for a denser one.
    forced
        Edges that must be present: a formula such as 'a:b + b:c', or a file of edges.
    forbidden
        Edges that must be absent, given in the same way.
    refit
        The final estimator.
    transform
        Work on normal scores or polychoric correlations. By default only the search ranks, and only skewed columns.
    mean
        The known mean of every column, such as 0.
    penalty
        For glasso and lasso-sme: the penalty on the correlation scale. The default chooses one.
    criterion
        For stepwise: aic, bic or ebic. For glasso and lasso-sme: ebic or cv.
    gamma
        The weight of the EBIC.
    start
        For stepwise: a graph, 'empty' or 'complete'. The default is the calibrated search's graph.
    direction
        For stepwise.
    decomposable
        For stepwise: stay among decomposable graphs.
    """
    from gaussgraph.api.learn import learn

    writing.check(reading.path(file), forced, forbidden, start)
    options = given(
        sparsity=sparsity,
        penalty=penalty,
        criterion=criterion,
        gamma=gamma,
        start=start,
        direction=direction,
        decomposable=decomposable,
    )
    common = given(method=method, refit=refit, forced=forced, forbidden=forbidden, mean=mean, transform=transform)
    writing.write(learn(reading.read(file), **common, **options))

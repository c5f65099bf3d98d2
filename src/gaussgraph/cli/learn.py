"""``gaussgraph learn``."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from gaussgraph.cli.options import Reading, Writing, given
from gaussgraph.errors import InputError


def learn(
    file: Path | None = None,
    /,
    *,
    method: Literal["calibrated", "forbes-lauritzen", "stepwise", "glasso", "lasso-sme"] | None = None,
    sparsity: float | None = None,
    forced: str | None = None,
    forbidden: str | None = None,
    refit: Literal["auto", "mle", "sme"] | None = None,
    transform: Literal["auto", "none", "normal-scores", "polychoric"] | None = None,
    mean: float | None = None,
    penalty: float | None = None,
    criterion: Literal["aic", "bic", "ebic", "cv"] | None = None,
    gamma: float | None = None,
    whole_path: Annotated[bool | None, Parameter(negative="--no-whole-path")] = None,
    start: str | None = None,
    direction: Literal["forward", "backward", "both"] | None = None,
    decomposable: bool | None = None,
    family: Literal["gaussian", "nonnegative", "torus"] = "gaussian",
    false_discovery_rate: float | None = None,
    angles: Literal["radians", "degrees"] | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
    reading: Reading = Reading(),
    writing: Writing = Writing(),
) -> None:
    """Find which variables depend on each other directly.

    Parameters
    ----------
    file
        A table with one column for each variable.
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
    mean
        The known mean of every column, such as 0.
    penalty
        For glasso and lasso-sme: the penalty on the correlation scale. The default chooses one.
    criterion
        For stepwise: aic, bic or ebic. For glasso and lasso-sme: ebic or cv.
    gamma
        The weight of the EBIC.
    whole_path
        For glasso and lasso-sme: try every penalty, the default, or stop once the criterion has turned up.
    start
        For stepwise: a graph, 'empty' or 'complete'. The default is the calibrated search's graph.
    direction
        For stepwise.
    decomposable
        For stepwise: stay among decomposable graphs.
    family
        The model: nonnegative for values of zero and above, torus for angles.
    false_discovery_rate
        For those two families: the share of false edges to allow. The default is 0.05.
    angles
        For the torus: the unit of the angles.
    memory
        The working memory beyond the data, such as 8GB. The default is 2GB.
    scheduler
        The address of a Dask scheduler whose workers are to do the arithmetic.
    """
    from gaussgraph.api.learn import learn

    writing.check(reading.path(file), forced, forbidden, start)
    options = given(
        sparsity=sparsity,
        penalty=penalty,
        criterion=criterion,
        gamma=gamma,
        whole_path=whole_path,
        start=start,
        direction=direction,
        decomposable=decomposable,
    )
    options |= given(method=method, refit=refit, transform=transform, mean=mean, memory=memory)
    options |= given(forced=forced, forbidden=forbidden, false_discovery_rate=false_discovery_rate, angles=angles)
    data = reading.read(file, memory)
    if family != "gaussian":
        return _learn_family(data, family, options, writing)
    if angles or false_discovery_rate:
        raise InputError("--angles and --false-discovery-rate go with --family torus or --family nonnegative.")
    if scheduler is None:
        return writing.write(learn(data, **options))
    from gaussgraph.cli.cluster import on_cluster

    with on_cluster(scheduler, data, memory) as table:
        writing.write(learn(table, **options))


def _learn_family(data: Any, family: str, options: dict[str, Any], writing: Writing) -> None:
    from gaussgraph.api.learn_family import learn_family

    usable = {"penalty", "false_discovery_rate", "angles", "edges", "top"}
    for option in sorted((options | given(**vars(writing))).keys() - usable):
        raise InputError(f"--{option} is for the Gaussian family, not for --family {family}.")
    writing.write(learn_family(data, family, **options))

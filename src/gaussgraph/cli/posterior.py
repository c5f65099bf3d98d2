"""``gaussgraph posterior``."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from gaussgraph.cli.options import Reading, Writing, given


def posterior(
    file: Path | None = None,
    /,
    *,
    method: Literal["auto", "enumerate", "mcmc"] = "auto",
    decomposable: bool = False,
    edge_prior: float | None = None,
    delta: float = 3.0,
    D: Annotated[float | None, Parameter(name="--D")] = None,
    mean: float | None = None,
    chains: int = 4,
    sweeps: int | None = None,
    tolerance: float | None = None,
    rng: Annotated[int, Parameter(alias="--seed")] = 0,
    edges: Path | None = None,
    top: int = 15,
    reading: Reading = Reading(),
) -> None:
    """Give the posterior probability of every edge.

    Parameters
    ----------
    file
        A table with one column for each variable.
    method
        Weigh every graph, or run Markov chains. The default enumerates up to five variables.
    decomposable
        Allow only decomposable graphs.
    edge_prior
        The prior probability of an edge. The default is 2 / (p - 1), and at most 1/2.
    delta
        The shape of the G-Wishart prior, above 2.
    D
        Take this multiple of the identity for the prior's D. The default is scaled to the data.
    mean
        The known mean of every column, such as 0.
    chains
        The number of Markov chains.
    sweeps
        The most sweeps over all pairs for each chain.
    tolerance
        The Monte Carlo standard error at which the chains stop.
    rng
        The seed.
    edges
        Write every pair to this CSV file, most probable first.
    top
        How many of the most probable edges to print.
    """
    from gaussgraph.api.posterior import posterior
    from gaussgraph.errors import InputError

    writing = Writing(edges=edges, top=top)
    writing.check(reading.path(file))
    if rng < 0:
        raise InputError(f"The seed must not be negative, and is {rng}.")
    prior = given(decomposable=decomposable, edge_prior=edge_prior, delta=delta, D=D, mean=mean)
    running = given(method=method, chains=chains, sweeps=sweeps, tolerance=tolerance, rng=rng)
    writing.write(posterior(reading.read(file), **prior, **running))

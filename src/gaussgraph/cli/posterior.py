"""``gaussgraph posterior``."""

from typing import Annotated, Literal

from cyclopts import Parameter

from gaussgraph.cli.options import File, Mean, Rng, Transform, given
from gaussgraph.cli.reading import DEFAULT_READING, Reading
from gaussgraph.cli.rows import DEFAULT_TREATING, Treating
from gaussgraph.cli.writing import DEFAULT_WRITING, Writing


def posterior(
    file: File = None,
    /,
    *,
    method: Literal["auto", "enumerate", "mcmc"] = "auto",
    decomposable: bool = False,
    edge_prior: float | None = None,
    delta: float = 3.0,
    D: Annotated[float | None, Parameter(name="--D")] = None,
    standardize: Annotated[bool, Parameter(negative="--no-standardize")] = True,
    mean: Mean = None,
    transform: Transform = None,
    chains: int = 4,
    sweeps: int | None = None,
    tolerance: float | None = None,
    rng: Rng = 0,
    treating: Treating = DEFAULT_TREATING,
    reading: Reading = DEFAULT_READING,
    writing: Writing = DEFAULT_WRITING,
) -> None:
    """Give the posterior probability of every edge.

    Parameters
    ----------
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
    standardize
        Whether D refers to the standardized data, or to the data's own units.
    chains
        The number of Markov chains.
    sweeps
        The most sweeps over all pairs for each chain.
    tolerance
        The Monte Carlo standard error at which the chains stop.
    """
    from gaussgraph.api.posterior import posterior
    from gaussgraph.results.posterior import Posterior

    writing.check(reading.path(file), result=Posterior)
    prior = given(
        decomposable=decomposable, edge_prior=edge_prior, delta=delta, D=D, standardize=standardize, mean=mean
    )
    running = given(method=method, chains=chains, sweeps=sweeps, tolerance=tolerance, rng=rng)
    data = reading.read(file, **treating.columns())
    writing.write(posterior(data, **given(transform=transform), **treating.options(), **prior, **running))

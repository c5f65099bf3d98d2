"""``gaussgraph learn``."""

from typing import Any, Literal

from gaussgraph.cli.options import File, Mean, Memory, Rng, flag, given
from gaussgraph.cli.reading import DEFAULT_READING, Reading
from gaussgraph.cli.rows import DEFAULT_TREATING, Treating
from gaussgraph.cli.search import DEFAULT_SEARCH, Search
from gaussgraph.cli.writing import DEFAULT_WRITING, Writing
from gaussgraph.errors import InputError


def learn(
    file: File = None,
    /,
    *,
    family: Literal["gaussian", "nonnegative", "torus"] = "gaussian",
    false_discovery_rate: float | None = None,
    angles: Literal["radians", "degrees"] | None = None,
    mean: Mean = None,
    rng: Rng = None,
    memory: Memory = None,
    scheduler: str | None = None,
    search: Search = DEFAULT_SEARCH,
    treating: Treating = DEFAULT_TREATING,
    reading: Reading = DEFAULT_READING,
    writing: Writing = DEFAULT_WRITING,
) -> None:
    """Find which variables depend on each other directly.

    Parameters
    ----------
    family
        The model: nonnegative for values of zero and above, torus for angles.
    false_discovery_rate
        For those two families: the share of false edges to allow. The default is 0.05.
    angles
        For the torus: the unit of the angles.
    scheduler
        The address of a Dask scheduler whose workers are to do the arithmetic.
    """
    from gaussgraph.api.learn import learn
    from gaussgraph.results.family_fit import FamilyFit
    from gaussgraph.results.fit import Fit

    writing.check(reading.path(file), *search.inputs, result=Fit if family == "gaussian" else FamilyFit)
    options = search.options() | treating.options() | given(mean=mean, rng=rng, memory=memory)
    family_options = given(false_discovery_rate=false_discovery_rate, angles=angles)
    if family != "gaussian":
        from gaussgraph.api.learn_family import learn_family

        _check_not_gaussian(family, options | given(scheduler=scheduler, save=writing.save))
        return writing.write(learn_family(reading.read(file), family, **options, **family_options))
    if family_options:
        raise InputError("--angles and --false-discovery-rate go with --family torus or --family nonnegative.")
    data = reading.read(file, memory, **treating.columns())
    if scheduler is None:
        return writing.write(learn(data, **options))
    from gaussgraph.cli.cluster import on_cluster

    with on_cluster(scheduler, data, memory) as table:
        writing.write(learn(table, **options))


def _check_not_gaussian(family: str, options: dict[str, Any]) -> None:
    for option in sorted(options.keys() - {"penalty"}):
        raise InputError(f"{flag(option)} is for the Gaussian family, not for --family {family}.")

"""Checked data under their names. Nothing above this folder asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.inference.evidence import Evidence
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.rows import Rows
from gaussgraph.search.selection import Selection

FEWEST_DOF = 3

Search: TypeAlias = Callable[..., Selection]
"""It takes moments, and those of ``resolution=``, ``start=`` and ``discounts=`` that the sample has to give."""
Solver: TypeAlias = Callable[[Space, Moments], Estimate]


@dataclass(frozen=True)
class About:
    """What a sample's numbers are. `scale` is as in `Fit`. `may_rank` lets the default search use normal scores."""

    names: tuple[Name, ...]
    scale: str = "data"
    notes: tuple[str, ...] = ()
    may_rank: bool = True

    def noting(self, *notes: str) -> "About":
        return replace(self, notes=self.notes + notes)

    def check_new_rows(self) -> None:
        """Refuse to meet new rows if the fit does not describe rows as they come."""
        if self.scale == "centered":
            raise InputError(
                "This fit came from a Covariance, so the variables' means are unknown. Fit again with mean=, which is "
                "0 if the new rows are centered (and standardized, for a correlation matrix)."
            )
        if self.scale != "data":
            raise InputError(
                f"This fit is on the scale of transform={self.scale!r}, and new rows are not. "
                "Fit its graph to the values themselves: fit(data, this.graph)."
            )


class Fitting(NamedTuple):
    """An estimate from a sample. `evidence` makes what its errors need, given whether it may be tested."""

    estimate: Estimate
    mean: Floats
    notes: tuple[str, ...]
    evidence: Callable[[bool], Evidence]


class Proxy(NamedTuple):
    """What the default search sees in a sample's place. The `unusual` columns are far from Gaussian."""

    sample: "Sample"
    unusual: Ints
    notes: tuple[str, ...]


class Sizes(Protocol):
    n: int
    dof: int

    @property
    def variances(self) -> Floats: ...


class Sample(ABC):
    """Data of one kind.

    Attributes
    ----------
    rows
        With NaN for missing; None for a `Covariance`.
    proxy
        Set by the first default search.
    is_resample
        Its parent has been checked, so it need not be.
    """

    proxy: Proxy | None = None
    is_resample = False

    def __init__(self, about: About, sizes: Sizes, rows: Rows | None) -> None:
        self.about, self.names, self.sizes, self.rows = about, about.names, sizes, rows

    @property
    @abstractmethod
    def complete(self) -> Any:
        """The `CompleteSample` that stands for this one in methods that know only a covariance and one n."""

    @property
    def nominal(self) -> Any:
        """The same for the penalized methods, whose published form counts every row of latent correlations."""
        return self.complete

    @abstractmethod
    def search(self, search: Search, forced: Pattern) -> Selection:
        """Run a search with the weight of each pair's evidence."""

    @abstractmethod
    def estimate(self, space: Space, solve: Solver, maximizes: bool, rough: bool = False) -> Fitting:
        """Fit a space. `maximizes` says that `solve` gives the MLE. A `rough` fit needs only three digits."""

    def check_complete(self, job: str) -> None:  # noqa: B027
        """Refuse missing values, which this job cannot take."""

    def values(self) -> Floats | None:
        """All the rows in memory, not to be changed; None if only a covariance counts. Refused if there are gaps."""
        self.check_complete("This method")
        return None

    @abstractmethod
    def shapes(self) -> tuple[Floats, Floats, Ints | int] | None:
        """Each column's skewness, excess kurtosis and number of values; None if they do not matter."""

    @abstractmethod
    def check_collinearity(self) -> None:
        """Refuse collinear columns, if the table is small enough to examine whole."""

    def check_neighborhoods(self, graph: Pattern, ranked: Ints) -> None:  # noqa: B027
        """Refuse a column that is a linear function of its neighbors, where the search could not have noticed.

        It regresses a hub on only some of them, and ranking hides such a function.
        """

    @property
    def reduced(self) -> "Sample":
        """As little as another fit needs."""
        return self

    @property
    def is_small(self) -> bool:
        """Whether a search on it is too small for BLAS's threads to help."""
        p = len(self.names)
        return p <= 1200 and (self.rows is None or self.rows.n * p**2 <= 2e9)

    def has_light_fit(self, space: Space) -> bool:
        """Whether a fit of this space is too small for them."""
        return self.is_small or (len(space.pattern.edges) <= 25_000 and space.pattern.p > 1200)

    def check(self, collinearity: bool = True) -> None:
        """Refuse too few rows, constant columns and, if asked, collinear ones."""
        n, dof = self.sizes.n, self.sizes.dof
        if dof < FEWEST_DOF:
            raise InputError(f"Learning a graph needs at least {FEWEST_DOF + n - dof} rows, and the table has {n}.")
        if not self.sizes.variances.all():
            constant = (self.sizes.variances == 0).nonzero()[0]
            raise InputError("A constant column cannot depend on others. Leave out {variables}.", constant)
        if collinearity and not self.is_resample:
            self.check_collinearity()

    def like(self, rows: Rows, about: About | None = None) -> Self:
        """A sample of the same kind from other rows."""
        return type(self)(about or self.about, rows)  # type: ignore[call-arg]

    def resampled(self, draw: Callable[[Floats], Floats]) -> Self:
        """The sample of the values that `draw` makes from these, and likewise for the proxy."""
        rows = self.rows
        assert rows is not None
        new = self.like(Rows(draw(rows.read(0, rows.n)), None, rows.known_mean, rows.memory))
        new.is_resample = True
        if proxy := self.proxy:
            new.proxy = proxy._replace(sample=new if proxy.sample is self else proxy.sample.resampled(draw))
        return new

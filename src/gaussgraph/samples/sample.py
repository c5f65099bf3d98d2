"""Checked data under their names. Nothing above this folder asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.inference.evidence import Evidence
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.precision import Precision
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.rows import DEFAULT_MEMORY, Rows
from gaussgraph.samples.closure import Closure
from gaussgraph.samples.facts import Facts
from gaussgraph.search.selection import Selection

FEWEST_DOF = 3

Search: TypeAlias = Callable[..., Selection]
"""It takes moments, and what the sample has to give of ``resolution=``, ``start=``, ``discounts=`` and the factors."""
Solver: TypeAlias = Callable[[Space, Moments], Estimate]


class Origin(NamedTuple):
    """What is known of each row: its number in the user's table, its cluster and its survey weight.

    `numbers` is None if no row has moved, and the table has `total` rows.
    Resamples keep `block` successive rows together. The means of any `batches` have been removed.
    Any `groups`, with their `labels`, are to be compared: each stands together.
    Once they have the same means and variances, `units` are the offsets and scales that give back their own.
    """

    numbers: Ints | None = None
    clusters: Ints | None = None
    weights: Floats | None = None
    block: int = 1
    total: int = 0
    batches: Ints | None = None
    groups: Ints | None = None
    labels: tuple[Name, ...] = ()
    units: tuple[Floats, Floats] | None = None

    def numbers_at(self, places: Ints) -> Ints:
        return places if self.numbers is None else self.numbers[places]

    def taking(self, places: Ints) -> "Origin":
        own: dict[str, Any] = {name: getattr(self, name) for name in ("clusters", "weights", "batches", "groups")}
        own = {name: values[places] for name, values in own.items() if values is not None}
        return self._replace(numbers=self.numbers_at(places), **own)


@dataclass(frozen=True)
class About:
    """What a sample's numbers are. `scale` and `treatments` are as in `Fit`.

    Attributes
    ----------
    may_rank
        Whether the default search may use normal scores or latent correlations.
    is_tested
        Whether tests follow the search. They bear less bias from coarse categories.
    headings
        What a summary must say in its first lines.
    count, worth
        The number of rows given, and how many independent ones they are worth, where the moments do not tell.
    source
        The name of the data's file, if they came from one.
    closure
        It is there if each row has the same sum, so that a fit lives on that subspace.
    facts
        What the notes say, as fields. None for a fit that was saved without them.
    """

    names: tuple[Name, ...]
    scale: str = "data"
    notes: tuple[str, ...] = ()
    may_rank: bool = True
    treatments: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()
    count: int | None = None
    worth: float | None = None
    is_tested: bool = field(default=False, compare=False)
    closure: Closure | None = field(default=None, compare=False, repr=False)
    memory: int = field(default=DEFAULT_MEMORY, compare=False)
    source: str = field(default="", compare=False)
    origin: Origin = field(default_factory=Origin, compare=False, repr=False)
    facts: Facts | None = field(default=Facts(), compare=False, repr=False)

    @property
    def closed(self) -> bool:
        return self.closure is not None

    def noting(self, *notes: str, **facts: Any) -> "About":
        known = replace(self.facts, **facts) if self.facts and facts else self.facts
        return replace(self, notes=self.notes + notes, facts=known)

    def treated(self, treatment: str, note: str, **facts: Any) -> "About":
        return replace(self.noting(note, **facts), treatments=(*self.treatments, treatment))

    def described(self, scale: str, *headings: str) -> "About":
        """The same on a further scale."""
        scale = scale if self.scale == "data" else f"{self.scale}, {scale}"
        return replace(self, scale=scale, headings=self.headings + headings)

    def check_new_rows(self) -> None:
        """Refuse to meet new rows if the fit is on a scale that users cannot put them on."""
        if self.scale == "centered":
            raise InputError(
                "This fit came from a Covariance, so the variables' means are unknown. Fit again with mean=, which is "
                "0 if the new rows are centered (and standardized, for a correlation matrix)."
            )
        for transform in {"normal-scores", "spearman", "polychoric"}.intersection(self.scale.split(", ")):
            raise InputError(
                f"This fit is on the scale of transform={transform!r}, and new rows are not. "
                "Fit its graph to the values themselves: fit(data, this.graph)."
            )


class Fitting(NamedTuple):
    """An estimate from a sample. `evidence` makes what its errors need, given whether it may be tested."""

    estimate: Estimate
    mean: Floats
    notes: tuple[str, ...]
    evidence: Callable[[bool], Evidence]


class Proxy(NamedTuple):
    """What the default search sees in a sample's place.

    The `unusual` columns are far from Gaussian. The `notes` are sentences that lack their ending.
    """

    sample: "Sample"
    unusual: Ints = np.arange(0)
    notes: tuple[str, ...] = ()


class Pairwise(NamedTuple):
    """One covariance for judging every pair.

    `discounts` is p × p, or None: each pair's share of the rows' information. Where filled-in values also dilute a
    pair's estimate by that share, it holds the inverse.
    """

    moments: Moments
    discounts: Floats | None = None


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
    given
        The rows that a fit describes, if it is made from others: weighted ones, or fewer.
    is_resample
        Its parent has been checked, so it need not be.
    is_shrunk
        Its moments are not those of its rows alone, so latent correlations cannot stand for them.
    weighs_apart
        Any survey weights enter its moments but not its `scores`.
    """

    given: "Sample | None" = None
    _proxy: tuple["Sample | None", Ints, tuple[str, ...]] | None = None
    is_resample = is_shrunk = weighs_apart = False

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
    def pairwise(self, space: Space, whole: "Sample | None" = None) -> Pairwise:
        """What tests of pairs need, given a model that is about right. The parts of a `whole` are made alike."""

    def scores(self) -> Floats:
        """The rows whose covariance is about that of `pairwise`, with NaN for gaps. They are not to be changed."""
        assert self.rows is not None
        return self.rows.read(0, self.rows.n)

    def score_correlations(self, correlations: Floats) -> Floats:
        """Those that the `scores` are expected to have if `pairwise` has these."""
        return correlations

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
    @abstractmethod
    def center(self) -> Floats:
        """Each column's mean, or the one that is known."""

    @abstractmethod
    def misfit(self, precision: Precision, mean: Floats) -> float:
        """n times the log determinant of the precision, less twice the log-likelihood of these rows."""

    @property
    def proxy(self) -> Proxy | None:
        """None until the treatments of the rows, or the first default search, have chosen one."""
        return self._proxy and Proxy(self._proxy[0] or self, *self._proxy[1:])

    def adopt(self, proxy: Proxy) -> None:
        """A proxy of the same rows is this sample itself, whose moments then serve twice and are freed with it."""
        same = type(proxy.sample) is type(self) and proxy.sample.rows is self.rows
        self._proxy = None if same else proxy.sample, *proxy[1:]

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

    def relabeled(self, about: About) -> Self:
        new = copy(self)
        new.about = about
        return new

    def counting(self, worth: float) -> Self:
        """The same rows, as evidence of only this many."""
        return self if self.rows is None or worth >= self.rows.worth else self.like(self.rows.counting(worth))

    def weighing(self, weights: Floats) -> Self | None:
        """The sample with these further weights, for a kind whose values cannot simply be multiplied by them."""
        return None

    def resampled(self, times: Ints, spoil: Callable[[Floats], Floats] | None = None) -> Self:
        """The sample with row k of the user's table ``times[k]`` times, and likewise its proxy.

        `spoil` may then change the values.
        """
        rows, numbers = self.rows, self.about.origin.numbers
        assert rows is not None
        places = np.repeat(np.arange(rows.n), times[: rows.n] if numbers is None else times[numbers])
        values, lost = rows.take(places), rows.lost * len(places) // rows.n
        new = self._drawn(Rows(spoil(values) if spoil else values, None, rows.known_mean, rows.memory, lost), places)
        new.is_resample = True
        if self._proxy:
            own, *rest = self._proxy
            new._proxy = own and own.resampled(times, spoil), *rest  # type: ignore[assignment]
        return new

    def part(self, places: Ints) -> Self:
        """The sample of the rows at these places, which are of one group, with their share of the evidence."""
        rows, about = self.rows, self.about
        assert rows is not None
        origin, share = about.origin.taking(places)._replace(groups=None), len(places) / rows.n
        about = replace(about, origin=origin, count=len(places), worth=about.worth and about.worth * share)
        taken = Rows(rows.take(places), None, rows.known_mean, rows.memory, rows.lost * len(places) // rows.n)
        return self.relabeled(about)._part(taken, places)

    def _part(self, rows: Rows, places: Ints) -> Self:
        return self.like(rows)

    def _drawn(self, rows: Rows, places: Ints) -> Self:
        """A resample, of the rows at these places."""
        return self.like(rows)

"""Running a score matching search on a table: checks, normal scores, and the choice of precision."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from math import lgamma

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.errors import InputError
from gaussgraph.graphs.decomposition import Groups
from gaussgraph.linalg.blocks import invert_blocks
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.moments.dependence import dependence_error, linear_dependence
from gaussgraph.moments.incomplete import IncompleteRows
from gaussgraph.moments.normal_scores import normal_scores
from gaussgraph.moments.routes import moments_for_fitting, moments_for_searching, rough_moments
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.normality import troublesome_columns
from gaussgraph.search.climbing.regressions import HUB_DEGREE, CollinearError, IllConditionedError
from gaussgraph.search.selection import Selection

FEWEST_DOF = 3
EXAMINED_WHOLE = 1000
_SINGLE_RESOLVES = 0.01


@dataclass(eq=False)
class TableSearch:
    """Rows or moments to be searched. W is formed at most once, and serves the final fit too."""

    source: Rows | Moments

    @cached_property
    def exact(self) -> Moments:
        """Moments in double precision, suited to looking at every pair."""
        return moments_for_searching(self.source) if isinstance(self.source, Rows) else self.source

    @cached_property
    def for_fitting(self) -> Moments:
        formed = "exact" in vars(self) or not isinstance(self.source, Rows)
        return self.exact if formed else moments_for_fitting(self.source)  # type: ignore[arg-type]

    @property
    def examined_whole(self) -> bool:
        """Whether `check` factors all of W: if it is small, or if that costs less than forming it did."""
        source = self.source
        formed = isinstance(source, Rows) and source.dtype == np.float64 and 32 * source.p**2 <= source.memory
        return source.p < source.dof and (formed or source.p <= EXAMINED_WHOLE)

    def check(self) -> None:
        """Refuse too few rows, constant columns and, in a table small enough to examine whole, collinear ones."""
        source = self.source
        check_searchable(source)
        if self.examined_whole and len(dependent := linear_dependence(self.exact, np.arange(source.p))):
            raise dependence_error(dependent, self.exact)

    def check_neighborhoods(self, graph: Pattern, ranked: Ints) -> None:
        """Refuse a column that is a linear function of its neighbors, where the search could not have noticed.

        It regresses a hub on only some of them, and ranking hides such a function.
        """
        if self.examined_whole:
            return
        indptr, members, _ = graph.neighborhoods
        sizes = np.diff(indptr)
        suspects = (sizes > 2) & (sizes < self.source.dof) & (sizes <= 3 * EXAMINED_WHOLE)
        small = Groups(indptr, members).select(
            chosen := suspects & (sizes <= HUB_DEGREE) & np.isin(np.arange(graph.p), ranked)
        )
        suspects &= sizes > HUB_DEGREE
        if chosen.any():
            blocks = self.for_fitting.blocks(*small)
            suspects[chosen] = invert_blocks(small.indptr, blocks, np.zeros(len(small.members)))[2]
        for i in np.flatnonzero(suspects):
            if len(dependent := linear_dependence(self.for_fitting, members[indptr[i] : indptr[i + 1]])):
                raise dependence_error(dependent, self.for_fitting)

    def run(self, search: Callable[..., Selection]) -> Selection:
        """Call ``search(moments, resolution=)``, in single precision where that is faster and cannot mislead."""
        try:
            if isinstance(self.source, Rows) and "exact" not in vars(self) and (rough := rough_moments(self.source)):
                try:
                    return search(rough, resolution=_SINGLE_RESOLVES)
                except IllConditionedError:
                    del rough
            return search(self.exact)
        except CollinearError as error:
            raise dependence_error(error.variables, self.exact) from None

    def run_robustly(self, search: Callable[..., Selection], *, rank: bool) -> tuple[Selection, Ints]:
        """As `run`, passing the columns' ``shapes=`` if they are not Gaussian. Returns the troublesome columns too.

        With `rank`, those columns are searched on normal scores.
        """
        rows = self.source
        if not isinstance(rows, Rows) or not len(columns := troublesome_columns(*rows.power_sums.shape(), rows.n)):
            return self.run(search), np.arange(0)
        if lgamma(rows.n + 1) < np.log(25.0 * rows.p**2):
            raise InputError(
                f"{rows.n} rows are too few to tell dependence from chance among {rows.p:,} columns that are not "
                "Gaussian: some two would have the same order by luck. Add rows, or select fewer columns."
            )
        if not rank:
            return self.run(partial(search, shapes=rows.power_sums.shape())), columns
        scores = normal_scores(rows, columns)
        try:
            return TableSearch(scores).run(partial(search, shapes=scores.power_sums.shape())), columns
        except InputError as error:
            if len(dependent := linear_dependence(self.for_fitting, np.array(error.variables))):
                raise dependence_error(dependent, self.for_fitting) from None
            raise InputError(
                "The ranks of one of the columns {variables} follow from the rest, as with x and log x. "
                'Leave one out, or search the values as they are with transform="none".',
                error.variables,
            ) from None


def check_searchable(source: Rows | IncompleteRows | Moments) -> None:
    """Refuse too few rows and constant columns."""
    if source.dof < FEWEST_DOF:
        needed = FEWEST_DOF + source.n - source.dof
        raise InputError(f"Learning a graph needs at least {needed} rows, and the table has {source.n}.")
    constant = np.flatnonzero(source.variances == 0)
    if len(constant):
        raise InputError("A constant column cannot depend on others. Leave out {variables}.", constant)

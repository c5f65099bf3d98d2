"""The default search on rows with missing values: structural EM, with each pair's evidence scaled to what was seen."""

from collections.abc import Callable
from functools import partial
from itertools import count

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.likelihood.expectation_maximization import (
    EMFit,
    expectation_maximization,
    saturated_completion,
)
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.incomplete import IncompleteRows
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.normal_scores import normal_scores
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.complete import TableSearch, check_searchable
from gaussgraph.samples.normality import troublesome_columns
from gaussgraph.search.selection import Selection

_ROUNDS_OF_ADDING = 5
_SETTLED_SHARE = 0.01
SEARCH_TOLERANCE = 3e-3
FEWEST_JOINT_ROWS = 8
LIGHT_SHARE = 0.05


def check_incomplete(rows: IncompleteRows) -> None:
    """As `TableSearch.check`. Collinear columns are looked for on the complete rows, if there are enough."""
    complete = rows.complete_rows
    check_searchable(rows)
    if len(complete) > 2 * rows.p and np.ptp(complete, axis=0).all():
        TableSearch(Rows(complete)).check()


def search_incomplete_robustly(
    rows: IncompleteRows, search: Callable[..., Selection], forced: Pattern, *, rank: bool
) -> tuple[Selection, Ints]:
    """As `TableSearch.run_robustly`."""
    columns = troublesome_columns(*rows.shape(), rows.counts)
    if len(columns):
        if rank:
            rows = IncompleteRows(normal_scores(Rows(rows.values, memory=rows.memory), columns))
        search = partial(search, shapes=rows.shape())
    return search_incomplete(rows, search, forced), columns


def search_incomplete(rows: IncompleteRows, search: Callable[..., Selection], forced: Pattern) -> Selection:
    """Alternate EM on the current graph with ``search(moments, start=, discount=)`` on the expected moments.

    If few values are missing, the complete graph's EM loses little and one search is enough.
    """
    if rows.missing.mean() <= LIGHT_SHARE and (completion := saturated_completion(rows, SEARCH_TOLERANCE)):
        return _climb(rows, completion, search, forced)
    graph, completion, adding = forced, None, True
    for round_ in count(1):
        completion = expectation_maximization(Space(graph), rows, completion, SEARCH_TOLERANCE)
        selection = _climb(rows, completion, search, graph, adding)
        changed, graph = len(np.setxor1d(graph.keys, selection.pattern.keys, assume_unique=True)), selection.pattern
        settled = changed <= _SETTLED_SHARE * len(graph.edges)
        if not changed or (settled and not adding):
            break
        # An edge is judged properly only after EM has fitted it, so the last rounds add none.
        adding = adding and not settled and round_ < _ROUNDS_OF_ADDING
    return selection


def _climb(
    rows: IncompleteRows, completion: EMFit, search: Callable[..., Selection], start: Pattern, adding: bool = True
) -> Selection:
    retention = rows.retention(completion.precision)
    fitted = completion.space.pattern

    def discount(candidates: Pattern) -> Floats:
        """Filled-in values echo the model: they overstate an edge that it has, and dilute one that it lacks."""
        share = retention[candidates.edges[:, 0], candidates.edges[:, 1]]
        usable = share * rows.n >= FEWEST_JOINT_ROWS
        return np.where(fitted.locate(*candidates.edges.T) >= 0, share, adding / np.where(usable, share, 1)) * usable

    return TableSearch(completion.moments).run(lambda moments, **_: search(moments, start=start, discount=discount))


def effective_moments(rows: IncompleteRows, completion: EMFit) -> MatrixMoments:
    """The expected moments, with n reduced to the number of complete rows that would be as informative."""
    retention = rows.retention(completion.precision)
    share = (retention.sum() - retention.trace()) / (rows.p * (rows.p - 1)) if rows.p > 1 else retention[0, 0]
    n = int(share * rows.n)
    if n < 2:
        raise InputError("Too few values are observed together to say anything about covariances.")
    return MatrixMoments(completion.moments.matrix, n, n - (rows.n - rows.dof))

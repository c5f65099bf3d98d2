"""How a learned graph varies over resamples of the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats
from gaussgraph.errors import counted
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.factors import factor_lines
from gaussgraph.results.fit import Fit
from gaussgraph.results.hypothesis import normal_multiple
from gaussgraph.results.summary import Summary, sizes, with_notes

SCHEMES = {"halves": "random halves of the rows", "replacement": "rows drawn with replacement"}

_VALUES_PER_CHUNK = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """A learned graph and its uncertainty. `bootstrap` returns one.

    Attributes
    ----------
    fit
        The fit to all the rows.
    pattern
        The pairs that are an edge of `fit` or of any resample.
    draws
        The partial correlations, with a row for each resample that was fitted and a column for each of those pairs.
    resamples
        The number that were drawn.
    degenerate
        The number fitted without some column that was constant, or all but constant, in them.
    failed
        The number that had no fit. They count in no rate or interval.
    """

    fit: Fit
    pattern: Pattern
    draws: sparse.csc_array
    scheme: str
    level: float
    resamples: int
    degenerate: int
    failed: int
    notes: tuple[str, ...]

    @cached_property
    def inclusion(self) -> sparse.csr_array:
        """The share of resamples that had each edge, as a sparse p × p matrix in the order of ``fit.names``."""
        matrix = self.pattern.matrix(np.concatenate((np.zeros(self.pattern.p), self._rates)))
        matrix.eliminate_zeros()
        return matrix

    def edge_table(self, *, level: float | None = None) -> ResultTable:
        """One row for each pair that was ever an edge, the most often included first.

        `selected` says whether the pair is an edge of `fit`, and `partial_correlation` is its value there.
        `inclusion` is the share of resamples that had the edge. `lower` and `upper` are percentiles of its partial
        correlation over the resamples, with zero for those that lacked it.
        """
        places = self.pattern.locate(*self.fit.graph.pattern.edges.T) - self.pattern.p
        selected, correlations = np.zeros(len(self._rates), bool), np.zeros(len(self._rates))
        selected[places], correlations[places] = True, self.fit.partial_correlations
        source, target = name_column(self.fit.names, self.pattern.edges.T)
        lower, upper = self._interval(self.level if level is None else level)
        columns = {
            "source": source,
            "target": target,
            "partial_correlation": correlations,
            "selected": selected,
            "inclusion": self._rates,
            "lower": lower,
            "upper": upper,
        }
        return ResultTable(columns).take(np.lexsort((-np.abs(correlations), -self._rates)))

    def summary(self, *, edges: int = 10) -> Summary:
        """A readable account, with the most often included `edges`."""
        table = self.edge_table()
        selected, rates = table["selected"], table["inclusion"]
        clear = selected & (table["lower"] * table["upper"] > 0)
        lines = [
            sizes(self.fit.graph.pattern, self.fit.n),
            *(f"Scale: {heading}" for heading in self.fit._fitted.about.headings),
            *factor_lines(self.fit._fitted),
            f"Bootstrap: {self.resamples:,} resamples ({SCHEMES[self.scheme]}), {self.failed:,} failed",
            f"Edges in at least half of the resamples: {(selected & (rates >= 0.5)).sum():,} of the fit's, "
            f"and {(~selected & (rates >= 0.5)).sum():,} others",
            f"Edges whose {100 * self.level:g}% interval excludes zero: {clear.sum():,}",
        ]
        if table.row_count:
            lines += ["", "Most stable edges:", table.text(edges)]
        return with_notes(lines, (*self.fit.notes, *self.notes))

    @cached_property
    def _rates(self) -> Floats:
        return np.diff(self.draws.indptr) / self.draws.shape[0]

    def _interval(self, level: float) -> Floats:
        normal_multiple(level)
        tail, count = (1 - level) / 2, self.draws.shape[0]
        bounds = np.zeros((2, len(self._rates)))
        # Most pairs are chance edges of a few resamples, too rare to reach either percentile.
        frequent = np.flatnonzero(np.diff(self.draws.indptr) >= tail * (count - 1))
        for some in np.array_split(frequent, 1 + len(frequent) * count // _VALUES_PER_CHUNK):
            bounds[:, some] = np.quantile(self.draws[:, some].toarray(), [tail, 1 - tail], axis=0)
        return bounds

    def __repr__(self) -> str:
        size = f"{counted(len(self.fit.names), 'variable')}, {counted(len(self.fit.graph.pattern.edges), 'edge')}"
        size += f", {counted(self.fit.factors, 'factor')}" * bool(self.fit.factors)
        return f"<Bootstrap of {self.resamples:,} resamples ({self.failed:,} failed): {size}>"

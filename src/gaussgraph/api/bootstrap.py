"""Learning the graph again on resamples of the rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gaussgraph.api.learn import learn
from gaussgraph.api.small_tables import SmallTable, suits_small_table
from gaussgraph.arrays import Bools, Floats, Ints, Seed
from gaussgraph.errors import GaussGraphError, InputError, NotEstimableError, check_choice, listing
from gaussgraph.files.table import Table
from gaussgraph.linalg.pattern import Pattern, sorted_unique
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.results.bootstrap import SCHEMES, Bootstrap
from gaussgraph.results.fit import Fit
from gaussgraph.results.hypothesis import normal_multiple
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.compiled import compile_always
from gaussgraph.runtime.memory import fits_in_memory, format_bytes
from gaussgraph.runtime.progress import displaying
from gaussgraph.runtime.randomness import generator
from gaussgraph.runtime.threads import map_threads, thread_count
from gaussgraph.samples.sources import as_table, working_memory

MOST_RESAMPLES = 1_000_000

_FEW_VALUES = 2
_THREADED = 1e9  # in n p²


def bootstrap(
    data: Any, *, resamples: int = 1000, level: float = 0.95, rng: Seed = 0, scheme: str = "halves", **options: Any
) -> Bootstrap:
    """Learn a graph, and learn it again on resamples of the rows to see how sure each edge is.

    Every step of `learn` is repeated on each resample, the transform and the treatment of missing values included.

    Parameters
    ----------
    data
        An array of rows, a data frame, a file's path or a `Covariance`, for which the rows are taken to be Gaussian.
    resamples
        How many to draw.
    level
        The coverage of the intervals.
    rng
        The seed. The result does not depend on the number of threads.
    scheme
        ``"halves"`` splits the rows at random and uses both halves. An estimate varies over halves as much as it
        would over new samples of the full size, and chance edges stay as rare as in any sample.
        ``"replacement"`` is the ordinary bootstrap. It doubles the variance of every statistic of an absent edge,
        so it gives denser graphs and higher inclusion rates than a new sample would.
    **options
        Those of `learn`.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> table = bootstrap(gg.gallery.example("marks"), resamples=100).edge_table()
    >>> table["source"][0], table["target"][0], bool(table["inclusion"][0] > 0.9)
    ('algebra', 'analysis', True)
    """
    if not isinstance(resamples, Integral) or not 2 <= int(resamples) <= MOST_RESAMPLES:
        raise InputError(f"resamples is a whole number from 2 to {MOST_RESAMPLES:,}, not {resamples!r}.")
    normal_multiple(level)
    check_choice("scheme", scheme, SCHEMES)
    seed = int(generator(rng).integers(2**63))
    if not isinstance(data, Covariance):
        data = as_table(data, memory=working_memory(options.get("memory", DEFAULT_MEMORY)))
    options = {name: _reusable(value) for name, value in options.items()}
    # Interpreted and compiled kernels round differently, and so does BLAS on different numbers of threads.
    compile_always()
    fit = learn(data, **options)
    notes: tuple[str, ...] = ()
    if isinstance(data, Covariance):
        options |= {"mean": 0 if data.mean_known else None, "transform": "none"}
        data = _rows_with(data, seed)
        notes = ("There were no rows to resample, so Gaussian rows with exactly this covariance stood in for them.",)
    _check_memory(*data.values.shape, copies=3 * thread_count())
    values = np.asarray(data.values)
    small = SmallTable(values, options) if suits_small_table(values, options) else None
    resampler = _Resampler(Table(data.names, values), small, fit.mean, scheme, seed, options)
    # A small search makes thousands of brief kernel calls, and threads would only queue for the GIL between them.
    brief = (
        not small and options.get("method", "calibrated") == "calibrated" and values.shape[1] * values.size < _THREADED
    )
    with serial_blas():
        outcomes = map_threads(resampler.outcome, range(resamples), "Resampling", serial=brief)
    return _gather(fit, outcomes, scheme, level, notes)


def _reusable(option: Any) -> Any:
    """The first fit would use up an iterator, such as ``forced=zip(a, b)``, and leave the resamples with nothing."""
    return list(option) if isinstance(option, Iterator) else option


class _Graph(NamedTuple):
    """What is kept of one resample's fit."""

    keys: Ints
    partial_correlations: Floats
    left_out: Ints
    converged: bool


@dataclass(frozen=True, eq=False)
class _Resampler:
    table: Table
    small: SmallTable | None
    mean: Floats
    scheme: str
    seed: int
    options: dict[str, Any]

    def outcome(self, number: int) -> _Graph | str:
        """The graph of one resample, or why it has none."""
        rows = self._rows(number)
        if self.small and (edges := self.small.learn(rows)):
            return _Graph(*edges, np.arange(0), True)
        values = self.table.values[rows]
        with displaying(None):
            found = self._attempt(values, np.zeros(values.shape[1], bool), number)
            for few in (0, _FEW_VALUES):
                if isinstance(found, str) and (flat := _flat_columns(values, few)).any() and not flat.all():
                    found = self._attempt(values, flat, number)
        return found

    def _rows(self, number: int) -> Ints:
        n = len(self.table.values)
        if self.scheme == "replacement":
            return np.random.default_rng([self.seed, number]).integers(n, size=n)
        return np.random.default_rng([self.seed, number // 2]).permutation(n)[number % 2 :: 2][: n // 2]

    def _attempt(self, values: Floats, flat: Bools, number: int) -> _Graph | str:
        """Noise stands in for the `flat` columns, so that options which name them stay valid. They get no edges."""
        if flat.any():
            values = values.astype(np.float64)
            noise = np.random.default_rng([self.seed, number, 1]).standard_normal((len(values), flat.sum()))
            values[:, flat] = self.mean[flat] + noise
        try:
            fit = learn(Table(self.table.names, values), **self.options)
        except GaussGraphError as error:
            return str(error)
        if np.isnan(fit.partial_correlations).any():
            return "The estimate has a diagonal entry below zero, and so no partial correlations."
        pattern = fit.space.pattern
        kept = ~flat[pattern.edges].any(axis=1)
        return _Graph(pattern.keys[kept], fit.partial_correlations[kept], np.flatnonzero(flat), fit.converged)


def _flat_columns(values: Floats, few: int) -> Bools:
    """The columns that are constant but for `few` values. Two of those are easily collinear."""
    ordered = np.sort(values, axis=0)
    counts = len(values) - np.isnan(ordered).sum(axis=0)
    typical = ordered[np.maximum(counts - 1, 0) // 2, np.arange(values.shape[1])]
    return counts - (ordered == typical).sum(axis=0) <= few


def _rows_with(covariance: Covariance, seed: int) -> Table:
    """Given their covariance, Gaussian rows are a uniformly random rotation of any rows that have it."""
    moments = covariance.moments
    _check_memory(moments.n, moments.p, copies=4)
    root = moments.root(np.arange(moments.p))
    noise = np.random.default_rng([seed, 0, 2]).standard_normal((moments.n, root.shape[1]))
    rotation = np.linalg.qr(noise if covariance.mean_known else noise - noise.mean(axis=0))[0]
    return Table(covariance.names, np.sqrt(moments.n) * rotation @ root.T)


def _check_memory(n: int, p: int, copies: int) -> None:
    if not fits_in_memory(size := 8 * n * p * copies):
        raise InputError(
            f"Resampling {n:,} rows of {p:,} columns takes {format_bytes(size)} of memory, more than is free. "
            "Use fewer rows or columns, or fewer threads (OMP_NUM_THREADS)."
        )


def _gather(fit: Fit, outcomes: list[_Graph | str], scheme: str, level: float, notes: tuple[str, ...]) -> Bootstrap:
    graphs = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    failed, degenerate = len(outcomes) - len(graphs), sum(len(graph.left_out) > 0 for graph in graphs)
    if failed:
        reason = Counter(outcome for outcome in outcomes if isinstance(outcome, str)).most_common(1)[0][0]
        if not graphs:
            raise NotEstimableError(f"No resample ({SCHEMES[scheme]}) could be fitted. The usual reason: {reason}")
        notes += (f"Left out {failed:,} of the resamples, which could not be fitted. The usual reason: {reason}",)
    if degenerate:
        columns = [fit.names[k] for k in sorted_unique(np.concatenate([graph.left_out for graph in graphs]))]
        notes += (
            f"In {degenerate:,} of the resamples a column was constant, or all but constant, and counts as having no "
            f"edges there: {listing(columns, 5)}.",
        )
    if unsettled := sum(not graph.converged for graph in graphs):
        notes += (f"The fit did not converge in {unsettled:,} of the resamples. They are counted all the same.",)
    keys = np.concatenate([graph.keys for graph in graphs])
    pattern = Pattern.from_keys(len(fit.names), sorted_unique(np.concatenate((keys, fit.space.pattern.keys))))
    values = np.concatenate([graph.partial_correlations for graph in graphs])
    starts = np.cumsum([0, *(len(graph.keys) for graph in graphs)])
    draws = sparse.csr_array((values, np.searchsorted(pattern.keys, keys), starts), (len(graphs), len(pattern.edges)))
    return Bootstrap(fit, pattern, draws.tocsc(), scheme, level, len(outcomes), degenerate, failed, notes)

"""Learning the networks of time series."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from gaussgraph.api.group_inputs import are_columns, is_many, role_names, stacked, table_of
from gaussgraph.errors import InputError, check_choice, check_share, checked_count, listing, naming
from gaussgraph.methods.learning import checked_factors
from gaussgraph.methods.prose import MethodsText
from gaussgraph.methods.series.checks import stationarity
from gaussgraph.methods.series.levels import Levels, levels_of
from gaussgraph.methods.series.networks import Networks, chosen_lags, networks
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.courses import ends_of
from gaussgraph.results.fit import Fit
from gaussgraph.results.series import SeriesFit
from gaussgraph.results.series_sentences import series_methods
from gaussgraph.results.temporal import Temporal
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.samples.sources import working_memory
from gaussgraph.treatments.timeline import timeline_of


def learn_series(
    data: Any,
    *,
    lags: int | str = 1,
    subject: Any = None,
    day: Any = None,
    time: Any = None,
    false_discovery_rate: float = 0.05,
    detrend: bool | None = None,
    changes: bool | None = None,
    adjust: Any = None,
    transform: str = "auto",
    factors: int | str | None = None,
    robust: bool | None = None,
    memory: int | str = DEFAULT_MEMORY,
) -> SeriesFit:
    """Find what predicts what in a time series, and what goes together at one time.

    The model is y(t) = B₁ y(t - 1) + … + e(t), with a sparse precision matrix of the innovations e. For one series
    the B are sparse too, and there may be more variables than rows. For many subjects they are averages.

    Parameters
    ----------
    data
        A table with a row for each time; or a list or dict of tables, one for each subject.
    lags
        How many steps back the effects reach, or ``"auto"`` to choose up to 7.
    subject, day, time
        Columns, or their values: whose each row is, its day, and its time or beep. They may hold numbers, text or
        dates, in any row order. No lag crosses a subject, a night or a missed step. By default a column that plainly
        is one of these is taken, with a note; False turns that off. Without a time, the rows are in order.
    false_discovery_rate
        The expected share of false temporal edges.
    detrend
        Whether to remove linear trends, and the means of each time of day, weekday or month, or of a season that one
        series shows without a clock. By default they are removed where they are clear.
    changes
        Whether to analyze the changes from step to step. By default that is done for the columns of one series that
        wander as random walks do.
    adjust
        Covariates to remove within each subject, such as head motion or the time of day.
    transform
        ``"auto"`` lets the searches rank skewed columns, ``"none"`` does not, and ``"normal-scores"`` fits those.
    factors, robust, memory
        As in `learn`. The factors are those of the innovations.

    Returns
    -------
    SeriesFit
        The `temporal`, `contemporaneous` and `between` networks.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(1).standard_normal((300, 3))
    >>> rows[1:, 2] += 0.5 * rows[:-1, 0]
    >>> learn_series(rows).temporal.edges
    [(0, 2)]
    """
    check_share("false_discovery_rate", false_discovery_rate)
    check_choice("transform", transform, ("auto", "none", "normal-scores"))
    for option, value in (("detrend", detrend), ("changes", changes), ("robust", robust)):
        check_choice(option, value, (None, True, False))
    chooses, memory, robust = isinstance(lags, str) and lags == "auto", working_memory(memory), robust is None or robust
    count, factors = 1 if chooses else checked_count("lags", lags, 1), checked_factors(factors, None)
    roles = role_names(subject, day, time)
    if isinstance(data, Covariance):
        raise InputError("A series needs its rows, and a Covariance has none.")
    if is_many(data) or (isinstance(data, Mapping) and not are_columns(data)):
        if subject is not None:
            raise InputError("Each table in the list is one subject, so subject= does not apply.")
        table, subject = stacked(
            data if isinstance(data, Mapping) else dict(enumerate(data, 1)), "subject", memory, roles
        )
    else:
        table = table_of(
            data[:, None] if isinstance(data, np.ndarray) and data.ndim == 1 and not data.dtype.names else data,
            memory,
            roles,
        )
    n, p = table.values.shape
    with serial_blas(n * p * p <= 2e8):
        line, table = timeline_of(table, subject, day, time, adjust)
        options = {"robust": robust, "transform": transform, "detrend": detrend, "changes": changes, "adjust": adjust}
        levels_for = cache(partial(levels_of, table, line, options=options, memory=memory))
        count = chosen_lags(levels_for, robust) if chooses else count
        with naming((levels := levels_for(count)).about.names):
            found = networks(levels, count, false_discovery_rate, factors, robust)
    return _result(levels, found, series_methods(levels, found, false_discovery_rate, chooses))


def _result(levels: Levels, found: Networks, methods: MethodsText) -> SeriesFit:
    about, fit = levels.about, found.contemporaneous
    names, deviations = about.names, np.sqrt(np.nanmean(levels.values**2, axis=0))
    precisions = fit.entries[: len(names)] - (fit.whole.G**2).sum(axis=1)
    temporal = Temporal(names, found.lags, found.effects, deviations, found.variances, precisions, about.source)
    checks = ResultTable(
        {"node": name_column(names, np.arange(len(names))), **stationarity(levels.values, levels.line)}
    )
    checks.update(trend_p_value=levels.trend_p_values, detrended=np.asarray(levels.slopes.any(axis=0)))
    notes = about.notes + found.notes + tuple(f"Innovations: {note}" for note in fit.notes)
    notes += tuple(f"Means, a row for each subject: {note}" for note in found.between.notes) if found.between else ()
    if (walks := checks["wanders"]).any() and levels.band is None:
        which = listing(checks["node"][walks].tolist(), 5)
        notes += (f"{which} may wander as a random walk does. changes=True analyzes the changes.",)
    return SeriesFit(
        names,
        temporal,
        Fit(fit),
        Fit(found.between) if found.between else None,
        levels.line.labels if found.own else (),
        len(levels.values),
        found.pairs,
        about.scale,
        about.treatments,
        notes,
        about.headings,
        methods,
        ends_of(levels, found.lags),
        found.own,
        checks,
    )

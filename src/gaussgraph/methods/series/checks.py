"""What the rows of a series show: trends, cycles, random walks and filters."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from gaussgraph.arrays import Bools, Floats
from gaussgraph.errors import InputError
from gaussgraph.inference.partials import student_deviates
from gaussgraph.treatments.timeline import Timeline

PAIRS_IN_A_PHASE = 3
"""The usable pairs that a cycle needs for each of its phases."""

# n(1 - r) about a line has a median of 9 for random walks, and is under 30 for 99 in 100.
_WANDERING, _WANDERING_IF_LONG, _MAY_WANDER = 14.0, 30.0, 40.0
_EMPTY = 1e-3  # a frequency with less than this share of the greatest power has been filtered out
_NO_VARIANCE = 1e-3  # of the mean eigenvalue; rounding to a tenth of a deviation leaves about that
_SHORTEST_FOR_SPECTRUM, _COLUMNS_JUDGED = 32, 200


def trend_tests(values: Floats, line: Timeline) -> tuple[Floats, Floats]:
    """Each subject's slopes, and each variable's p-value for any trend. It allows for autocorrelation."""
    slopes, total, counts = [], np.zeros(values.shape[1]), np.zeros(values.shape[1])
    residuals, statistics, sizes = np.empty(values.shape), [], []
    for span in line.spans:
        seen = ~np.isnan(values[span])
        time = np.where(seen, line.times[span, None] - line.times[span].mean(), 0)
        time -= seen * time.sum(axis=0) / np.maximum(size := seen.sum(axis=0), 1)
        own, squares = np.where(seen, values[span], 0), np.maximum((time**2).sum(axis=0), 1e-300)
        slopes.append(slope := (time * own).sum(axis=0) / squares)
        residuals[span] = own = own - seen * own.sum(axis=0) / np.maximum(size, 1) - time * slope
        statistics.append(slope**2 * squares / np.maximum((own**2).sum(axis=0), 1e-300) * np.maximum(size - 2, 0))
        sizes.append(size)
    memory = _memory(residuals, line)
    for statistic, size in zip(statistics, sizes, strict=True):
        total += student_deviates(np.sqrt(statistic / memory), np.maximum(size / memory - 2, 1)) ** 2
        counts += statistic > 0
    return np.array(slopes), chdtrc(np.maximum(counts, 1), total)


def _memory(residuals: Floats, line: Timeline) -> Floats:
    """How many rows one independent row is worth for a trend, by autoregressions of one and of two steps."""
    variances, r = np.maximum(np.einsum("ij,ij->j", residuals, residuals) / len(residuals), 1e-300), []
    for lag in (1, 2):
        joined = line.slots[lag:] - line.slots[:-lag] == lag
        own = np.einsum("ij,ij,i->j", residuals[lag:], residuals[:-lag], joined) / max(joined.sum(), 1) / variances
        r.append(np.clip(own, -0.999, 0.999))
    second = np.clip((r[1] - r[0] ** 2) / (1 - r[0] ** 2), 0, 1)
    # Removing a line lowers both partial autocorrelations.
    first, second = (np.clip(v + (2 + 4 * v) * len(line.labels) / len(residuals), 0, 0.999) for v in (r[0], second))
    return (1 + first) / (1 - first) * (1 + second) / (1 - second)


def cycle_tests(values: Floats, line: Timeline) -> tuple[Floats, Floats]:
    """The means of centered values in each phase, and each variable's p-value for there being none.

    The test takes the rows of one phase to be independent, which they nearly are a whole cycle apart. It is also made
    on the changes from step to step, where a slow series shows its cycle better. There the means of successive phases
    depend on each other, which can double their mean square.
    """
    count, p, later = line.phases.max(initial=0) + 1, values.shape[1], line.with_past(1)
    if count == 1 or len(later) < PAIRS_IN_A_PHASE * count:
        return np.zeros((1, p)), np.ones(p)
    found = []
    for own, phases in ((values, line.phases), (values[later] - values[later - 1], line.phases[later])):
        members = 1.0 * (phases == np.arange(count)[:, None])
        sizes = members @ ~np.isnan(own)
        means = members @ np.nan_to_num(own) / np.maximum(sizes, 1)
        variances = np.maximum(np.nanmean((own - means[phases]) ** 2, axis=0), 1e-300)
        statistics = (sizes * means**2).sum(axis=0) / variances * (1 - count / len(own))
        found.append((means, statistics))
    return found[0][0], np.minimum(2 * chdtrc(count, np.maximum(found[0][1], found[1][1] / 2)), 1)


def persistence(values: Floats, line: Timeline) -> Floats:
    """Each centered column's correlation from one step to the next."""
    later = line.with_past(1)
    both = ~np.isnan(values[later] + values[later - 1])
    after, before = (np.where(both, values[rows], 0) for rows in (later, later - 1))
    return 2 * np.einsum("ij,ij->j", after, before) / np.maximum((after**2 + before**2).sum(axis=0), 1e-300)


def wandering(values: Floats, line: Timeline) -> Bools:
    """The columns that may be random walks about their lines, if most of those do wander as such walks do."""
    n, centered = len(values), values - np.nanmean(values, axis=0)
    if not (walks := persistence(centered, line) > 0.7).any():
        return walks
    slow = centered[:, walks]
    returns = n * (
        1 - persistence(slow - np.outer(line.times - line.times.mean(), trend_tests(slow, line)[0][0]), line)
    )
    walks[walks] = may = returns < min(_MAY_WANDER, n / 4)
    return walks & bool(may.any() and np.median(returns[may]) < np.clip(n / 40, _WANDERING, _WANDERING_IF_LONG))


def stationarity(values: Floats, line: Timeline) -> dict[str, Any]:
    """Some columns of `SeriesFit.stationarity_table`, from centered values."""
    r, squares = persistence(values, line), np.nan_to_num(values) ** 2
    late = np.concatenate([np.arange(size := span.stop - span.start) >= size / 2 for span in line.spans])
    return {
        "persistence": r,
        "wanders": (len(values) / len(line.labels) * (1 - r) < _WANDERING) & (r > 0.85),
        "variance_ratio": squares[late].mean(axis=0) / np.maximum(squares[~late].mean(axis=0), 1e-300),
    }


def band_share(values: Floats, line: Timeline) -> float | None:
    """If a filter has emptied the highest frequencies, the share of the rows that the others are worth."""
    if (power := _spectrum(values, line)) is None or power[-len(power) // 5 :].mean() > _EMPTY * power.max():
        return None
    return float(power.mean() ** 2 / np.mean(power**2))


def check_dimensions(values: Floats, line: Timeline) -> None:
    """Refuse a filtered series whose frequencies span fewer dimensions than it has variables."""
    if len(line.labels) > 1 or band_share(values, line) is None:
        return
    (n, p), centered = values.shape, np.nan_to_num(values - np.nanmean(values, axis=0))
    few = (centered / np.linalg.norm(centered, axis=0))[:, :: max(p // (2 * n), 1)]
    spectrum = np.linalg.eigvalsh(few @ few.T if n < few.shape[1] else few.T @ few)
    if (rank := int(np.count_nonzero(spectrum > _NO_VARIANCE * spectrum.mean()))) < 0.8 * min(n - 1, p):
        raise InputError(
            f"These {n:,} rows of {p:,} variables span only {rank} dimensions, as after a band-pass filter. Each "
            "variable is then a function of the others and of its own past, so there are no innovations to relate. "
            "Use the series from before the filter, or with only a high-pass one."
        )


def _spectrum(values: Floats, line: Timeline) -> Floats | None:
    """The mean periodogram of the changes in the longest unbroken stretch, which is level for a random walk."""
    breaks = np.flatnonzero(np.diff(line.slots, prepend=-2, append=-2) != 1)
    first = int(np.diff(breaks).argmax())
    steps = np.diff(values[breaks[first] : breaks[first + 1], :: -(-values.shape[1] // _COLUMNS_JUDGED)], axis=0)
    if len(steps) < _SHORTEST_FOR_SPECTRUM or not (usable := steps.std(axis=0) > 0).any():
        return None
    steps = (steps[:, usable] - steps[:, usable].mean(axis=0)) / steps[:, usable].std(axis=0)
    power = (np.abs(np.fft.rfft(steps * np.hanning(len(steps))[:, None], axis=0)) ** 2).mean(axis=1)
    return np.convolve(power, np.ones(5), "valid")

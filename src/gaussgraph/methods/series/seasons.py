"""The period of a season that no clock announces.

A season is a line in the spectrum: one frequency far above its nearest neighbors. The swings of an autoregression,
which the temporal network should keep, raise the neighbors too.
"""

import numpy as np
from scipy import fft

from gaussgraph.arrays import Floats
from gaussgraph.methods.series.checks import PAIRS_IN_A_PHASE
from gaussgraph.treatments.timeline import FAR, Timeline

_FEWEST_CYCLES = 5
_NEIGHBORS = 8  # frequencies on each side, where there are that many
_NEAREST_SHARE = 0.8  # of the power of the four nearest, which stands for all of them beside a sharp resonance
_COMPONENTS = 2
_SHORTEST, _MOST_VALUES, _MOST_COLUMNS = 40, 1 << 22, 200
_FINER = 64
_LEVEL = 0.002  # for all frequencies and columns together; sharp resonances exceed it a few times over


def seasonal(values: Floats, line: Timeline) -> Timeline | None:
    """The timeline of one unbroken series with the phases of its season, if the centered values show one."""
    steps = line.slots - line.slots[0]
    if not _SHORTEST <= (length := int(steps[-1])) <= 3 * len(steps) or np.diff(steps).max() >= FAR:
        return None
    columns = max(1, min(_MOST_COLUMNS, _MOST_VALUES // length))
    some, later = _with_components(values[:, :: -(-values.shape[1] // columns)]), line.with_past(1)
    changes = np.full((length, some.shape[1]), np.nan)
    changes[steps[later] - 1] = some[later] - some[later - 1]
    period, longest = 1, min((length + 1) // _FEWEST_CYCLES, len(later) // PAIRS_IN_A_PHASE)
    while (found := _strongest_line(_less_phase_means(changes, period))) is not None:
        # A period loses by its number of phases, and by the share of the line that drifts out of step with it.
        (frequency, height), periods = found, np.arange(period, longest + 1, period)
        drift = length * (frequency - np.round(frequency * periods) / periods)
        best = int(periods[np.argmin(height * (1 - np.sinc(drift) ** 2) + periods - period)])
        if best == period:
            break
        period = best
    if period == 1:
        return None
    seen = np.full((length + 1, values.shape[1]), np.nan)
    seen[steps] = values
    # A column that is nothing but the season is the user's own account of it, and must stay a variable.
    if ((_less_phase_means(seen, period) ** 2).sum(axis=0) <= 1e-12 * np.nansum(values**2, axis=0)).any():
        return None
    return line._replace(phases=steps % period, cycle=f"the place in a cycle of {period} steps")


def _with_components(values: Floats) -> Floats:
    """A season that the columns share is plainest in their leading principal components."""
    filled = np.nan_to_num(values)
    filled /= np.maximum(np.linalg.norm(filled, axis=0), 1e-300)
    return np.hstack((values, filled @ np.linalg.eigh(filled.T @ filled)[1][:, -_COMPONENTS:]))


def _less_phase_means(rows: Floats, period: int) -> Floats:
    """With zeros in the gaps."""
    padded = np.pad(rows, ((0, -len(rows) % period), (0, 0)), constant_values=np.nan)
    folded = padded.reshape(-1, period, rows.shape[1])
    means = np.nansum(folded, axis=0) / np.maximum((folded == folded).sum(axis=0), 1)
    return np.nan_to_num(folded - means).reshape(padded.shape)[: len(rows)]


def _strongest_line(changes: Floats) -> tuple[float, float] | None:
    """Its frequency, and its power over that of its neighbors, unless chance would explain it."""
    length = len(changes)
    power = np.abs(fft.fft(changes, 2 * length, axis=0)) ** 2  # at every frequency and halfway between
    places, steps = np.arange(2 * _FEWEST_CYCLES - 1, length + 1), np.arange(1, _NEIGHBORS + 1)
    sides = np.minimum((places - 1) // 2, _NEIGHBORS)[:, None]
    pairs = (power[places + 2 * k] + power[places - 2 * k] for k in steps)
    nearest = next(pairs) + next(pairs)
    around = (nearest + sum(pair * (k <= sides) for k, pair in zip(steps[2:], pairs, strict=True))) / (2 * sides)
    around = np.maximum(around, _NEAREST_SHARE * nearest / 4)
    # Beside the highest frequency the neighbors are mirror images, and so fewer.
    count = sides + np.minimum((length - places[:, None]) // 2, sides)
    heights = power[places] / np.maximum(around, 1e-12 * power.max(initial=1e-280))
    logs = -count * np.log1p(heights / count)
    place, column = np.unravel_index(logs.argmin(), logs.shape)
    if logs[place, column] > np.log(_LEVEL / logs.size):
        return None
    near = np.minimum((places[place] + np.linspace(-1, 1, _FINER + 1)) / (2 * length), 0.5)
    fine = [abs(np.exp(-2j * np.pi * frequency * np.arange(length)) @ changes[:, column]) for frequency in near]
    return float(near[np.argmax(fine)]), float(heights[place, column])

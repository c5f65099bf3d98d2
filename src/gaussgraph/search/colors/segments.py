"""The best partition of noisy values on a line into runs of neighbors."""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.colors.criterion import Charge

_CELLS_PER_DEVIATION = 10


def segment(values: Floats, weights: Floats, sizes: Ints, families: Ints, charge: Charge) -> Ints:
    """Label the items so as to minimize Σ weight (value - its run's mean)² plus the charge for the runs.

    An item counts as `sizes` members, and items of different `families` stay apart. Values within a tenth of a
    standard error are kept together, so a large class has few places to be cut.
    """
    order = np.lexsort((values, families))
    values, weights, families = values[order], weights[order], families[order]
    gaps = np.minimum(np.diff(values) * np.sqrt(np.maximum(weights[1:], weights[:-1])), 1)
    gaps[np.diff(families) != 0] = 1
    opens = np.concatenate(([True], np.diff(np.floor(_CELLS_PER_DEVIATION * np.cumsum(gaps)), prepend=0) > 0))
    cells = np.cumsum(opens) - 1
    totals, members = np.bincount(cells, weights), np.bincount(cells, sizes[order]).astype(np.int64)
    means = np.bincount(cells, weights * values) / totals
    labels = np.empty(len(order), np.int64)
    labels[order] = _best_runs(means, totals, members, families[opens], charge.of_size, charge.most_per_member)[cells]
    return labels


@kernel(steps=lambda values, *_: 10 * len(values) * min(len(values), 100))
def _best_runs(values: Floats, weights: Floats, sizes: Ints, families: Ints, prices: Floats, reward: float) -> Ints:
    """The first item of each item's run, by dynamic programming."""
    best, starts = np.zeros(len(values) + 1), np.zeros(len(values), np.int64)
    for last in range(len(values)):
        best[last + 1] = np.inf
        total, mean, squares, size = 0.0, values[last], 0.0, 0
        for first in range(last, -1, -1):
            if families[first] != families[last]:
                break
            gap, share = values[first] - mean, weights[first] / (total + weights[first])
            squares += total * share * gap * gap
            total, mean, size = total + weights[first], mean + share * gap, size + sizes[first]
            if best[first] + squares + prices[size] < best[last + 1]:
                best[last + 1], starts[last] = best[first] + squares + prices[size], first
            if best[first] + squares - reward * size > best[last + 1]:
                break  # no longer run can do better
    for item in range(len(values) - 2, -1, -1):
        if starts[item + 1] <= item:
            starts[item] = starts[item + 1]
    return starts

"""Choosing many additions and removals at once, so that they hardly interact and no vertex order matters."""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.regressions import Regressions


def compatible_moves(regressions: Regressions, pairs: Ints, gains: Floats) -> Ints:
    """Those of the candidates `pairs` to toggle in one sweep, best first."""
    pairs = pairs[np.argsort(-gains, kind="stable")]
    quotas = np.where(regressions.is_hub, len(pairs), 1 + regressions.degrees // 4)
    return pairs[_admit(pairs, regressions.candidates.edges, regressions.present, regressions.is_hub, quotas)]


@kernel(steps=lambda moves, *_: 5 * len(moves))
def _admit(moves: Ints, pairs: Ints, present: Bools, is_hub: Bools, quotas: Ints) -> Bools:
    admitted, waiting = np.zeros(len(moves), np.bool_), np.zeros(len(quotas), np.bool_)
    for k in range(len(moves)):
        i, j = pairs[moves[k], 0], pairs[moves[k], 1]
        if quotas[i] <= 0 or quotas[j] <= 0:
            # A vertex whose best move is blocked waits for it, instead of settling for a proxy.
            waiting[i] = waiting[j] = True
        elif not (waiting[i] and not is_hub[i]) and not (waiting[j] and not is_hub[j]):
            admitted[k] = True
            # Each of two edges may be redundant only while the other stays, so a removal ends a vertex's turn.
            quotas[i] = 0 if present[moves[k]] and not is_hub[i] else quotas[i] - 1
            quotas[j] = 0 if present[moves[k]] and not is_hub[j] else quotas[j] - 1
    return admitted

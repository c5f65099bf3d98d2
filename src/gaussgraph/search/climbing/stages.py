"""The frame of the score matching searches: screen for candidates, climb among them, and repeat where it moved."""

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.runtime.compiled import steering
from gaussgraph.search.climbing.candidates import renewed, screen
from gaussgraph.search.climbing.state import Candidates, Source, Vertices

_MOST_SCREENS = 12
_MOST_STAGES = 10
_SETTLED_SHARE = 0.01
_SCREENS, _STAGES = range(2)


@steering
def next_stage(source: Source, v: Vertices, c: Candidates, seeds: Ints) -> tuple[Candidates, bool]:
    """The candidates to climb among next, with the `seeds` among them; or these and False, if the search is over.

    New neighbors bring new candidates at no cost, so those are used up before another screen is paid for.
    """
    clock = v.clock
    settled = np.count_nonzero(c.present != c.before) <= _SETTLED_SHARE * np.count_nonzero(c.present)
    if settled or clock[_STAGES] == _MOST_STAGES or not clock[_SCREENS]:
        if clock[_SCREENS] == _MOST_SCREENS or not (screen(source, v, c) or not clock[_SCREENS]):
            clock[_SCREENS] = 0
            return c, False
        clock[_SCREENS], clock[_STAGES] = clock[_SCREENS] + 1, 0
    clock[_STAGES] += 1
    return renewed(v, c, seeds), True

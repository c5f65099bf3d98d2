"""Numbers that probably stand for a missing value. They are pointed out, and left as they are."""

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import listing
from gaussgraph.files.grid import Grid

_CODES = np.array([9, 88, 98, 99, 888, 998, 999, 9999, 99999])
_CELLS_JUDGED = 1_000_000
_LONGEST_SCALE = 7


def suspect_codes(grid: Grid, kept: list[int]) -> list[str]:
    """Notes on values such as -99 that stand apart from the rest of their columns."""
    head = grid.values[: max(50, _CELLS_JUDGED // len(grid.names))]
    found: dict[float, list[Name]] = {}
    for extremes in (np.fmin.reduce(head), np.fmax.reduce(head)):
        coded = np.flatnonzero((np.abs(extremes)[:, None] == _CODES).any(axis=1))
        for j in sorted(set(coded.tolist()).intersection(kept)):
            if _stands_apart(extremes[j], head[~np.isnan(head[:, j]), j]):
                found.setdefault(extremes[j], []).append(grid.names[j])
    return [
        f"The value {code:g} in {listing(names)} was used as a number. If it means missing, pass missing={code:g}."
        for code, names in found.items()
    ]


def _stands_apart(code: float, values: Floats) -> bool:
    others = values[values != code]
    if not others.any():
        return False
    if code == 9:  # so ordinary a number must recur, with a gap below it, on a scale that begins at 1
        is_scale = others.min() == 1 and others.max() <= _LONGEST_SCALE and (others == np.round(others)).all()
        return bool(is_scale and len(values) - len(others) >= 3 and len(others) >= 20)
    return bool(np.abs(others).max() < abs(code) / 5 or code < 0 <= others.min())

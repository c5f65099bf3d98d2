"""Checks and look-ups on the names of variables."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from gaussgraph.arrays import Ints, Name
from gaussgraph.errors import InputError, listing


def positions(wanted: Iterable[Name], names: Sequence[Name], owner: str, holder: str = "the data's columns") -> Ints:
    """Where each wanted name stands in `names`. `owner` says who wants them, for the error."""
    index = {name: k for k, name in enumerate(names)}
    wanted = list(wanted)
    try:
        return np.fromiter(map(index.__getitem__, wanted), np.int64, len(wanted))
    except KeyError:
        unknown = list(dict.fromkeys(name for name in wanted if name not in index))
    spelled = {str(name): name for name in names[:5000]}
    close = get_close_matches(str(unknown[0]), spelled, 1)
    hint = f"Did you mean {listing([spelled[close[0]]])}?" if close else f"Those are {listing(names)}."
    raise InputError(f"{owner} names {listing(unknown)}, not among {holder}. {hint}")

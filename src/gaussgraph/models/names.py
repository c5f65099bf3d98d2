"""Checks and look-ups on the names of variables."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Ints, Name, column_labels
from gaussgraph.errors import InputError, listing


def vector_in_order(option: str, values: Any, names: Sequence[Name]) -> Any:
    """A dict or a pandas Series as a list that matches `names`. Anything else is unchanged."""
    if not hasattr(values, "keys") or sparse.issparse(values) or column_labels(values) is not None:
        return values
    keys = list(values.keys())
    return [values[keys[k]] for k in positions(names, keys, "The table", f"the labels of {option}")]


def matrix_in_order(option: str, values: Any, names: Sequence[Name]) -> Any:
    """A square data frame as an array, cut and ordered to match `names`. Anything else is unchanged."""
    labels = column_labels(values)
    if not labels or np.shape(values) != (len(labels),) * 2:
        return values
    order = positions(names, labels, "The table", f"the labels of {option}")
    return np.asarray(values)[np.ix_(order, order)]


def positions(wanted: Iterable[Name], names: Sequence[Name], owner: str, holder: str = "the data's columns") -> Ints:
    """Where each wanted name stands in `names`. `owner` says who wants them, for the error."""
    index = dict(zip(names, range(len(names)), strict=True))
    wanted = list(wanted)
    try:
        return np.fromiter(map(index.__getitem__, wanted), np.int64, len(wanted))
    except KeyError:
        unknown = list(dict.fromkeys(name for name in wanted if name not in index))
    spelled = {str(name): name for name in names[:5000]}
    close = get_close_matches(str(unknown[0]), spelled, 1)
    hint = f"Did you mean {listing([spelled[close[0]]])}?" if close else f"Those are {listing(names)}."
    raise InputError(f"{owner} names {listing(unknown)}, not among {holder}. {hint}")

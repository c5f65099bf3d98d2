"""Which columns are variables. The same rules hold for every format and for data frames."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import compress
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError, check_distinct, listing
from gaussgraph.files.codes import suspect_codes
from gaussgraph.files.grid import Grid
from gaussgraph.files.options import as_list
from gaussgraph.files.roles import doubts, reasons_to_set_aside
from gaussgraph.files.spelling import is_number, number, tidy_name
from gaussgraph.files.table import Table

_GENES = re.compile(r"(gene|probe(set)?)[\W_]?(id|name|symbol)?|(hugo_|hgnc_)symbol|id_ref", re.IGNORECASE)
_LABELS = ("row names", "text", "identifiers", "row numbers", "dates or times")


class UnknownColumnError(InputError):
    """An option names a column that the table does not have."""


def to_table(grid: Grid, select: Any = None, drop: Any = None, transpose: bool = False) -> Table:
    """The variables of a grid, with notes on the columns that were set aside."""
    if transpose:
        grid, drop = _transposed(grid, as_list(drop))
    kept, notes = choose(grid, select, drop, "row" if transpose else "column")
    places, identifiers = other_columns(grid, kept)
    others = {name: labels(grid, j) for name, j in places.items()}
    return Table(tuple(grid.names[j] for j in kept), take(grid.values, kept), notes, others, identifiers)


def other_columns(grid: Grid, kept: list[int]) -> tuple[dict[Name, int], tuple[Name, ...]]:
    """The place of each column that is not a variable or was given as text, and which of them are identifiers."""
    if len(kept) == len(grid.names) and not grid.texts:
        return {}, ()
    used, reasons = set(kept), reasons_to_set_aside(grid)
    places = {name: j for j, name in enumerate(grid.names) if j in grid.texts or not (j in used or j in grid.words)}
    return places, tuple(name for name, j in places.items() if j not in used and reasons.get(j) == "identifiers")


def labels(grid: Grid, j: int) -> Any:
    """A column as numbers; or as its cells, if they are words or whole numbers given as categories or text."""
    if j not in grid.words and (j not in grid.texts or _are_measurements(grid.values[:, j], grid.texts[j])):
        return grid.values[:, j]
    if j not in grid.texts:
        check_numeric(grid, j)
    return np.array(grid.texts[j], dtype=object)


def _are_measurements(values: Floats, cells: Any) -> bool:
    """Whether some have fractions, and no number is spelled in two ways, as the labels 1.1 and 1.10 would be."""
    seen = ~np.isnan(values)
    return bool((values[seen] % 1).any()) and len(set(compress(cells, seen))) == len(np.unique(values[seen]))


def take(values: Floats, columns: list[int]) -> Floats:
    """These columns, without a copy if they stand together."""
    together = range(columns[0], columns[0] + len(columns))
    return values[:, together.start : together.stop] if columns == list(together) else values[:, columns]


def choose(grid: Grid, select: Any, drop: Any, unit: str = "column") -> tuple[list[int], tuple[str, ...]]:
    """The positions of the variables, and the notes. `unit` is what a variable is in the user's table."""
    if not len(grid.values):
        raise InputError("The table has no rows of data.")
    wanted = dict.fromkeys(range(len(grid.names)), False) if select is None else matches(select, grid.names, "select")
    dropped = matches(drop, grid.names, "drop")
    reasons = reasons_to_set_aside(grid)
    aside: dict[str, list[int]] = {}
    kept = []
    for j, by_name in wanted.items():
        if j in dropped:
            continue
        if j in reasons and not by_name:
            aside.setdefault(reasons[j], []).append(j)
        else:
            check_numeric(grid, j)
            kept.append(j)
    notes = _notes(grid, aside)
    if not kept:
        raise InputError(" ".join(("The table has no column of numbers to use.", *notes)))
    names = [grid.names[j] for j in kept]
    if "" in names:
        place = f"{unit.title()} {kept[names.index('')] + 1}"
        raise InputError(f"{place} has numbers but no name. Name it, or leave it out with select.")
    check_distinct(names, unit)
    unasked = [j for j in kept if not wanted[j]]
    if any(_GENES.fullmatch(str(grid.names[j])) for columns in aside.values() for j in columns):
        notes.append("The rows seem to be genes, and were used as observations. To make them the variables, transpose.")
    return kept, (*grid.notes, *notes, *doubts(grid, unasked), *suspect_codes(grid, kept))


def check_numeric(grid: Grid, j: int) -> None:
    """Refuse a word in column `j`."""
    if j not in grid.words:
        return
    words = grid.words[j]
    column = listing([grid.names[j]]) if grid.names[j] != "" else j + 1
    more = f" (and {words.count - 1:,} more in this column)" if words.count > 1 else ""
    if is_number(words.first):
        cure = (
            f"Use one decimal mark throughout, or give it with decimal={',' if number(words.first) is None else '.'!r}"
        )
    else:
        cure = f"Correct it, declare it with missing={words.first[:40]!r} if it marks a missing value"
    raise InputError(
        f"Column {column} needs numbers, but {words.place} has {words.first[:40]!r}{more}. "
        f"{cure}, or leave the column out with drop."
    )


def _notes(grid: Grid, aside: dict[str, list[int]]) -> list[str]:
    notes = []
    for reason, columns in aside.items():
        named = [grid.names[j] for j in columns if grid.names[j] != ""]
        if not named and reason == "empty":
            continue
        which = listing(named) if named else f"column {columns[0] + 1}"
        if reason == "text":
            reason += f", such as {grid.words[columns[0]].first[:40]!r}"
        notes.append(f"Set aside {which}: {reason}.")
    return notes


def matches(wanted: Any, names: Sequence[Name], option: str) -> dict[int, bool]:
    """The columns that the items stand for, in order, and whether each was given by its own name."""
    items = as_list(wanted)
    if not items:
        return {}
    index: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        index.setdefault(str(name), []).append(j)
    found: dict[int, bool] = {}
    for item in map(str, items):
        columns = index.get(item) or _span(item, index) or [j for k in index if fnmatchcase(k, item) for j in index[k]]
        if not columns:
            close = [name for name in index if name.lower() == item.lower()]
            close = close or get_close_matches(item, list(index)[:5000], 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listing(names)}."
            raise UnknownColumnError(f"{option} names {item!r}, which is not a column. {hint}")
        found.update({j: item in index or found.get(j, False) for j in columns})
    return found


def _span(item: str, index: dict[str, list[int]]) -> list[int]:
    first, _, last = item.partition(":")
    if not (last and first in index and last in index):
        return []
    low, high = sorted((index[first][0], index[last][0]))
    return list(range(low, high + 1))


def _transposed(grid: Grid, drop: list) -> tuple[Grid, list]:
    """The grid with its rows as columns, and the items of `drop` that were not columns before."""
    if not len(grid.values):
        raise InputError("The table has no rows of data.")
    before = {str(name) for name in grid.names}
    annotations = [item for item in drop if str(item) in before or before.issuperset(str(item).split(":", 1))]
    dropped = matches(annotations, grid.names, "drop")
    reasons = {j: reason for j, reason in sorted(reasons_to_set_aside(grid).items()) if j not in dropped}
    label = next((j for j, reason in reasons.items() if reason in _LABELS), None)
    kept = [j for j in range(len(grid.names)) if j not in dropped and j not in reasons]
    aside: dict[str, list[int]] = {}
    for j in reasons.keys() - {label}:
        aside.setdefault(reasons[j], []).append(j)
    for j in kept:
        check_numeric(grid, j)
    if not kept:
        raise InputError("The table has no column of numbers to use.")
    names = range(len(grid.values)) if label is None else row_labels(grid, label)
    note = f"Transposed: the table's {len(names):,} rows are the variables."
    turned = Grid(
        names, take(grid.values, kept).T, notes=(*grid.notes, note, *_notes(grid, aside)), only_variables=True
    )
    return turned, [item for item in drop if item not in annotations]


def row_labels(grid: Grid, j: int) -> list[Name]:
    if j in grid.texts:
        return [tidy_name(cell) if isinstance(cell, str) else cell for cell in grid.texts[j]]
    return [f"{value:.17g}" for value in grid.values[:, j].tolist()]

"""Which columns are variables. The same rules hold for every format and for data frames."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError, check_distinct, listing
from gaussgraph.files.grid import Grid, Words
from gaussgraph.files.options import as_list
from gaussgraph.files.spelling import is_date, is_number, number, tidy_name
from gaussgraph.files.table import Table

ROWS_JUDGED = 1000
"""Whether a column of numbers is an identifier or a date is judged on this many rows."""

_CODES = np.array([88, 98, 99, 888, 998, 999, 9999, 99999])
_SHORTEST_COUNT = 10
_ROW_NAMES = re.compile(r"|unnamed: ?0(\.\d)?|\.\.\.1|__index_level_\d__|row[._ ]?names?", re.IGNORECASE)
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|identifier)|id[\W_].*|seqn|pid|gene|probe|entrez|(subj(ect)?|participant|respondent|patient)([\W_]?(id|n[or]\.?"
    r"|num(ber)?))?|(case|record|sample|user|gene|row|person|student|response)[\W_]?(id|n[or]\.?|num(ber)?))"
    r"|.*[a-z]I[Dd]"
)
_DATE = re.compile(r"(.*[\W_])?(date|datetime|timestamp|datum|fecha)", re.IGNORECASE)
_ORDER = re.compile(r"time|year|month|week|day|index|row|obs|case|sample|record|n[or]\.?|number|#", re.IGNORECASE)
_SPECIAL = re.compile("|".join(f"(?i:{rule.pattern})" for rule in (_ROW_NAMES, _IDENTIFIER, _DATE, _ORDER)))
_LABELS = ("row names", "text", "identifiers", "row numbers", "dates or times")


def to_table(grid: Grid, select: Any = None, drop: Any = None, transpose: bool = False) -> Table:
    """The variables of a grid, with notes on the columns that were set aside."""
    if transpose:
        grid, drop = _transposed(grid, as_list(drop))
    kept, notes = choose(grid, select, drop)
    return Table(tuple(grid.names[j] for j in kept), take(grid.values, kept), notes)


def take(values: Floats, columns: list[int]) -> Floats:
    """These columns, without a copy if they stand together."""
    together = range(columns[0], columns[0] + len(columns))
    return values[:, together.start : together.stop] if columns == list(together) else values[:, columns]


def choose(grid: Grid, select: Any, drop: Any) -> tuple[list[int], tuple[str, ...]]:
    """The positions of the variables, and the notes."""
    if not len(grid.values):
        raise InputError("The table has no rows of data.")
    wanted = dict.fromkeys(range(len(grid.names)), False) if select is None else matches(select, grid.names, "select")
    dropped = matches(drop, grid.names, "drop")
    reasons = _reasons(grid)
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
        raise InputError(
            f"Column {kept[names.index('')] + 1} has numbers but no name. Name it, or leave it out with select."
        )
    check_distinct(names, "column")
    return kept, (*grid.notes, *notes, *_suspect_codes(grid, kept))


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


def _reasons(grid: Grid) -> dict[int, str]:
    """Why each column that is not a variable is not one."""
    head = grid.values[:ROWS_JUDGED]
    blank = np.flatnonzero(np.isnan(head[0]))
    blank = blank[np.isnan(head[:, blank]).all(axis=0)]
    reasons = {j: "empty" for j in blank.tolist() if j not in grid.words and np.isnan(grid.values[:, j]).all()}
    if grid.only_variables:
        return reasons
    suspects = {j for j, name in enumerate(grid.names) if isinstance(name, str) and _SPECIAL.fullmatch(name)}
    for j in ({0} | suspects | set(grid.words)) - set(reasons):
        name = str(grid.names[j])
        if _ROW_NAMES.fullmatch(name) and (name or all(before == "" for before in grid.names[:j])):
            reason: str | None = "row names"
        elif j in grid.words:
            reason = _why_words(name, grid.words[j], grid.values[:, j])
        else:
            reason = _why_numbers(name, head[:, j])
        if reason:
            reasons[j] = reason
    return reasons


def _why_words(name: str, words: Words, values: Floats) -> str | None:
    dates = is_date(words.first)
    if _DATE.fullmatch(name):
        return "dates or times"
    if _IDENTIFIER.fullmatch(name):
        return "identifiers"
    if 4 * np.count_nonzero(~np.isnan(values)) >= words.count or is_number(words.first):
        return None
    return "dates or times" if dates else "text"


def _why_numbers(name: str, values: Floats) -> str | None:
    values = values[np.isfinite(values)]
    whole, steps = bool((values == np.round(values)).all()), np.diff(np.clip(values, -1e30, 1e30))
    ordered = len(values) > 2 and bool((steps > 0).all() or (steps < 0).all())
    if _DATE.fullmatch(name):
        return "dates or times"
    if _IDENTIFIER.fullmatch(name) and whole:
        return "identifiers"
    if _ORDER.fullmatch(name) and ordered:
        return "dates or times" if name.lower() in ("time", "year", "month", "week", "day") else "row numbers"
    if whole and len(values) >= _SHORTEST_COUNT and (steps == 1).all():
        return "row numbers"
    if whole and ordered and ((values > 19000100) & (values < 21001232) & (values % 10000 < 1232)).all():
        return "dates or times"
    return None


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


def _suspect_codes(grid: Grid, kept: list[int]) -> list[str]:
    """Notes on values such as -99 that stand far from the rest of their columns. They are left as they are."""
    head = grid.values[: max(50, min(ROWS_JUDGED, 1_000_000 // len(grid.names)))]
    found: dict[float, list[Name]] = {}
    for extremes in (np.fmin.reduce(head), np.fmax.reduce(head)):
        for j in sorted(
            set(np.flatnonzero((np.abs(extremes)[:, None] == _CODES).any(axis=1)).tolist()).intersection(kept)
        ):
            others = np.abs(head[head[:, j] != extremes[j], j])
            if 0 < np.fmax.reduce(others, initial=0) < abs(extremes[j]) / 5:
                found.setdefault(extremes[j], []).append(grid.names[j])
    return [
        f"The value {code:g} in {listing(names)} was used as a number. If it means missing, pass missing={code:g}."
        for code, names in found.items()
    ]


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
            raise InputError(f"{option} names {item!r}, which is not a column. {hint}")
        found.update({j: item in index or found.get(j, False) for j in columns})
    return found


def _span(item: str, index: dict[str, list[int]]) -> list[int]:
    first, _, last = item.partition(":")
    return list(range(index[first][0], index[last][0] + 1)) if last and first in index and last in index else []


def _transposed(grid: Grid, drop: list) -> tuple[Grid, list]:
    """The grid with its rows as columns, and the items of `drop` that were not columns before."""
    if not len(grid.values):
        raise InputError("The table has no rows of data.")
    before = {str(name) for name in grid.names}
    dropped = matches([item for item in drop if str(item) in before], grid.names, "drop")
    reasons = {j: reason for j, reason in sorted(_reasons(grid).items()) if j not in dropped}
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
    return turned, [item for item in drop if str(item) not in before]


def row_labels(grid: Grid, j: int) -> list[Name]:
    if j in grid.texts:
        return [tidy_name(cell) if isinstance(cell, str) else cell for cell in grid.texts[j]]
    return [f"{value:.17g}" for value in grid.values[:, j].tolist()]

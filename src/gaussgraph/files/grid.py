"""What every reader yields: all the columns of some rows, before any column is set aside."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import listing
from gaussgraph.files.spelling import Lexicon, number


@dataclass(frozen=True)
class Words:
    """The cells of a column that are neither numbers nor missing: how many, the first of them, and its place."""

    count: int
    first: str
    place: str


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows under a header, in which an unnamed column is called "". A word stands as NaN among the `values`.

    `texts` has the cells of the columns that may label the rows. In a grid of `only_variables`, such as a bare array,
    no column is taken for an identifier or a date.
    """

    names: Sequence[Name]
    values: Floats
    words: dict[int, Words] = field(default_factory=dict)
    texts: dict[int, Sequence[Name]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    only_variables: bool = False


def parse_column(cells: Sequence[str], lexicon: Lexicon, out: Floats, place: Callable[[int], str]) -> Words | None:
    """Put the values of the cells in `out`, and return the words among them."""
    values = np.fromiter(map(lexicon.__getitem__, cells), np.float64, len(cells))
    rows = np.flatnonzero(values == Lexicon.WORD)
    values[rows] = np.nan
    out[:] = values
    return Words(len(rows), cells[rows[0]].strip(), place(int(rows[0]))) if len(rows) else None


def without_codes(grid: Grid, missing: Sequence[str]) -> Grid:
    """The grid with NaN for the numbers among the caller's codes for a missing value, and a note on them all."""
    if not missing:
        return grid
    codes = [value for word in missing if (value := number(word)) is not None]
    values = np.where(np.isin(grid.values, codes), np.nan, grid.values) if codes else grid.values
    return replace(grid, values=values, notes=(*grid.notes, f"Read {listing(missing)} as missing."))


def stack(grids: Iterable[Grid]) -> Grid:
    """Join grids that follow each other in one file."""
    rest = iter(grids)
    first, second = next(rest), next(rest, None)
    if second is None:
        return first
    # Each part's numbers are let go once they are appended, so that the table is never held twice.
    dtype, buffer, parts = first.values.dtype, bytearray(), []
    for part in chain((first, second), rest):
        if part.values.itemsize > dtype.itemsize:
            buffer, dtype = bytearray(np.frombuffer(buffer, dtype).astype(part.values.dtype).data), part.values.dtype
        buffer += part.values.astype(dtype, copy=False).tobytes()
        parts.append(replace(part, values=np.empty((0, 0))))
    words: dict[int, Words] = {}
    for part in parts:
        for j, found in part.words.items():
            words[j] = Words(words[j].count + found.count, words[j].first, words[j].place) if j in words else found
    texts: dict[int, Sequence[Name]] = {
        j: [cell for part in parts for cell in part.texts[j]]
        for j in parts[0].texts
        if all(j in part.texts for part in parts)
    }
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    return Grid(first.names, np.frombuffer(buffer, dtype).reshape(-1, len(first.names)), words, texts, notes)

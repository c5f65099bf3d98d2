"""Files that give a graph: one edge to a row, or a labeled adjacency matrix."""

import re
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, listing
from gaussgraph.files.cells import read_cells
from gaussgraph.files.spelling import tidy_name
from gaussgraph.models.adjacency import labeled_matrix
from gaussgraph.models.edge_list import check_only_edges, end_columns
from gaussgraph.models.formula import is_column_number

Rows = list[list[str]]

_MOST_TITLE_ROWS = 20
_GUARDED = re.compile(r"'\s*[=+@-]")
_TRUTHS = {"true": 1.0, "false": 0.0}


def read_rows(path: str | PathLike) -> Rows:
    """The file's cells, without blank rows or comments."""
    return [row for row in read_cells(Path(path)) if not (row[0] == "#" or (len(row) == 1 and row[0].startswith("#")))]


def matrix_in(rows: Rows) -> tuple[np.ndarray, list[Name] | None] | None:
    """The adjacency matrix that the rows spell, with its names; None if they are not a square of numbers."""
    if len(rows) < 3 or end_columns(rows[0]) or any(len(row) != len(rows[1]) for row in rows[2:]):
        return None
    p, width = len(rows) - 1, len(rows[1])
    if width == len(rows[0]) == p + 1 and all(_number(cell) in (0, 1) for row in rows for cell in row):
        return np.array([[_number(cell) for cell in row] for row in rows]), None
    if width not in (p, p + 1) or len(rows[0]) not in (p, width):
        return None
    numbers = [[_number(cell) for cell in row[-p:]] for row in rows[1:]]
    labels = [row[0] for row in rows[1:]] if width > p else None
    if any(None in row for row in numbers) or (set(labels) != set(rows[0][-p:]) if labels else p == 2):
        return None
    matrix, _ = labeled_matrix(dict(zip(rows[0][-p:], np.array(numbers).T, strict=True)), labels)
    return matrix, _names(rows[0][-p:])


def edges_in(rows: Rows, header: bool | None) -> list[tuple[Name, Name]]:
    """The edges that the rows list. `header` says whether the first row is one, or is None to tell from the text."""
    start, (first, second) = _layout(rows, header)
    body = rows[start:]
    for row in body:
        if len(row) <= max(first, second) or not row[first] or not row[second]:
            raise InputError(f"Each row of a file of edges needs two names, but one has only {listing(row)}.")
        if not start and len(row) > 2 and _number(row[2]) is None and not row[2].startswith("{"):  # networkx's data
            raise InputError(
                f"Each row of a file of edges has two names, but one has {listing(row)}. "
                "If the file has other columns, head the two with 'source' and 'target'."
            )
    names = _names([cell for row in body for cell in (row[first], row[second])])
    return list(zip(names[::2], names[1::2], strict=True))


def _layout(rows: Rows, header: bool | None) -> tuple[int, tuple[int, int]]:
    """The first row of edges, and the two columns of names."""
    if not rows:
        raise InputError("The file of edges is empty. For a graph with no edges, write the header 'source,target'.")
    if header is False:
        return 0, (0, 1)
    for k, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        columns = end_columns(row)
        if columns:
            # R's write.table leaves the row names without a heading.
            body = rows[k + 1 :]
            shift = bool(body) and all(len(cells) == len(row) + 1 and cells[0].isdigit() for cells in body)
            shift = shift and [cells[0] for cells in body] == [str(n + 1) for n in range(len(body))]
            check_only_edges(row, partial(_column_numbers, body, shift))
            return k + 1, (columns[0] + shift, columns[1] + shift)
    top = rows[0]
    if header is None and "partial_correlation" in top:
        raise InputError(f"A file of edges needs the columns 'source' and 'target', but this has {listing(top)}.")
    if not top[0] and len(top) > 2:  # the heading of R's and pandas's row names
        return 1, (1, 2)
    worded = [_number(cell) is None for cell in top]
    numeric = [
        len(rows) > 1 and all(k < len(row) and _number(row[k]) is not None for row in rows[1:]) for k in range(3)
    ]
    looks_headed = len(top) > 1 and all(worded) and ((len(top) > 2 and numeric[2]) or (numeric[0] and numeric[1]))
    return int(header or looks_headed), (0, 1)


def _column_numbers(rows: Rows, shift: int, k: int) -> list[float | None]:
    return [_number(row[k + shift]) for row in rows if k + shift < len(row)]


def _names(cells: list[str]) -> list[Name]:
    distinct = set(cells)
    if all(map(is_column_number, distinct)):
        return list(map(int, cells))
    # A spreadsheet-safe writer puts an apostrophe before text that would start a formula.
    names = {cell: tidy_name(cell[1:] if _GUARDED.match(cell) else cell) for cell in distinct}
    return list(map(names.__getitem__, cells))


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _TRUTHS.get(cell.casefold())

"""CSV that a spreadsheet opens safely."""

from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np

from gaussgraph.errors import InputError
from gaussgraph.files.paths import PathLike
from gaussgraph.output.atomic import atomic_write

_FORMULA_STARTS = tuple("=+-@\t\r")
_ROWS_AT_ONCE = 50_000


def write_csv(columns: Mapping[Any, Any], path: PathLike) -> None:
    """Write named columns as UTF-8 CSV."""
    with atomic_write(path) as file:
        file.writelines(csv_pieces(columns))


def csv_pieces(columns: Mapping[Any, Any]) -> Iterator[str]:
    """The text of a CSV file, in pieces. Numbers keep every digit, and a missing value is an empty cell.

    Text that a spreadsheet would take for a formula gets a leading apostrophe.

    >>> print("".join(csv_pieces({"name": ["=1+1", "a,b"], "x": [-0.5, float("nan")]})))
    name,x
    '=1+1,-0.5
    "a,b",
    """
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise InputError(f"The columns of a table have one length, but these have {sorted(lengths)}.")
    yield ",".join(map(_cell, columns)) + "\n"
    for start in range(0, max(lengths, default=0), _ROWS_AT_ONCE):
        cells = [_cells(column[start : start + _ROWS_AT_ONCE]) for column in columns.values()]
        yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def _cells(column: Any) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiub":
        cells = list(map(repr, column.tolist()))
        for i in np.flatnonzero(column != column):
            cells[i] = ""
        return cells
    items = column.tolist() if isinstance(column, np.ndarray) else list(column)
    if set(map(type, items)) == {str}:  # names repeat, so each is escaped once
        return list(map({item: _cell(item) for item in set(items)}.__getitem__, items))
    return list(map(_cell, items))


def _cell(item: Any) -> str:
    if item is None or isinstance(item, Number):
        return "" if item is None or item != item else str(item)
    text = str(item)
    if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS):
        text = "'" + text
    # Where the list separator is a semicolon, a spreadsheet would start a new cell after an unquoted one.
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;"\t\r\n') else text

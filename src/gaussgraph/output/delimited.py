"""CSV that a spreadsheet opens safely."""

import csv
from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np

from gaussgraph.errors import InputError
from gaussgraph.files.paths import PathLike
from gaussgraph.output.atomic import atomic_write

_FORMULA_STARTS = tuple("=+-@\t\r")
_ROWS_AT_ONCE = 50_000


def write_csv(columns: Mapping[Any, Any], path: PathLike) -> None:
    """Write named columns as UTF-8 CSV. Numbers keep every digit, and a missing value is an empty cell.

    Text that a spreadsheet would take for a formula gets a leading apostrophe.
    """
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise InputError(f"The columns of a table have one length, but these have {sorted(lengths)}.")
    text = "".join("".join(set(map(str, c))) for c in (columns, *columns.values()) if not _is_numeric(c))
    # Where the list separator is a semicolon, a spreadsheet would start a new cell after an unquoted one.
    quoting: Any = csv.QUOTE_NONNUMERIC if any(mark in text for mark in ";\t\r") else csv.QUOTE_MINIMAL
    with atomic_write(path) as file:
        file.write("" if text.isascii() else "\ufeff")  # without this mark, Excel reads a local code page
        writer = csv.writer(file, lineterminator="\n", quoting=quoting)
        writer.writerow(map(_cell, columns))
        for start in range(0, max(lengths, default=0), _ROWS_AT_ONCE):
            writer.writerows(zip(*(_cells(c[start : start + _ROWS_AT_ONCE]) for c in columns.values()), strict=True))


def _is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "fiub"


def _cells(column: Any) -> list[Any]:
    if _is_numeric(column):
        return [value if value == value else None for value in column.tolist()]
    items = column.tolist() if isinstance(column, np.ndarray) else list(column)
    if set(map(type, items)) == {str}:  # names repeat, so each is looked at once
        return list(map({item: _cell(item) for item in set(items)}.__getitem__, items))
    return list(map(_cell, items))


def _cell(item: Any) -> Any:
    if item is None or isinstance(item, Number):
        return item if item == item else None
    text = str(item)
    return "'" + text if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text

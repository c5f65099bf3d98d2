"""Tables in results: named columns that print well and convert to any data frame."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gaussgraph.arrays import Ints, Name

_ROWS_SHOWN = 30


class ResultTable(dict[str, NDArray[Any]]):
    """A dict of equally long NumPy columns, so that ``pandas.DataFrame(table)`` and ``polars.DataFrame(table)`` work.

    >>> table = ResultTable({"name": ["a", "b"], "value": [0.5, -1.25]})
    >>> table
    name  value
    a       0.5
    b     -1.25
    >>> table.row_count, next(table.rows())
    (2, {'name': 'a', 'value': 0.5})
    """

    def __init__(self, columns: Mapping[str, ArrayLike]) -> None:
        super().__init__({title: np.asarray(column) for title, column in columns.items()})

    @property
    def row_count(self) -> int:
        return len(next(iter(self.values()), ()))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict."""
        for row in zip(*(column.tolist() for column in self.values()), strict=True):
            yield dict(zip(self, row, strict=True))

    def take(self, rows: Ints | slice) -> "ResultTable":
        """The table of some rows."""
        return ResultTable({title: column[rows] for title, column in self.items()})

    def text(self, most: int = _ROWS_SHOWN) -> str:
        """The first rows, aligned."""
        columns = []
        for cells, column in zip(self._cells(most), self.values(), strict=True):
            align, width = str.rjust if column.dtype.kind in "iuf" else str.ljust, max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join(lines + self._remainder(most))

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        head, *body = zip(*self._cells(_ROWS_SHOWN), strict=True)
        rows = ["".join(f"<th>{escape(cell)}</th>" for cell in head)]
        rows += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in body]
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>" + "".join(self._remainder(_ROWS_SHOWN))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self.text())

    def _cells(self, most: int) -> list[list[str]]:
        return [[title, *map(_cell, column[:most].tolist())] for title, column in self.items()]

    def _remainder(self, most: int) -> list[str]:
        return [f"... and {self.row_count - most:,} more"] if self.row_count > most else []


def name_column(names: Sequence[Name], numbers: Ints) -> NDArray[Any]:
    """The names of the numbered variables, unchanged, as a column."""
    return np.fromiter(names, object, len(names))[numbers]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]

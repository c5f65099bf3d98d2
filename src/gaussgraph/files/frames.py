"""Data frames, dictionaries of columns and structured arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, check_distinct, listing
from gaussgraph.files.columns import to_table
from gaussgraph.files.footer import ColumnSums
from gaussgraph.files.grid import Grid, parse_column, without_codes
from gaussgraph.files.options import Options
from gaussgraph.files.spelling import Lexicon, decimal_mark
from gaussgraph.files.table import Table


def is_frame(data: Any) -> bool:
    """Whether `frame_table` is the reader for `data`."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return isinstance(data, Mapping) or hasattr(data, "columns") or hasattr(data, "collect_schema")


def frame_table(
    frame: Any, *, select: Any = None, drop: Any = None, transpose: bool = False, missing: Any = None
) -> Table:
    """The variables of a data frame, a dictionary of columns or a structured array, by the rules for files.

    >>> table = frame_table({"id": [7, 3], "x": [0.5, None], "smokes": [True, False]})
    >>> table.names, table.notes
    (('x', 'smokes'), ("Set aside 'id': identifiers.",))
    """
    codes = Options(missing=missing).missing_words
    grid = _without_totals(frame_grid(frame, codes, with_index=transpose))
    return to_table(without_codes(grid, codes), select, drop, transpose)


def _without_totals(grid: Grid) -> Grid:
    """A frame that was read from a spreadsheet keeps its row of totals."""
    if not (count := ColumnSums().rows_from_totals(grid.values)):
        return grid
    note = f"Skipped row {len(grid.values) - count + 1:,}, which holds the sums of the rows above, and any after it."
    texts = {j: cells[:-count] for j, cells in grid.texts.items()}
    return replace(grid, values=grid.values[:-count], texts=texts, notes=(*grid.notes, note))


def frame_grid(frame: Any, missing: Sequence[str] = (), first_row: int = 1, with_index: bool = False) -> Grid:
    """All the columns of a frame. `with_index` puts a pandas index first, as the row names."""
    if isinstance(frame, np.ndarray) and frame.dtype.names:
        frame = {name: frame[name] for name in frame.dtype.names}
    if isinstance(frame, Mapping):
        return _from_columns(list(frame), [column_array(column) for column in frame.values()], missing, first_row)
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(frame):
        grid = _from_pandas(frame, missing, first_row)
        return _with_row_names(grid, frame.index.tolist()) if with_index and _is_labeled(frame.index) else grid
    check_distinct(list(getattr(frame, "column_names", ())), "column")
    try:
        wrapped = nw.from_native(frame)
    except TypeError:
        raise InputError(f"A {type(frame).__name__} is not a data frame that can be read.") from None
    wrapped = wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped
    return _from_columns(wrapped.columns, [column.to_numpy() for column in wrapped.iter_columns()], missing, first_row)


def _from_pandas(frame: Any, missing: Sequence[str], first_row: int) -> Grid:
    """pandas converts its plain numeric columns at once, thousands of times faster than one by one."""
    names, dtypes = frame.columns.tolist(), frame.dtypes.tolist()
    plain = {dtype for dtype in set(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "fiub"}
    precision = np.float32 if plain == {np.dtype(np.float32)} else np.float64
    if names and plain.issuperset(dtypes):
        return Grid(names, frame.to_numpy(precision))
    together = [j for j, dtype in enumerate(dtypes) if dtype in plain]
    columns = dict(zip(together, frame.iloc[:, together].to_numpy(precision).T, strict=True))
    for j, dtype in enumerate(dtypes):
        if j not in columns:
            kind = complex if dtype.kind == "c" else float if dtype.kind in "fiub" else object
            columns[j] = frame.iloc[:, j].to_numpy(kind, na_value=None if kind is object else np.nan)
    return _from_columns(names, [columns[j] for j in range(len(names))], missing, first_row)


def _is_labeled(index: Any) -> bool:
    return type(index).__name__ != "RangeIndex"


def _with_row_names(grid: Grid, labels: list[Name]) -> Grid:
    return replace(
        grid,
        names=["", *grid.names],
        values=np.column_stack((np.zeros(len(labels), grid.values.dtype), grid.values)),
        words={j + 1: words for j, words in grid.words.items()},
        texts={0: labels} | {j + 1: cells for j, cells in grid.texts.items()},
    )


def column_array(column: Any) -> np.ndarray:
    """With None for masked values."""
    if isinstance(column, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(column), None, column.data.astype(object))  # type: ignore[call-overload]
    try:
        return np.asarray(column)
    except ValueError:
        return np.asarray(column, dtype=object)


def _from_columns(names: Sequence[Name], columns: list[np.ndarray], missing: Sequence[str], first_row: int) -> Grid:
    if not names:
        raise InputError("The table has no columns.")
    for name, column in zip(names, columns, strict=True):
        if column.ndim != 1 or len(column) != len(columns[0]):
            raise InputError(
                f"Each column is a list of the same length, but {listing([name])} has shape {column.shape}"
                + ("." if column is columns[0] else f" and {listing(names[:1])} has {columns[0].shape}.")
            )
        if column.dtype.kind == "c":
            raise InputError(f"Column {listing([name])} holds complex numbers, and only real ones can be used.")
    single = {column.dtype for column in columns if column.dtype.kind in "fiub"} == {np.dtype(np.float32)}
    grid = Grid(names, np.empty((len(columns[0]), len(names)), np.float32 if single else np.float64, order="F"))
    for j, column in enumerate(columns):
        if column.dtype.kind in "fiub":
            grid.values[:, j] = column
        else:
            _parse(grid, j, column, missing, first_row)
    return grid


def _parse(grid: Grid, j: int, column: np.ndarray, missing: Sequence[str], first_row: int) -> None:
    items = (column.astype(str) if column.dtype.kind in "Mm" else column).tolist()
    cells = [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items]
    places = ((f"row {first_row + i} of {listing([grid.names[j]])}", cell) for i, cell in enumerate(cells[:200]))
    lexicon = Lexicon(decimal_mark(places, points_may_group=False), missing)
    grid.texts[j] = cells
    if words := parse_column(cells, lexicon, grid.values[:, j], lambda i: f"row {first_row + i}"):
        grid.words[j] = words

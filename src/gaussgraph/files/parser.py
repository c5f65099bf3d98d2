"""From the rows of a text file or a sheet to grids of numbers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from math import isnan
from pathlib import Path

import numpy as np

from gaussgraph.errors import InputError
from gaussgraph.files.footer import LAST_ROWS, ColumnSums, find_footer
from gaussgraph.files.grid import Grid, parse_column
from gaussgraph.files.layout import Layout, Row, find_layout, is_comment, row_span
from gaussgraph.files.options import Options, check_cells
from gaussgraph.files.spelling import Lexicon
from gaussgraph.files.text import TextFile, sample
from gaussgraph.runtime.progress import task

_FIRST_ROWS = 200
_BLOCK_CHARACTERS = 1 << 20
_PLAIN = re.compile(r" *[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)? *")
_SWAPPED_MARKS = str.maketrans(",.", ".,")


def text_grids(path: Path, options: Options, *, whole: bool) -> Iterator[Grid]:
    """The rows of a text file, a block at a time. With `whole`, a file too large for memory is refused."""
    file = TextFile(path, options)
    blank = ' \t"' + file.delimiter
    records = (record for record in file.records() if record[1][0] not in blank or record[1].strip(blank).strip())
    first = sample(records, _FIRST_ROWS, lambda record: len(record[1]))
    layout = find_layout(_split(file, first), options, "line", file.delimiter)
    size = path.stat().st_size
    if whole:
        check_cells(len(layout.names) * size * len(first) / sum(len(line) + 1 for _, line in first))
    parser = _Parser(layout, options, "line")
    block, cells = first[layout.skipped :], 0
    with task(f"Reading {path.name}" if size > 20 * _BLOCK_CHARACTERS else None, size) as advance:
        # The last rows are held back until it is known whether they end the file, where they may be remarks.
        while more := sample(records, _BLOCK_CHARACTERS, lambda record: len(record[1]), _BLOCK_CHARACTERS):
            block += more
            ready, block = block[:-LAST_ROWS], block[-LAST_ROWS:]
            grid = parser.from_records(file, ready)
            parser.sums.add(grid.values)
            yield grid
            advance(sum(len(line) for _, line in ready))
            cells += len(ready) * len(layout.names)
            check_cells(cells if whole else 0)
        yield parser.ending(block, _split(file, block[-LAST_ROWS:]), partial(parser.from_records, file))


def sheet_grid(rows: list[Row], options: Options) -> Grid:
    """The grid in the rows of a sheet that are not blank."""
    layout = find_layout(sample(iter(rows), _FIRST_ROWS, lambda row: 5 * len(row[1])), options, "row")
    body = rows[layout.skipped :]
    parser = _Parser(layout, options, "row")
    return parser.ending(body, body[-LAST_ROWS:], parser.from_rows)


def _split(file: TextFile, records: list[tuple[int, str]]) -> list[Row]:
    rows = ((k, file.split(line)) for k, line in records)
    return [row for row in rows if any(map(str.strip, row[1]))]


class _Parser:
    """NumPy's parser reads a block if it can. One that it cannot is read cell by cell, which defines the meaning."""

    def __init__(self, layout: Layout, options: Options, unit: str) -> None:
        self.names, self.notes, self.unit = layout.names, layout.notes, unit
        self.lexicon = Lexicon(layout.decimal, options.missing_words)
        self.labels = sorted({0, *layout.worded})
        self.worded = layout.worded
        self.unusual = set(layout.worded)
        self.sums = ColumnSums()

    def ending(self, block: list, last: list[Row], parse: Callable[[list], Grid]) -> Grid:
        """The grid of the table's final block, without its footer. `last` has the cells of its last rows."""
        footer, notes = find_footer(last, len(self.names), self.unit)
        self.notes += notes
        block = block[: len(block) - footer]
        grid = parse(block)
        if totals := self.sums.rows_from_totals(grid.values):
            rows = len(grid.values) - totals
            while len((kept := parse(block[:-totals])).values) > rows:  # comments among them gave no row
                totals += 1
            place = row_span(block[-totals:], self.unit)
            note = f"Skipped {place} below the table, beginning with the sums of the rows above."
            return replace(kept, notes=(*kept.notes, note))
        return grid

    def from_records(self, file: TextFile, records: list[tuple[int, str]]) -> Grid:
        if not records or not (grid := self._quickly(file, records)):
            self._study(_split(file, sample(iter(records), 20, lambda record: len(record[1]), 0)))
            grid = self._quickly(file, records) if records else None
        return grid or self.from_rows(_split(file, records))

    def _study(self, rows: list[Row]) -> None:
        """Learn how this file spells a missing value, and which columns NumPy cannot read, such as TRUE or 45%."""
        for _, cells in rows:
            for j, cell in enumerate(cells[: len(self.names)]):
                if not _PLAIN.fullmatch(cell) and not isnan(self.lexicon[cell]):
                    self.unusual.add(j)

    def from_rows(self, rows: list[Row]) -> Grid:
        width = len(self.names)
        # A label may begin with "#", so a row that is as long as the others is not a comment.
        rows = [row for row in rows if not is_comment(row[1]) or (0 in self.worded and len(row[1]) == width)]
        cells = list(chain.from_iterable(row if len(row) == width else self._fitted(k, row) for k, row in rows))
        values = np.fromiter(map(self.lexicon.__getitem__, cells), np.float64, len(cells)).reshape(-1, width)
        columns = {*self.labels, *np.flatnonzero((values == Lexicon.WORD).any(axis=0)).tolist()}
        return self._grid(values, {j: cells[j::width] for j in sorted(columns)}, [k for k, _ in rows])

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        width = len(self.names)
        named = max((j + 1 for j, name in enumerate(self.names) if name != ""), default=width)
        if len(cells) < named or any(map(str.strip, cells[width:])):
            raise InputError(
                f"The table has {width:,} columns, but {self.unit} {number} has {len(cells):,} cells. Give every row a "
                "cell for each column, with NA for a missing value, and put quotation marks around a cell that holds "
                "the delimiter. If this is one triangle of a correlation matrix, give its n."
            )
        return (cells + [""] * width)[:width]

    def _quickly(self, file: TextFile, records: list[tuple[int, str]]) -> Grid | None:
        lines, delimiter = [line for _, line in records], file.delimiter
        commas = self.lexicon.decimal == ","
        if (commas and delimiter == ",") or any(line[0] == "#" for line in lines):
            return None
        for gap in self.lexicon.gaps - {"nan", "NaN"}:
            old, new = f"{delimiter}{gap}{delimiter}", f"{delimiter}nan{delimiter}"
            if gap[-1:].isalpha():  # no number begins so, and one pass over a line is enough
                lines = [f"{delimiter}{line}".replace(old[:-1], new[:-1])[1:] for line in lines]
            elif gap or delimiter != " ":
                lines = [f"{delimiter}{line}{delimiter}".replace(old, new).replace(old, new)[1:-1] for line in lines]
        if commas:
            lines = [line.translate(_SWAPPED_MARKS) for line in lines]
        texts: dict[int, list[str]] = {j: [] for j in sorted(self.unusual)}
        try:
            values = np.loadtxt(
                lines,
                delimiter=None if delimiter == " " else delimiter,
                quotechar='"',
                comments=None,
                converters={j: lambda cell, keep=cells.append: keep(cell) or 0.0 for j, cells in texts.items()},
                ndmin=2,
            )
        except (ValueError, TypeError):
            return None
        if values.shape != (len(lines), len(self.names)):
            return None
        for j, cells in texts.items():  # undo, in the text, what was done for the numbers
            for i, cell in enumerate(cells):
                if "nan" in cell or '"' in cell:
                    cells[i] = (file.split(records[i][1]) + [""] * j)[j]
                elif commas:
                    cells[i] = cell.translate(_SWAPPED_MARKS)
        return self._grid(values, texts, [k for k, _ in records])

    def _grid(self, values: np.ndarray, texts: dict, numbers: list[int]) -> Grid:
        words = {}
        for j, cells in texts.items():
            if found := parse_column(cells, self.lexicon, values[:, j], lambda i: f"{self.unit} {numbers[i]}"):
                words[j] = found
        return Grid(self.names, values, words, {j: texts[j] for j in self.worded}, self.notes)

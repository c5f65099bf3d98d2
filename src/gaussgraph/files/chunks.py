"""A long file as a stream of rows, in bounded memory."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError
from gaussgraph.files.columns import check_numeric, choose, labels, other_columns, take
from gaussgraph.files.formats import grids
from gaussgraph.files.grid import Grid, stack
from gaussgraph.files.options import Options
from gaussgraph.files.paths import PathLike, data_file, existing, identity
from gaussgraph.files.roles import ROWS_JUDGED

_CHUNK_BYTES = 8 << 20


@dataclass(eq=False)
class _Others(Mapping[Name, Any]):
    """The columns of a file that are not variables. Each is read when it is first asked for."""

    path: Path
    options: Options
    stamp: tuple[int, ...]
    places: dict[Name, int]
    known: dict[Name, Any] = field(default_factory=dict)

    def collecting(self, names: Sequence[Name]) -> Iterator[Grid]:
        """The file's grids. These columns are kept on the way."""
        if identity(existing(self.path)) != self.stamp:
            raise InputError(f"{self.path.name} changed while it was in use.")
        parts: dict[Name, list[Any]] = {name: [] for name in names}
        for grid in grids(self.path, self.options, whole=False):
            for name, own in parts.items():
                own.append(labels(grid, self.places[name]).copy())
            yield grid
        self.known |= {name: np.concatenate(own) for name, own in parts.items()}

    def __getitem__(self, name: Name) -> Any:
        if name not in self.known:
            deque(self.collecting([name]), maxlen=0)
        return self.known[name]

    def __iter__(self) -> Iterator[Name]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


@dataclass(eq=False)
class Chunks:
    """The variables in a file. Each iteration reads the file anew and yields arrays of rows, with NaN for missing.

    A remark at the end of the file is met last, so `notes` is complete only after one iteration.
    """

    names: tuple[Name, ...]
    notes: tuple[str, ...]
    _columns: list[int]
    _chunk_bytes: int
    others: _Others
    identifiers: tuple[Name, ...]

    def __iter__(self) -> Iterator[Floats]:
        size = max(1, self._chunk_bytes // (8 * len(self.names)))
        wanted = set(self._columns)
        held: list[Floats] = []
        count = 0
        for grid in self.others.collecting(self.identifiers):
            for j in sorted(wanted.intersection(grid.words)):
                check_numeric(grid, j)
            self.notes = tuple(dict.fromkeys(grid.notes + self.notes))
            rest = grid.values
            while len(rest):
                held.append(take(rest[: size - count], self._columns))
                rest, count = rest[size - count :], count + len(held[-1])
                if count == size:
                    yield np.concatenate(held)
                    held, count = [], 0
        if held:
            yield np.concatenate(held)


def read_chunks(
    path: PathLike, *, select: Any = None, drop: Any = None, chunk_bytes: int = _CHUNK_BYTES, **options: Any
) -> Chunks:
    """The variables of `read_table`, in chunks of at most `chunk_bytes` or of one row.

    Text, Parquet and npy files are never held whole. The first thousand rows settle which columns are variables;
    the search goes further only while a column has shown nothing but missing values.
    """
    path, settings = data_file(path), Options(**options)
    stamp = identity(path)
    head = _head(path, settings)
    columns, notes = choose(head, select, drop)
    places, identifiers = other_columns(head, columns)
    others = _Others(path, settings, stamp, places)
    return Chunks(tuple(head.names[j] for j in columns), notes, columns, chunk_bytes, others, identifiers)


def _head(path: Path, options: Options) -> Grid:
    """The first rows, and a row from each later block in which a column shows something for the first time."""
    parts: list[Grid] = []
    rows, blank = 0, None
    with closing(grids(path, options, whole=False)) as stream:
        for grid in stream:
            blank = np.arange(len(grid.names)) if blank is None else blank
            shown = np.isin(blank, list(grid.words))
            shown |= ~np.isnan(grid.values[:ROWS_JUDGED, blank]).all(axis=0)
            shown[~shown] = ~np.isnan(grid.values[:, blank[~shown]]).all(axis=0)
            if rows * len(grid.names) < _CHUNK_BYTES // 4 and rows < ROWS_JUDGED:
                parts.append(grid)
                rows += len(grid.values)
            elif shown.any():
                parts.append(replace(grid, texts=dict.fromkeys(grid.texts, ())))
            blank = blank[~shown]
            if not len(blank) and (rows >= ROWS_JUDGED or rows * len(grid.names) >= _CHUNK_BYTES // 4):
                break
    return stack(parts)

"""A whole file as a table."""

from typing import Any

from gaussgraph.files.columns import to_table
from gaussgraph.files.formats import grids
from gaussgraph.files.grid import stack
from gaussgraph.files.options import Options
from gaussgraph.files.paths import PathLike, data_file
from gaussgraph.files.table import Table


def read_table(
    path: PathLike, *, select: Any = None, drop: Any = None, transpose: bool = False, **options: Any
) -> Table:
    """The variables in a file. `gaussgraph.read` describes the options."""
    return to_table(stack(grids(data_file(path), Options(**options), whole=True)), select, drop, transpose)

"""``--scheduler``: handing a table to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaussgraph.errors import InputError, refusing
from gaussgraph.files.table import Table
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.samples.sources import as_table, working_memory

_CONNECT_SECONDS = 10
_VALUES_PER_BLOCK = 1 << 22


@contextmanager
def on_cluster(address: str, data: Any, memory: str | None) -> Iterator[Table]:
    """Connect, and yield the data as a table over a Dask array.

    Workers open an npy file or a zarr array themselves, under the same path. Other tables are read here and sent.
    """
    with refusing("--scheduler needs Dask. Install gaussgraph's 'dask' extra.", ImportError):
        import dask.array
        from distributed import Client
    if isinstance(data, Covariance):
        raise InputError("--scheduler works on rows. A covariance matrix needs no cluster.")
    table = as_table(data, memory=working_memory(memory or DEFAULT_MEMORY))
    shared = data.expanduser().resolve() if isinstance(data, Path) and data.suffix in (".npy", ".zarr") else None
    values: Any = table.values
    if shared and shared.suffix == ".zarr":
        array = dask.array.from_zarr(str(shared))
    else:
        values = _SharedNpy(shared, values) if shared and np.load(shared, "r").shape == values.shape else values
        array = dask.array.from_array(values, (max(1, _VALUES_PER_BLOCK // values.shape[1]), -1), name=False)
    with refusing(f"Cannot reach a Dask scheduler at {address!r}: {{error}}", OSError, ValueError):
        client = Client(address, timeout=_CONNECT_SECONDS)
    unseen = f"The workers cannot see {shared}. Put it in a folder that they share."
    with client, refusing(unseen, FileNotFoundError):
        yield replace(table, values=array)


class _SharedNpy:
    """Stands for an npy file by its path, so that sending it sends no data."""

    def __init__(self, path: Path, values: Any) -> None:
        self.path, self.shape, self.dtype, self.ndim = path, values.shape, values.dtype, 2

    def __getitem__(self, where: Any) -> Any:
        return np.array(np.load(self.path, "r")[where], self.dtype)

"""Plain values and arrays in one zip file: JSON, with each array beside it as .npy. Nothing is pickled."""

import io
import json
import zipfile
from collections.abc import Mapping
from datetime import date, datetime
from math import isfinite
from pathlib import Path
from typing import IO, Any

import numpy as np

from gaussgraph.errors import InputError

MANIFEST = "fit.json"
LARGEST_ARCHIVE = 16 << 30


def write_archive(document: Mapping[str, Any], file: IO[bytes]) -> None:
    """The same document always gives the same bytes."""
    arrays: dict[str, np.ndarray] = {}
    manifest = {key: _encoded(value, key, arrays) for key, value in document.items()}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def is_archive(path: str | Path) -> bool:
    """Whether this is a file that `write_archive` wrote. A workbook is a zip file too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, ValueError, zipfile.BadZipFile):
        return False


def read_archive(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_ARCHIVE:
            raise InputError(f"{path.name} unpacks to more than the limit of {LARGEST_ARCHIVE >> 30} GB.")
        return {key: _decoded(value, archive) for key, value in json.loads(archive.read(MANIFEST)).items()}


def _encoded(value: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    """JSON for a value. What JSON lacks becomes an object with one key, which names the type."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if isfinite(value) else {"float": str(value)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        name = f"{place}.npy" if f"{place}.npy" not in arrays else f"{place}.{len(arrays)}.npy"
        arrays[name] = value
        return {"array": name}
    if isinstance(value, np.ndarray):
        return {"column": _encoded(value.tolist(), place, arrays)}
    if isinstance(value, list | tuple):
        items = [item if type(item) is str else _encoded(item, place, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"fields": {key: _encoded(item, f"{place}.{key}", arrays) for key, item in value.items()}}
    if isinstance(value, date):
        return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
    raise InputError(
        f"Cannot save {value!r} in {place}: the file holds text, numbers, dates and tuples of them. Use such names."
    )


def _decoded(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [item if type(item) is str else _decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return np.lib.format.read_array(io.BytesIO(archive.read(content)), allow_pickle=False)
    if kind == "fields":
        return {key: _decoded(item, archive) for key, item in content.items()}
    makers: dict[str, Any] = {
        "float": float,
        "tuple": tuple,
        "column": lambda items: np.fromiter(items, object, len(items)),
        "date": date.fromisoformat,
        "datetime": datetime.fromisoformat,
    }
    return makers[kind](_decoded(content, archive))

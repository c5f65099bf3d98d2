"""Finding a file, and wording the failures of the libraries that read it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from gaussgraph.errors import GaussGraphError, InputError

PathLike: TypeAlias = str | os.PathLike[str]

_data_files: set[tuple[int, ...]] = set()


def existing(path: PathLike) -> Path:
    """The path of a regular file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file is given by its path, not by a {type(path).__name__}.")
    found = Path(os.path.expanduser(path))
    if not os.path.exists(found):
        raise InputError(f"There is no file {str(found)[:300]!r}.")
    if not found.is_file():
        raise InputError(f"{found} is {'a folder' if found.is_dir() else 'a pipe or a device'}. Give a file.")
    return found


def data_file(path: PathLike) -> Path:
    """The path of a file that is about to be read as data, and that no output of this process may then replace."""
    found = existing(path)
    _data_files.add(identity(found))
    return found


def is_data_file(path: Path) -> bool:
    return identity(path) in _data_files


def identity(path: Path) -> tuple[int, ...]:
    """What tells a file, under any of its names, from other files and from its own later versions."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file as an `InputError`."""
    try:
        yield
    except (GaussGraphError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        raise InputError(f"Cannot read {path.name} as {kind}: {str(error).rstrip('.')}.") from None

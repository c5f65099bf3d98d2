"""Finding a file, and wording the failures of the libraries that read it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from gaussgraph.errors import GaussGraphError, InputError

PathLike: TypeAlias = str | os.PathLike[str]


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


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file as an `InputError`."""
    try:
        yield
    except (GaussGraphError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        raise InputError(f"Cannot read {path.name} as {kind}: {str(error).rstrip('.')}.") from None

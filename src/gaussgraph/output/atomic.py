"""Writing a file completely or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gaussgraph.errors import InputError
from gaussgraph.files.paths import PathLike, is_data_file


def check_writable(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse a path that cannot be written, before any long work. Nothing is written.

    The `inputs` are refused too, and so is every file that this process has read as data.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"An output file is given by its path, not by a {type(path).__name__}.")
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if os.path.isdir(target):
        raise InputError(f"Cannot write {path}: it is a folder. Add a file name.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    exists = os.path.exists(target)
    sources = [os.path.expanduser(source) for source in inputs if source is not None]
    if exists and (is_data_file(target) or any(os.path.exists(s) and os.path.samefile(s, target) for s in sources)):
        raise InputError(f"Writing {path} would replace the input. Choose another name.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"Cannot write {path}: it is a pipe or a device. Give a file.")
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied.")
    return target


@contextmanager
def atomic_write(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file, in UTF-8 unless `binary`, that takes the place of `path` only once the block has succeeded."""
    target = check_writable(path)
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") if binary else open(draft, "x", encoding="utf-8", errors="replace", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()

"""Compiled kernels on disk. Whatever goes wrong here costs a compilation and nothing else.

numba's own cache numbers its files in an index, so two processes can give one number to different signatures, and it
raises on a damaged file. Here a file is named for all that determines its content, and appears whole or not at all.
"""

import os
import pickle
import zlib
from contextlib import suppress
from functools import cache
from glob import iglob
from pathlib import Path
from typing import Any

from gaussgraph.runtime import links
from gaussgraph.runtime.fingerprint import digest

_SHAPING_FILES = "cache", "dispatchers", "links", "lowering", "optimizing", "shortcuts"
_SHAPING_SETTINGS = "NUMBA_BOUNDSCHECK", "NUMBA_OPT"


class KernelCache:
    """Takes the place of a dispatcher's ``numba.core.caching.FunctionCache``, without importing numba.

    It `is_in_use` once it has loaded or saved something.
    """

    is_in_use = False

    def __init__(self, source: str, name: str) -> None:
        self.name = f"{name}-{_compiler()}"
        user = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
        self.folders = [Path(source).with_name("__pycache__"), Path(user, "gaussgraph", "kernels")]
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            self.folders = [Path(chosen, "gaussgraph")]
        self.cache_path = str(self.folders[0])

    def exists(self) -> bool:
        """Whether some signature has been saved."""
        return any(any(iglob(f"{self.name}-*.nbc", root_dir=folder)) for folder in self.folders)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for folder in self.folders:
            with suppress(Exception):  # zlib's checksum keeps damaged machine code from being run
                from numba.core.compiler import CompileResult

                saved = zlib.decompress((folder / self._file(signature, context)).read_bytes())
                callees, parts = pickle.loads(saved)
                for callee in callees:
                    links.link(*callee)
                result, self.is_in_use = CompileResult._rebuild(context, *parts), True
                return result
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        for folder in self.folders:
            draft = folder / f"{os.urandom(8).hex()}.tmp"
            with suppress(Exception):
                from numba.core.serialize import dumps

                if not result.library.has_dynamic_globals:  # those are addresses in this process
                    folder.mkdir(parents=True, exist_ok=True)
                    draft.write_bytes(zlib.compress(dumps((links.needed_by(result), result._reduce())), 1))
                    draft.replace(folder / self._file(signature, result.target_context))
                    self.is_in_use = True
                return
            with suppress(OSError):
                draft.unlink()

    def _file(self, signature: Any, context: Any) -> str:
        import numba

        key = digest((numba.__version__, context.codegen().magic_tuple(), _spelled(signature)))
        return f"{self.name}-{key}.nbc"


@cache
def _compiler() -> str:
    """A digest of what shapes every kernel's code, or its file."""
    sources = [path.read_bytes() for name in _SHAPING_FILES if (path := Path(__file__).with_stem(name)).exists()]
    return digest((sources, [os.environ.get(name) for name in _SHAPING_SETTINGS]))[:6]


def _spelled(kinds: Any) -> list:
    """numba's name for a named tuple omits its fields, whose order is compiled in."""
    return [(str(k), getattr(k, "instance_class", None), _spelled(getattr(k, "types", ()))) for k in kinds]

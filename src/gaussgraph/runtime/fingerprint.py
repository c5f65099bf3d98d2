"""A digest of everything that the compiler freezes into a kernel, equal in every process."""

from functools import cached_property
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def digest(value: Any, names: frozenset[str] = frozenset()) -> str:
    """Of a module or a class, only the attributes in `names` count."""
    return sha256(repr(_described(value, names)).encode()).hexdigest()[:16]


def names_read(code: CodeType) -> frozenset[str]:
    """The global names and the attributes in some code, and in the functions and comprehensions inside it."""
    return frozenset(code.co_names).union(*(names_read(c) for c in code.co_consts if isinstance(c, CodeType)))


def _described(value: Any, names: frozenset[str]) -> Any:
    match value:
        case tuple() | list():
            return getattr(value, "_fields", ()), [_described(item, names) for item in value]
        case dict():
            return [(key, _described(value[key], names)) for key in sorted(value)]
        case frozenset():
            return sorted(map(repr, value))
        case np.ndarray() | np.generic():
            return value.dtype.descr, value.shape, value.strides, value.tobytes()
        case CodeType():
            return value.co_code, value.co_names, value.co_varnames, _described(value.co_consts, names)
        case FunctionType():
            return _described((value.__code__, value.__defaults__), names)
        case cached_property():
            return _described(value.func, names)
        case ModuleType() if value is np:  # it gains attributes as its parts are imported
            return np.__version__
        case ModuleType() | type():
            read = sorted((names | {"_fields", "_field_defaults"}) & vars(value).keys())
            return value.__name__, [(name, _described(getattr(value, name), names - {name})) for name in read]
    return getattr(value, "fingerprint", None) or getattr(value, "__qualname__", None) or repr(value)

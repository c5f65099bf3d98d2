"""The caller's say in how a table is read, and the limits on what is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gaussgraph.errors import InputError, check_choice

MOST_CELLS = 1_000_000_000
"""The largest table that is read into memory: 8 GB of numbers."""


@dataclass(frozen=True)
class Options:
    """How to read a file where it is ambiguous. `gaussgraph.read` describes the fields."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    missing: Iterable[str | float] | str | float | None = None
    encoding: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (".", ",", None))
        check_choice("header", self.header, (True, False, None))
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(str(self.delimiter)) != 1 or self.delimiter in tuple('"\r\n')):
            raise InputError(f"delimiter is one character, such as ';' or ' ', or 'tab', not {self.delimiter!r}.")
        object.__setattr__(self, "missing", tuple(as_list(self.missing)))

    @property
    def missing_words(self) -> list[str]:
        return [str(code).strip() for code in as_list(self.missing)]


def as_list(items: Any) -> list:
    """A list from several items, from a single one, or from None."""
    if items is None:
        return []
    items = items.tolist() if hasattr(items, "tolist") else items
    return [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)


def check_cells(count: float) -> None:
    if count > MOST_CELLS:
        raise InputError(
            f"The table has about {count:,.0f} cells, and at most {MOST_CELLS:,} are read into memory. "
            "Save it as a .npy file, which is mapped instead of read."
        )

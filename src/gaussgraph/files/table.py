"""Names and numbers, as read from a file or a data frame."""

from dataclasses import dataclass

from gaussgraph.arrays import Floats, Name


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of numbers under named columns. NaN marks a missing value.

    `notes` are sentences that say what was set aside or reinterpreted on the way; results show them.
    """

    names: tuple[Name, ...]
    values: Floats
    notes: tuple[str, ...] = ()

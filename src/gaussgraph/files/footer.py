"""The rows at the end of a table that are not observations: remarks, and summaries of the rows above."""

import re

import numpy as np

from gaussgraph.arrays import Bools, Floats
from gaussgraph.files.layout import Row, row_span
from gaussgraph.files.spelling import is_number, is_word

LAST_ROWS = 10
"""How many rows at the end are examined."""

_SUMMARY = re.compile(
    r"((grand|column|overall) )?(totals?|sums?|means?|averages?)|avg\.?|median|summe|gesamt|mittelwert"
    r"|std?\.? ?dev\.?|standard deviation",
    re.IGNORECASE,
)
# Alone, these may be labels of rows, such as South Dakota or the gene MAX.
_FURTHER_SUMMARY = re.compile(
    r"s\.?[de]\.?|sem|std|n|count|var(iance)?|min(imum)?|max(imum)?|range|mode|standard error", re.IGNORECASE
)
_FEWEST_SUMMED = 5
_LARGEST_CHANCE_COUNT = 10
_ROUNDING = 1e-4


def find_footer(rows: list[Row], width: int, unit: str) -> tuple[int, tuple[str, ...]]:
    """How many of the last rows are remarks or labeled summaries, and a note on them."""
    count = remarks = 0
    summarized = False
    for k, (_, cells) in enumerate(reversed(rows[1:]), 1):
        filled = [cell.strip() for cell in cells if cell.strip()]
        label = filled[0].rstrip(":")
        remark = width > 1 and is_word(filled[0]) and not any(map(is_number, filled))
        if remark and (len(filled) == 1 or len(cells) < width):
            remarks += remarks == k - 1
            count = k if summarized else remarks
        elif _SUMMARY.fullmatch(label):
            count, summarized = k, True
        elif not _FURTHER_SUMMARY.fullmatch(label):
            break
        elif summarized and (len(label) == 1 or not label.isupper()):  # in capitals it may be the last observation
            count = k
    if not count:
        return 0, ()
    first = next(cell.strip() for cell in rows[-count][1] if cell.strip())
    return count, (f"Skipped {row_span(rows[-count:], unit)} below the table, beginning {first[:40]!r}.",)


class ColumnSums:
    """Adds up the rows as they pass, to find a row of totals whatever its label."""

    def __init__(self) -> None:
        self._sums: Floats | float = 0.0
        self._rows = 0

    def add(self, values: Floats) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            sums = values.sum(axis=0)
            gaps = np.isnan(sums)
            sums[gaps] = np.nansum(values[:, gaps], axis=0)
            self._sums = self._sums + sums
        self._rows += len(values)

    def rows_from_totals(self, values: Floats) -> int:
        """Given the table's last rows, how many are a row of totals and what stands under it."""
        start = max(len(values) - LAST_ROWS, 0)
        self.add(values[:start])
        last = values[start:]
        with np.errstate(invalid="ignore", over="ignore"):
            filled = np.where(np.isnan(last), 0.0, last)
            above = self._sums + filled.cumsum(axis=0, dtype=np.float64) - filled
            found = _are_totals(last, above) & (self._rows + np.arange(len(last)) >= _FEWEST_SUMMED)
        return len(last) - int(found.argmax()) if found.any() else 0


def _are_totals(rows: Floats, sums: Floats) -> Bools:
    """Whether most cells of each row are sums. A spreadsheet may average some rates, or have a total out of date."""
    shown = np.isfinite(rows)
    equal = shown & np.isfinite(sums) & (np.abs(rows - sums) <= _ROUNDING * np.abs(sums))
    # Rare counts and zeros equal their column's sum by chance.
    telling = (equal & ((np.abs(rows) > _LARGEST_CHANCE_COUNT) | (rows != rows.round()))).sum(axis=1)
    return (telling >= 2) & (telling > (shown & ~equal).sum(axis=1))

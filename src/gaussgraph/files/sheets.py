"""The rows of a sheet in a workbook."""

import zipfile
from pathlib import Path

from gaussgraph.errors import InputError, listing
from gaussgraph.files.layout import Row
from gaussgraph.files.paths import reading

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LARGEST_WORKBOOK = 2 << 30
"""Bytes in a workbook once it is unpacked: some fifty million cells."""


def sheet_rows(path: Path, sheet: str | int | None) -> tuple[list[Row], tuple[str, ...]]:
    """The rows that are not blank, as text, and a note if there was a choice of sheets."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with reading(path, "a workbook"):
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet is None:
                visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible] or names
                sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in visible}
                # A cover or a page of notes is smaller than the data.
                chosen = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
                others = [name for name in sheets if name != chosen and sheets[name].height]
                content = sheets[chosen]
            else:
                chosen, others = _named(sheet, names), []
                content = book.get_sheet_by_name(chosen, load_merged_cells=False)
            cells: list = content.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [(k, list(map(_text, row))) for k, row in enumerate(cells, 1)]
    note = f"Read the largest sheet, {chosen!r}, and not {listing(others)}. Choose another with sheet."
    return [row for row in rows if any(map(str.strip, row[1]))], (note,) if others else ()


def _named(sheet: str | int, names: list[str]) -> str:
    numbered = {str(k): name for k, name in enumerate(names, 1)} | {name: name for name in names}
    if str(sheet) not in numbered:
        raise InputError(f"The workbook has no sheet {sheet!r}. Its sheets, numbered from 1, are {listing(names)}.")
    return numbered[str(sheet)]


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > LARGEST_WORKBOOK:
        raise InputError(f"{path.name} unpacks to more than the limit of {LARGEST_WORKBOOK >> 30} GB. Save it as CSV.")


def _text(cell: object) -> str:
    """A cell as a CSV file would have it. An error such as #DIV/0! keeps its spelling in `value`."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(getattr(cell, "value", cell))

"""The options that the commands share: where the data come from, and where the results go."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from gaussgraph.errors import GaussGraphError, InputError, listing

_READING, _WRITING = Group.create_ordered("Reading"), Group.create_ordered("Writing")


@Parameter(name="*", group=_READING)
@dataclass(frozen=True)
class Reading:
    """How to read the data.

    Parameters
    ----------
    example
        Use a bundled table in place of a file.
    n
        The file holds a correlation or covariance matrix, whole or a triangle, from this many rows.
    select
        Use only these columns: names, ranges such as A1:O5 or patterns such as 'A*', separated by commas.
    drop
        Leave out these columns, given in the same way.
    transpose
        The variables are in rows.
    missing
        Further codes for a missing value, separated by commas.
    header
        Whether the first row holds names, if that is not plain.
    delimiter
        The character between cells, or 'tab'.
    decimal
        The decimal mark.
    encoding
        The text encoding.
    sheet
        The name or number of a workbook's sheet.
    """

    example: Literal["marks", "frets"] | None = None
    n: int | None = None
    select: list[str] | None = None
    drop: list[str] | None = None
    transpose: bool = False
    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    def path(self, file: Path | None) -> Path:
        from gaussgraph.gallery.examples import example

        if (file is None) == (self.example is None):
            raise InputError("Give one table: the path of a file, or --example marks.")
        return file or example(str(self.example))

    def read(self, file: Path | None, memory: int | str | None = None) -> Any:
        """The data, in a form that every function accepts."""
        from gaussgraph.api.reading import read

        lists = {name: comma_separated(getattr(self, name)) for name in ("select", "drop", "missing")}
        others = {name: getattr(self, name) for name in ("header", "delimiter", "decimal", "encoding", "sheet")}
        options = given(n=self.n, transpose=self.transpose or None, **lists, **others)
        return read(self.path(file), **options, **given(memory=memory)) if options else self.path(file)


@Parameter(name="*", group=_WRITING)
@dataclass(frozen=True)
class Writing:
    """What to write.

    Parameters
    ----------
    edges
        Write all the edges to this CSV file, strongest first.
    report
        Write an offline HTML page with the network.
    export
        Write the graph or matrix to a .graphml, .mtx or .csv file.
    plot
        Draw the network to a .pdf, .svg or .png file.
    save
        Save the fit, for gaussgraph.load.
    top
        How many of the strongest edges to print.
    """

    edges: Path | None = None
    report: Path | None = None
    export: Path | None = None
    plot: Path | None = None
    save: Path | None = None
    top: int = 15

    def check(self, *inputs: Any) -> None:
        """Refuse, before any long work, outputs that could not be written or would replace an input."""
        from gaussgraph.output.atomic import check_writable

        outputs = [path for path in (self.edges, self.report, self.export, self.plot, self.save) if path]
        if len({check_writable(path, inputs=inputs) for path in outputs}) < len(outputs):
            raise InputError("Two outputs have the same path. Give each its own.")
        if self.edges or self.report or self.export or self.plot:
            self._check_suffixes()
        if self.top < 0:
            raise InputError(f"--top is a number of edges, not {self.top}.")

    def write(self, fit: Any) -> None:
        """Write the files, then print the summary. One that is refused costs neither the others nor the summary."""
        from gaussgraph.output.delimited import write_csv

        writers: list[tuple[Path | None, Callable[[Path], None]]] = [
            (self.edges, lambda path: write_csv(fit.edge_table(), path)),
            (self.save, lambda path: fit.save(path)),
            (self.export, lambda path: fit.export(path)),
            (self.plot, lambda path: fit.export(path)),
            (self.report, lambda path: fit.report(path)),
        ]
        written, refusals = [], []
        for path, writer in writers:
            try:
                if path:
                    writer(path)
                    written.append(str(path))
            except GaussGraphError as error:
                refusals.append(f"{path} was not written. {error}")
        print(fit.summary(edges=self.top))
        if refusals:
            raise InputError("\n".join(refusals + [f"Written: {listing(written)}."] * bool(written)))

    def _check_suffixes(self) -> None:
        """Refuse a name that promises another kind of file than the option writes."""
        from gaussgraph.results.presentation import EXPORT_SUFFIXES, FIGURE_SUFFIXES, check_export

        known = {*EXPORT_SUFFIXES, ".tsv", ".xlsx", ".xls", ".parquet", ".json", ".docx"}
        for option, suffixes in (("edges", (".csv",)), ("report", (".html",)), ("plot", FIGURE_SUFFIXES)):
            path = getattr(self, option)
            if path and path.suffix.lower() in known.difference(suffixes):
                raise InputError(f"--{option} writes {listing(suffixes)}, so the file cannot be called {path.name}.")
        for path in filter(None, (self.export, self.plot)):
            check_export(path)


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def comma_separated(texts: list[str] | None) -> list[str] | None:
    """The items of a repeatable option. Double quotes keep a comma inside an item."""
    import csv

    return None if texts is None else [item for row in csv.reader(texts, skipinitialspace=True) for item in row]

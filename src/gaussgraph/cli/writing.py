"""The options that say where the results go."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter

from gaussgraph.cli.options import TOP, WRITING, Edges, Loadings, Top
from gaussgraph.errors import GaussGraphError, InputError, listing


@Parameter(name="*", group=WRITING)
@dataclass(frozen=True)
class Writing:
    """What to write.

    Parameters
    ----------
    report
        Write an offline HTML page with the network.
    export
        Write the graph or matrix to a .graphml, .mtx or .csv file.
    plot
        Draw the network to a .pdf, .svg or .png file.
    save
        Save the fit, for gaussgraph.load.
    """

    edges: Edges = None
    loadings: Loadings = None
    report: Path | None = None
    export: Path | None = None
    plot: Path | None = None
    save: Path | None = None
    top: Top = TOP

    def check(self, *inputs: Any, also: Path | None = None) -> None:
        """Refuse, before any long work, outputs that could not be written or would replace an input.

        `also` is a further output of the command's own.
        """
        from gaussgraph.output.atomic import check_writable

        outputs = list(filter(None, (self.edges, self.loadings, self.report, self.export, self.plot, self.save, also)))
        if Path("-") in outputs:
            raise InputError("An output needs a file's name, not '-'. Standard output has the summary.")
        if len({check_writable(path, inputs=inputs) for path in outputs}) < len(outputs):
            raise InputError("Two outputs have the same path. Give each its own.")
        if outputs:
            self._check_suffixes()
        if self.top < 0:
            raise InputError(f"--top is a number of edges, not {self.top}.")

    def write(self, fit: Any) -> None:
        """Write the files, then print the summary. One that is refused costs neither the others nor the summary."""
        from gaussgraph.output.delimited import write_csv

        writers: list[tuple[Path | None, Callable[[Path], None]]] = [
            (self.edges, lambda path: write_csv(fit.edge_table(), path)),
            (self.loadings, lambda path: write_csv(getattr(fit, "fit", fit).loading_table(), path)),  # a bootstrap's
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

        known = {*EXPORT_SUFFIXES, ".tsv", ".xlsx", ".xls", ".parquet", ".json", ".docx", ".gz"}
        kinds = {"edges": (".csv",), "loadings": (".csv",), "report": (".html",), "plot": FIGURE_SUFFIXES}
        for option, suffixes in kinds.items():
            path = getattr(self, option)
            if path and path.suffix.lower() in known.difference(suffixes):
                raise InputError(f"--{option} writes {listing(suffixes)}, so the file cannot be called {path.name}.")
        if self.save and self.save.suffix.lower() in known:
            raise InputError(
                f"--save writes a fit for gaussgraph.load, so the file cannot be called {self.save.name}. "
                "For a table use --edges, and for other programs --export."
            )
        for path in filter(None, (self.export, self.plot)):
            check_export(path)


DEFAULT_WRITING = Writing()

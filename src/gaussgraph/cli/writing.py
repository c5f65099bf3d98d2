"""The options that say where the results go."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from gaussgraph.cli.drawing import Drawing
from gaussgraph.cli.options import TOP, WRITING, Edges, Figures, Loadings, Nodes, Tables, Top, flag
from gaussgraph.errors import GaussGraphError, InputError, listing


@Parameter(name="*", group=WRITING)
@dataclass(frozen=True)
class Writing(Drawing):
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
        Save the result, for gaussgraph.load.
    methods
        After the summary, print a paragraph for a methods section, with its references.
    """

    edges: Edges = None
    nodes: Nodes = None
    loadings: Loadings = None
    table: Tables = None
    report: Path | None = None
    export: Path | None = None
    plot: Path | None = None
    figure: Figures = None
    save: Path | None = None
    methods: Annotated[bool, Parameter(negative=())] = False
    top: Top = TOP

    def check(self, *inputs: Any, also: Path | None = None, result: type | None = None) -> None:
        """Refuse, before any long work, outputs that could not be written or would replace an input.

        `also` is a further output of the command's own. `result` is the class of what will be written, by which the
        names of figures and tables are checked.
        """
        from gaussgraph.output.atomic import check_writable

        files = (self.edges, self.nodes, self.loadings, self.report, self.export, self.plot, self.save, also)
        outputs = [*filter(None, files), *(path for _, path in self._named("table") + self._named("figure"))]
        inputs += tuple(self.check_drawing())
        if Path("-") in outputs:
            raise InputError("An output needs a file's name, not '-'. Standard output has the summary.")
        if len({check_writable(path, inputs=inputs) for path in outputs}) < len(outputs):
            raise InputError("Two outputs have the same path. Give each its own.")
        if outputs:
            self._check_suffixes()
        if outputs and result is not None:
            self._check_names(result)
        self._check_used()
        if self.top < 0:
            raise InputError(f"--top is a number of edges, not {self.top}.")

    def write(self, fit: Any) -> None:
        """Write the files, then print the summary. One that is refused costs neither the others nor the summary."""
        from gaussgraph.output.delimited import write_csv
        from gaussgraph.results.named import figure_method, table_method, write_figure

        def table(name: str, path: Path) -> None:
            method = table_method(fit, name)
            write_csv(method(**self._groups_for(method)), path)

        def figure(name: str, path: Path) -> None:
            method = figure_method(fit, name)
            options = self.drawing_options() if name == "network" else self._groups_for(method)
            write_figure(fit, path, name, **options)

        def export(path: Path) -> None:
            fit.export(path, **self._options_for(path.suffix.lower()))

        writers: list[tuple[Path | None, Callable[[Path], None]]] = [
            (self.edges, lambda path: write_csv(fit.edge_table(), path)),
            (self.loadings, lambda path: write_csv(getattr(fit, "fit", fit).loading_table(), path)),  # a bootstrap's
            *((path, partial(table, name)) for name, path in self._tables()),
            (self.save, lambda path: fit.save(path)),
            (self.export, export),
            (self.plot, export),
            *((path, partial(figure, name)) for name, path in self._named("figure")),
            (self.report, lambda path: fit.report(path, **self._options_for(".html"))),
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
        if self.methods and hasattr(fit, "methods"):
            print("\nMethods", fit.methods(), sep="\n")
        elif self.methods:
            refusals.append("This result has no paragraph for --methods.")
        if refusals:
            raise InputError("\n".join(refusals + [f"Written: {listing(written)}."] * bool(written)))

    def _named(self, option: str) -> list[tuple[str, Path]]:
        """Each NAME=FILE of an option."""
        parts = [text.partition("=") for text in getattr(self, option) or ()]
        for name, mark, file in parts:
            if not (name and file):
                example = "path=path.pdf" if option == "figure" else "node=nodes.csv"
                raise InputError(f"--{option} takes NAME=FILE, such as {example}, not {name + mark + file!r}.")
        return [(name, Path(file)) for name, _, file in parts]

    def _tables(self) -> list[tuple[str, Path]]:
        return self._named("table") + ([("node", self.nodes)] if self.nodes else [])

    def _options_for(self, suffix: str) -> dict[str, Any]:
        """The drawing options that this kind of export takes."""
        from gaussgraph.results.named import FIGURE_SUFFIXES, option_names
        from gaussgraph.results.presentation import Presented

        known = {".html": option_names(Presented.report), ".graphml": ["panel"]}.get(suffix, [])
        return {k: v for k, v in self.drawing_options().items() if k in known or suffix in FIGURE_SUFFIXES}

    def _groups_for(self, method: Callable[..., Any]) -> dict[str, Any]:
        """Another chart or a table may take groups too, in place of the communities."""
        from gaussgraph.results.named import option_names

        return {"groups": self.drawing_options()["groups"]} if self.groups and "groups" in option_names(method) else {}

    def _check_used(self) -> None:
        """Refuse a drawing option that no output would show."""
        if not (unused := set(self.drawing_options())) or "network" in dict(self._named("figure")):
            return
        suffixes = [path.suffix.lower() for path in (self.plot, self.export) if path] + [".html"] * bool(self.report)
        unused.difference_update(*map(self._options_for, suffixes), ["groups"] * bool(self._tables() or self.figure))
        if unused:
            raise InputError(f"{flag(min(unused))} is for the network's figure. Add --plot with a file's name.")

    def _check_names(self, result: type) -> None:
        from gaussgraph.results.named import figure_method, table_method
        from gaussgraph.results.resampled import Resampled

        if self.loadings and not (hasattr(result, "loading_table") or issubclass(result, Resampled)):
            raise InputError(
                "--loadings is for a single Gaussian fit, as from learn. --edges writes this result's edges."
            )
        for name, _ in self._named("figure"):
            figure_method(result, name)
        if self.nodes and not hasattr(result, "node_table"):
            raise InputError("This result has no table of variables for --nodes. --edges writes its edges.")
        for name, _ in self._named("table"):
            table_method(result, name)

    def _check_suffixes(self) -> None:
        """Refuse a name that promises another kind of file than the option writes."""
        from gaussgraph.results.named import FIGURE_SUFFIXES, check_figure_file
        from gaussgraph.results.presentation import EXPORT_SUFFIXES, check_export

        known = {*EXPORT_SUFFIXES, ".tsv", ".xlsx", ".xls", ".parquet", ".json", ".docx", ".gz"}
        files = [(option, getattr(self, option)) for option in ("edges", "nodes", "loadings", "report", "plot")]
        for option, path in files + [("table", path) for _, path in self._named("table")]:
            suffixes = {"report": (".html",), "plot": FIGURE_SUFFIXES}.get(option, (".csv",))
            if path and path.suffix.lower() in known.difference(suffixes):
                raise InputError(f"--{option} writes {listing(suffixes)}, so the file cannot be called {path.name}.")
        if self.save and self.save.suffix.lower() in known:
            raise InputError(
                f"--save writes a fit for gaussgraph.load, so the file cannot be called {self.save.name}. "
                "For a table use --edges, and for other programs --export."
            )
        for path in filter(None, (self.export, self.plot)):
            check_export(path)
        for _, path in self._named("figure"):
            check_figure_file(path)


DEFAULT_WRITING = Writing()

"""Showing a fit and handing it to other programs. Each function here is also a method of `Fit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, listing
from gaussgraph.files.paths import PathLike
from gaussgraph.output import exchange, figure, notebook
from gaussgraph.output.atomic import atomic_write, check_writable
from gaussgraph.output.delimited import write_csv
from gaussgraph.output.placement import check_drawable
from gaussgraph.output.report import report_html
from gaussgraph.results.network import as_network, describe

if TYPE_CHECKING:
    from gaussgraph.results.fit import Fit

FIGURE_SUFFIXES = (".pdf", ".svg", ".eps", ".png", ".tiff")
EXPORT_SUFFIXES = (".csv", ".graphml", ".mtx", ".html", *FIGURE_SUFFIXES)


def plot(
    fit: "Fit",
    ax: Any = None,
    *,
    layout: str | Mapping[Name, Any] = "stress",
    labels: bool | Mapping[Name, str] | None = None,
    groups: Mapping[Name, Any] | None = None,
    edge_color: str | None = None,
    edge_labels: bool = False,
    maximum: float | None = None,
    legend: bool = True,
) -> Any:
    """Draw the graph with matplotlib, and return the axes. An edge's width shows its partial correlation.

    Parameters
    ----------
    ax
        The axes to draw on. The default is a new figure.
    layout
        ``"stress"``, ``"circle"``, or a position (x, y) for each name, such as another fit's `layout()`.
    labels
        Whether to show the names, or a text for some of them. By default they are shown if there is room.
    groups
        A group for each name, shown by color in place of the model's vertex classes.
    edge_color
        ``"sign"``, or ``"class"`` with negative edges dashed. The default is by class if any edges share one.
    edge_labels
        Print each partial correlation on its edge.
    maximum
        The partial correlation that gets the widest line. Give the same one to figures that are to be compared.
    """
    network = _drawable(fit)
    style = figure.Style(layout, labels, groups, edge_color, edge_labels, maximum, legend)
    return figure.draw(network, style, ax)


def layout(fit: "Fit") -> dict[Name, tuple[float, float]]:
    """Where `plot` and `report` put each vertex."""
    return {name: (x, y) for name, (x, y) in zip(fit.names, _drawable(fit).positions.tolist(), strict=True)}


def report(fit: "Fit", path: PathLike, *, title: str = "Gaussian graphical model") -> None:
    """Write one HTML page that works offline: the network, a sortable table of edges, and what was done to the data."""
    with atomic_write(path) as file:
        file.write(report_html(_drawable(fit, described=True), str(title)))


def export(fit: "Fit", path: PathLike) -> None:
    """Write a file of the kind that its name ends in.

    ``.csv`` is the edge table, ``.graphml`` the graph, ``.mtx`` the precision matrix in Matrix Market form and
    ``.html`` the report. ``.pdf``, ``.svg``, ``.eps``, ``.png`` and ``.tiff`` are the figure of `plot`.
    """
    suffix = check_export(path)
    if suffix == ".csv":
        write_csv(fit.edge_table(), path)
    elif suffix == ".html":
        report(fit, path)
    elif suffix in FIGURE_SUFFIXES:
        drawing = plot(fit, figure.new_axes(managed=False)).figure
        with atomic_write(path, binary=True) as file:
            figure.save(drawing, file, suffix[1:])
    else:
        with atomic_write(path) as file:
            if suffix == ".graphml":
                file.writelines(exchange.graphml_pieces(as_network(fit)))
            else:
                file.writelines(exchange.matrix_market_pieces(fit.space.pattern, fit.entries, fit.names))


def check_export(path: PathLike) -> str:
    """Refuse a path that `export` cannot write, and return its suffix."""
    check_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix not in EXPORT_SUFFIXES:
        raise InputError(f"The name {Path(path).name!r} must end in one of {listing(EXPORT_SUFFIXES, 20)}.")
    if suffix in FIGURE_SUFFIXES:
        figure.check_available()
    return suffix


def to_networkx(fit: "Fit") -> Any:
    """A ``networkx.Graph``. Edges have the columns of `edge_table`, and the partial correlation as ``weight``."""
    return exchange.networkx_graph(as_network(fit))


def notebook_html(fit: "Fit") -> str:
    """The summary, a picture if the graph is small, and the strongest edges."""
    edges = len(fit.space.pattern.edges)
    small = len(fit.names) <= notebook.MOST_VERTICES and edges <= notebook.MOST_EDGES
    picture = notebook.picture_svg(as_network(fit)) if small else ""
    table = fit.edge_table().take(slice(10))._repr_html_() if edges else ""
    return notebook.display_html(describe(fit), fit.notes, picture, table, edges - 10)


def _drawable(fit: "Fit", described: bool = False) -> Any:
    check_drawable(len(fit.names), len(fit.space.pattern.edges))
    return as_network(fit, described=described)

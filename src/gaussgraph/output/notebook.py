"""A network in a notebook: static HTML, which shows without scripts or matplotlib."""

from html import escape

import numpy as np

from gaussgraph.output.network import PLAIN_VERTEX, Network, class_colors

MOST_VERTICES, MOST_EDGES = 300, 3000
_WIDTH, _HEIGHT, _MARGIN = 520, 380, 45


def display_html(
    facts: list[tuple[str, str]], notes: tuple[str, ...], factors: str, picture: str, table: str, more: int
) -> str:
    """The facts, notes and table of `factors` above the picture and the table, which lacks `more` edges."""
    lines = [f"<b>{escape(label)}</b> {escape(text)}" for label, text in (*facts, *(("Note", note) for note in notes))]
    rest = f"… and {more:,} more in <code>edge_table()</code>" if more > 0 else ""
    # This class keeps Jupyter from typesetting what stands between two dollar signs in the names.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{"<br>".join(lines)}</p>{factors}'
        '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:center">'
        f"{picture}<div>{table}{rest}</div></div></div>"
    )


def picture_svg(network: Network) -> str:
    points = (network.positions - network.positions.min(axis=0)) * (1, -1)
    scale = min(((np.array([_WIDTH, _HEIGHT]) - 2 * _MARGIN) / np.maximum(np.ptp(points, axis=0), 1)).min(), 90)
    points = np.round((points - points.min(axis=0)) * scale + _MARGIN, 1)
    radius, thickest = np.clip(0.2 * scale, 2, 9), np.clip(0.12 * scale, 1, 5)
    by_class = network.has_edge_classes
    shapes = []
    lines = zip(points[network.edges], network.strengths, network.weights, network.edge_colors(by_class), strict=True)
    for ((x1, y1), (x2, y2)), strength, weight, color in reversed(list(lines)):
        dashes = ' stroke-dasharray="6 4"' if by_class and weight < 0 else ""
        shapes.append(
            f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{color}" opacity="{0.35 + 0.6 * strength:.2f}" '
            f'stroke-width="{thickest * (0.1 + 0.9 * strength):.2f}"{dashes}/>'
        )
    for (x, y), color, label in zip(
        points, class_colors(network.vertex_classes, PLAIN_VERTEX), network.labels, strict=True
    ):
        title = f"<title>{escape(label)}</title>"
        shapes.append(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}" fill="{color}" stroke="#39434f">{title}</circle>')
    if len(points) <= 60:
        for (x, y), label in zip(points, network.labels, strict=True):
            shapes.append(f'<text x="{x}" y="{y - radius - 4:.1f}">{escape(label[:24])}</text>')
    width, height = points.max(axis=0) + _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" font-size="11" '
        f'font-family="sans-serif" text-anchor="middle" style="background:#fff">{"".join(shapes)}</svg>'
    )

"""Colored models against gRc; the search for colors; and thresholds against the time of one MLE.

RSCRIPT_GRC and R_LIBS select an R that has gRc. Without it, our times are printed alone.
"""

import numpy as np
from harness import header, row, run_r, timed
from sklearn.metrics import adjusted_rand_score

import gaussgraph as gg
from gaussgraph import ColoredGraph, estimability, learn_colors

GRC = """
suppressMessages(library(gRc))
names <- paste0("v", seq_len(nrow(S))); dimnames(S) <- list(names, names)
vcc <- unname(lapply(split(names, vertex_colors), as.list))
pairs <- lapply(seq_len(nrow(edges)), function(k) names[edges[k, ] + 1])
ecc <- unname(split(pairs, edge_colors))
model <- function(...) rcox(vcc = vcc, ecc = ecc, S = S, n = n[1] + 1, type = "%s", method = "scoring", ...)
estimate <- function(unfitted) %s
unfitted <- model(fit = FALSE)
whole <- timed(estimate(model(fit = FALSE)), repeats[1])
list(whole = whole$seconds, solver = timed(estimate(unfitted), repeats[1])$seconds, values = whole$value)
"""
PEER_CALLS = {"mle": "as.vector(fit(unfitted)$fitInfo$K)", "sme": "as.vector(gRc:::rconScoreTheta(unfitted))"}


def lattice(p):
    return gg.Graph.from_adjacency(gg.gallery.classic_lattice(p))


def stationary(p):
    graph = lattice(p)
    return ColoredGraph.from_colors(graph, np.zeros(p), np.diff(graph.pattern.edges).ravel())


def against_grc(title, x, model, method, repeats):
    """Both sides start from a covariance and lists of classes. The second ratio leaves out the making of the model."""
    pattern, n, W = model.graph.pattern, len(x), np.cov(x.T, ddof=0)
    data, colors = gg.Covariance(W, n, ddof=0), np.split(model.colors, [pattern.p])
    classes = model.vertex_classes, model.edge_classes
    fit, whole = timed(lambda: gg.fit(data, ColoredGraph(*classes, kind=model.kind), method=method), 20)
    solver = timed(lambda: gg.fit(data, model, method=method), 20)[1]
    given = {"S": W, "n": n, "edges": pattern.edges, "vertex_colors": colors[0], "edge_colors": colors[1]}
    try:
        peer = run_r(GRC % (model.kind, PEER_CALLS[method]), package="gRc", repeats=repeats, **given)
    except (RuntimeError, FileNotFoundError):
        return row(title, "not run", whole, "", "", "")
    # gRc puts the classes in an order of its own.
    ours = np.sort(fit.precision.toarray() if method == "mle" else fit.parameters, axis=None)
    difference = abs(ours - np.sort(peer["values"])).max() / abs(ours).max()
    row(title, peer["whole"], whole, peer["whole"] / whole, peer["solver"] / solver, difference)


def fits():
    header("Fit", "gRc, s", "gaussgraph, s", "Ratio", "Ratio, models made beforehand", "Relative difference")
    marks = gg.read(gg.gallery.example("marks")).values
    classes = [[0, 4], [1, 3], [2]], [[(1, 2), (2, 3)], [(0, 1), (0, 2), (2, 4), (3, 4)]]
    colors = ColoredGraph(*classes).space(range(5)).basis.indices
    butterfly = gg.Graph([edge for group in classes[1] for edge in group], range(5))
    for kind, method in (("rcon", "mle"), ("rcon", "sme"), ("rcor", "mle")):
        model = ColoredGraph.from_colors(butterfly, colors[:5], colors[5:], kind=kind)
        against_grc(f"{kind.upper()} {method.upper()}, marks", marks, model, method, 20)
    for p, method in ((100, "mle"), (900, "mle"), (400, "sme")):
        x = gg.gallery.sample_classic_lattice(p, 500, rng=0)
        against_grc(f"RCON {method.upper()}, lattice of {p} in 3 classes", x, stationary(p), method, 3)
    x = gg.gallery.sample_classic_lattice(400, 500, rng=0)
    against_grc("SME, lattice of 400, each its own class", x, ColoredGraph.from_colors(lattice(400)), "sme", 3)
    x = gg.gallery.sample_classic_lattice(10_000, 1, rng=0)
    seconds = timed(lambda: gg.fit(x, stationary(10_000), mean=0), 2)[1]
    row("RCON MLE, lattice of 10,000, one row", "", seconds, "", "", "")


def searches():
    header("Planted lattice, 3 + 3 classes", "Rows", "Seconds", "Classes found", "Adjusted Rand: vertices", "Edges")
    rng = np.random.default_rng(0)
    for p, n in ((400, 10_000), (10_000, 4000)):
        graph = lattice(p)
        vertices, edges = rng.integers(3, size=p), rng.integers(3, size=len(graph.edges))
        entries = np.concatenate((np.array([1, 1.5, 2.2])[vertices], np.array([-0.24, 0.05, 0.24])[edges]))
        x = gg.gallery.sample(graph.pattern.matrix(entries), n, rng=rng, dtype=np.float32)
        fit, seconds = timed(lambda x=x, graph=graph: learn_colors(x, graph), 2)
        scores = map(adjusted_rand_score, (vertices, edges), np.split(fit.model.colors, [p]))
        row(f"{p:,}", f"{n:,}", seconds, fit._fitted.space.dimension, *scores)


def thresholds():
    header("Model on 10,000 vertices", "Threshold", "Proved", "estimability, s", "MLE from 50 rows, s")
    x, grid = gg.gallery.sample_classic_lattice(10_000, 50, rng=0), np.arange(10_000).reshape(100, 100)
    torus = np.vstack([np.column_stack((grid.ravel(), np.roll(grid, 1, axis).ravel())) for axis in (0, 1)])
    models = {
        "lattice": lambda: lattice(10_000),
        "stationary lattice": lambda: stationary(10_000),
        "torus": lambda: gg.Graph(torus),
    }
    for title, model in models.items():
        result, seconds = timed(lambda model=model: estimability(model()), 2)
        row(title, result.threshold, result.proved, seconds, timed(lambda model=model: gg.fit(x, model()), 2)[1])


if __name__ == "__main__":
    gg.compile_always()
    for table in (fits, searches, thresholds):
        table()
        print()

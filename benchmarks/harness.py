"""What the benchmarks share: timing, R peers, real data and tables."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

REAL_DATA = {
    "bfi": "data(bfi, package = 'psych'); x <- bfi[, 1:25]",
    "genes": "data(geneExpression, package = 'BDgraph'); x <- geneExpression",
    "stocks": "data(stockdata, package = 'huge'); x <- huge::huge.npn(diff(log(stockdata$data)), verbose = FALSE)",
}

_PRELUDE = """
timed <- function(call, repeats = 1) {
  call <- substitute(call); scope <- parent.frame(); seconds <- Inf
  for (k in seq_len(repeats)) {
    start <- Sys.time(); value <- eval(call, scope)
    seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  list(value = value, seconds = seconds)
}
"""


def timed(call, repeats=1, clock=perf_counter):
    """The result of `call` and its shortest time in seconds."""
    seconds = np.inf
    for _ in range(repeats):
        start = clock()
        value = call()
        seconds = min(seconds, clock() - start)
    return value, seconds


def run_r(code, *, package=None, **matrices):
    """Run R code with the given matrices defined, and return its last value through JSON.

    `timed(call, repeats)` is defined there too. The environment variable RSCRIPT_<PACKAGE> names the Rscript that has
    `package`, if the one on the path does not.
    """
    rscript = os.environ.get(f"RSCRIPT_{package}".upper(), "Rscript")
    with tempfile.TemporaryDirectory() as folder:
        lines = [_PRELUDE]
        for name, value in matrices.items():
            matrix = np.atleast_2d(np.asarray(value, dtype=np.float64))
            matrix.T.tofile(Path(folder, name))
            lines.append(f"{name} <- matrix(readBin('{name}', 'double', {matrix.size}), {len(matrix)})")
        lines.append(f"result <- {{\n{code}\n}}")
        lines.append("jsonlite::write_json(result, 'result.json', digits = NA, auto_unbox = TRUE, na = 'null')")
        Path(folder, "run.R").write_text("\n".join(lines))
        done = subprocess.run([rscript, "run.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(Path(folder, "result.json").read_text())


def real_data(name):
    """Rows of a data set from Debian's r-cran-psych, r-cran-bdgraph or r-cran-huge, with NaN for missing."""
    return np.array(run_r(REAL_DATA[name] + "; unname(as.matrix(x))"), dtype=np.float64)


def header(*titles):
    """Start a Markdown table."""
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells):
    print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{float(f'{value:.3g}'):,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def recovery(found, truth):
    """F1 and the share of false edges, for two `Pattern`s."""
    hits = len(np.intersect1d(found.keys, truth.keys, assume_unique=True))
    return 2 * hits / (len(found.keys) + len(truth.keys)), 1 - hits / len(found.keys) if len(found.keys) else 0.0


def peak_memory():
    """The most bytes that this process has held, mapped files included. Linux only."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

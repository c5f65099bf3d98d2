"""Install a wheel and a git URL outside the checkout, and time the marks example against importing the dependencies.

Then time three real jobs with nothing compiled, and again. Their data come from R's huge and psych, and the
posterior's are Gaussian rows with the covariance of the carcass measurements.

Usage: python benchmarks/startup.py [installed] [compiling]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import header, real_data, row, run_r, timed

ROOT = Path(__file__).resolve().parents[1]
IMPORTS = "import numpy, scipy.sparse.linalg, numba"


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def installed():
    with tempfile.TemporaryDirectory() as scratch:
        python, command = (Path(scratch, "env", "bin", name) for name in ("python", "gaussgraph"))
        run(sys.executable, "-m", "venv", Path(scratch, "env"))
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, ROOT)
        header("Installed from", "Imports, s", "First run, s", "Ratio", "Later runs, s", "Ratio")
        for name, source in (("wheel", next(Path(scratch).glob("*.whl"))), ("git URL", f"git+{ROOT.as_uri()}")):
            run(python, "-m", "pip", "uninstall", "--yes", "gaussgraph")
            run(python, "-m", "pip", "install", "--only-binary", ":all:", source)
            output, first = timed(lambda: run(command, "learn", "--example", "marks", cwd=scratch))
            assert "6 edges" in output
            later = timed(lambda: run(command, "learn", "--example", "marks", cwd=scratch), 5)[1]
            imports = timed(lambda: run(python, "-c", IMPORTS), 5)[1]
            row(name, imports, first, first / imports, later, later / imports)


def first_runs(call, rows):
    """The seconds of two new processes that share a cache which is empty at first."""
    with tempfile.TemporaryDirectory() as scratch:
        np.save(Path(scratch, "rows.npy"), rows)
        script = f"import numpy as np, gaussgraph as gg; rows = np.load({str(Path(scratch, 'rows.npy'))!r}); gg.{call}"
        environment = os.environ | {"NUMBA_CACHE_DIR": scratch}
        return [timed(lambda: run(sys.executable, "-c", script, env=environment))[1] for _ in range(2)]


def importing():
    return timed(lambda: run(sys.executable, "-c", IMPORTS), 3)[1]


def compiling():
    """The medians of three pairs of runs."""
    stocks = run_r("data(stockdata, package = 'huge'); unname(diff(log(stockdata$data)))")
    case = json.loads((ROOT / "tests/reference/stepwise.json").read_text())["cases"][0]["input"]
    carcass = np.random.default_rng(0).multivariate_normal(np.zeros(7), case["covariance"], case["n"])
    header("Job", "First run, s", "Second run, s", "Difference, s", "Imports, s", "Difference over imports")
    for name, call, rows in (
        ("`learn`, stocks", "learn(rows)", stocks),
        ("`bootstrap`, bfi", "bootstrap(rows, rng=1)", real_data("bfi")),
        ("`posterior`, carcass", "posterior(rows, rng=1)", carcass),
    ):
        runs = [(*first_runs(call, np.asarray(rows, dtype=np.float64)), importing()) for _ in range(3)]
        first, second, imports = np.median(runs, axis=0).tolist()
        row(name, first, second, first - second, imports, (first - second) / imports)


if __name__ == "__main__":
    for table in sys.argv[1:] or ("installed", "compiling"):
        {"installed": installed, "compiling": compiling}[table]()

"""Install a wheel and a git URL outside the checkout, and time the marks example against importing the dependencies.

Usage: python benchmarks/startup.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import header, row, timed

ROOT = Path(__file__).resolve().parents[1]


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


if __name__ == "__main__":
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
            imports = timed(lambda: run(python, "-c", "import numpy, scipy.sparse.linalg, numba"), 5)[1]
            row(name, imports, first, first / imports, later, later / imports)

"""Learning without the covariance matrix, from files larger than the working memory, and on a Dask cluster.

Usage: python benchmarks/scale.py [wide] [long] [cluster] [--p 100489]
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Timer

import numpy as np
from harness import header, peak_memory, recovery, row, timed
from scipy.linalg.blas import ssyrk

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

N = 1000


def random_rows(p, rng):
    """Rows of the random family, whose Cholesky factor would be dense: Gibbs sweeps, in N independent chains."""
    K = gg.gallery.random(p, rng=rng).astype(np.float32)
    pattern = Pattern.from_matrix(K)
    indptr, neighbors, _ = pattern.neighbors
    colors = np.full(p, -1)
    for i in range(p):
        colors[i] = min(set(range(pattern.degrees[i] + 1)) - set(colors[neighbors[indptr[i] : indptr[i + 1]]]))
    groups = [np.flatnonzero(colors == color) for color in range(colors.max() + 1)]
    X = np.zeros((p, N), np.float32)
    for group in groups * 24:  # the error falls by a factor of 0.81 a sweep, and its square in the covariance
        X[group] += rng.standard_normal((len(group), N), dtype=np.float32) - K[group] @ X
    return X.T, pattern


def in_a_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def warm_up(dtype):
    gg.learn(gg.gallery.sample_classic_lattice(900, 300, rng=0, dtype=dtype), memory="1 MB").summary()


def learn_wide(path):
    warm_up(np.float32)
    X = np.load(path)
    part, out = np.asfortranarray(X[:, :8000]), np.ones((8000, 8000), np.float32, order="F")
    syrk = timed(lambda: ssyrk(1.0, part, c=out, trans=1, overwrite_c=True), 5)[1] * (X.shape[1] / 8000) ** 2
    fit, seconds = timed(lambda: gg.learn(X))
    return fit.graph.pattern, fit.method, seconds, syrk, peak_memory()


def wide(p, folder):
    header("Graph", "p", "F1", "Final fit", "Seconds", "One ssyrk, s", "Ratio", "Peak GB")
    for name in ("classic lattice", "random"):
        if name == "random":
            X, truth = random_rows(p, np.random.default_rng(0))
        else:
            X = gg.gallery.sample_classic_lattice(p, N, rng=0, dtype=np.float32)
            truth = Pattern.from_matrix(gg.gallery.classic_lattice(p))
        np.save(folder / "wide.npy", np.ascontiguousarray(X))
        found, method, seconds, syrk, peak = in_a_new_process(learn_wide, folder / "wide.npy")
        row(name, p, recovery(found, truth)[0], method, seconds, syrk, seconds / syrk, peak / 1e9)


def learn_long(path, memory):
    import pyarrow.parquet  # noqa: F401
    import zarr  # noqa: F401

    warm_up(np.float64)
    before = peak_memory()
    fit, seconds = timed(lambda: gg.learn(path, memory=memory))
    return fit.graph.pattern, seconds, peak_memory() - before


def long(folder):
    import polars
    import zarr

    X = gg.gallery.sample_classic_lattice(400, 250_000, rng=0)
    memory, frame = X.nbytes // 4, polars.DataFrame(X)
    np.save(folder / "long.npy", X)
    zarr.create_array(folder / "long.zarr", data=X, chunks=(2000, 400))
    frame.write_parquet(folder / "long.parquet", row_group_size=5000)
    frame.write_csv(folder / "long.csv", float_precision=5)
    header("File", "Rows, MB", "Budget, MB", "Growth of peak memory, MB", "F1", "Seconds")
    for kind in ("npy", "zarr", "parquet", "csv"):
        found, seconds, growth = in_a_new_process(learn_long, folder / f"long.{kind}", memory)
        f1 = recovery(found, Pattern.from_matrix(gg.gallery.classic_lattice(400)))[0]
        row(kind, X.nbytes // 10**6, memory // 10**6, growth // 10**6, f1, seconds)


def cluster():
    import dask.array
    import psutil
    from distributed import Client, LocalCluster

    X = gg.gallery.sample_classic_lattice(150**2, N, rng=0, dtype=np.float32)
    warm_up(np.float32)
    expected, threads = timed(lambda: gg.learn(X, refit="sme"))
    header("p = 22,500", "Same graph", "Seconds", "Against threads", "MB received by all processes")
    row("threads", True, threads, 1.0, 0)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as workers,
        Client(workers) as client,
    ):
        client.run(warm_up, np.float32)
        for name in ("two workers", "one of them killed midway"):
            if "killed" in name:
                Timer(threads / 2, psutil.Process(workers.workers[0].pid).kill).start()
            start = psutil.net_io_counters().bytes_recv
            fit, seconds = timed(lambda: gg.learn(dask.array.from_array(X, (250, -1), name=False), refit="sme"))
            moved = (psutil.net_io_counters().bytes_recv - start) // 10**6
            row(name, fit.graph == expected.graph, seconds, seconds / threads, moved)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["wide", "long", "cluster"])
    parser.add_argument("--p", type=int, default=317**2, help="a square number")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "wide": lambda: wide(arguments.p, Path(scratch)),
            "long": lambda: long(Path(scratch)),
            "cluster": cluster,
        }
        for part in arguments.parts:
            parts[part]()
            print()

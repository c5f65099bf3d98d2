import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster

import gaussgraph as gg
from gaussgraph.cli.app import main
from gaussgraph.moments.cluster import ClusterColumns
from tests.problems import problem

X = problem(gg.gallery.lattice, 400, 300)[0]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


def test_the_command_line_uses_a_scheduler(cluster, tmp_path):
    np.save(tmp_path / "rows.npy", X)
    for name, more in (("here", []), ("there", ["--scheduler", cluster.scheduler_address])):
        main(["learn", str(tmp_path / "rows.npy"), "--edges", str(tmp_path / f"{name}.csv"), *more])
    here, there = (np.loadtxt(tmp_path / f"{name}.csv", delimiter=",", skiprows=1) for name in ("here", "there"))
    np.testing.assert_allclose(there, here, atol=1e-7)


def test_losing_a_worker_midway_changes_nothing(cluster, monkeypatch):
    screen, killed = ClusterColumns.strongest, []

    def kill_and_screen(self, *arguments):
        if not killed and arguments[1].nnz > 400:
            import psutil

            killed.append(cluster.workers[0].pid)
            psutil.Process(killed[0]).kill()
        return screen(self, *arguments)

    monkeypatch.setattr(ClusterColumns, "strongest", kill_and_screen)
    with Client(cluster):
        fit = gg.learn(dask.array.from_array(X, (100, 400)), memory="1 MB", refit="sme")
    assert killed
    assert fit.edges == gg.learn(X).edges

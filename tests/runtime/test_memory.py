import errno
import os
import subprocess
import sys

import numpy as np
import pytest

from gaussgraph.errors import InputError
from gaussgraph.runtime import memory
from gaussgraph.runtime.memory import _group_allowances, fits_in_memory, free_memory
from gaussgraph.runtime.scratch import scratch_array
from gaussgraph.search.penalized import search as penalized
from gaussgraph.search.stepwise import search as stepwise


def group(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / f"memory.{name}").write_text(f"{text}\n")


def test_some_memory_is_free():
    assert free_memory() > 0
    assert fits_in_memory(1000)
    assert not fits_in_memory(1e18)


def test_the_limit_of_an_enclosing_group_counts_and_cached_files_do_not(tmp_path):
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    group(tmp_path / "job", max=1000, current=700, stat="anon 500\ninactive_file 200")
    group(tmp_path / "job" / "step", max="max", current=600, stat="anon 500")
    assert _group_allowances(tmp_path / "cgroup", tmp_path) == [500]


def test_version_one_groups_and_none(tmp_path):
    assert _group_allowances(tmp_path / "cgroup", tmp_path) == []
    (tmp_path / "cgroup").write_text("4:memory:/docker/abc\n")
    group(tmp_path / "memory", limit_in_bytes=900, usage_in_bytes=400, stat="total_inactive_file 50")
    assert _group_allowances(tmp_path / "cgroup", tmp_path) == [550]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_ulimit_counts(limit):
    script = f"""
import resource
from gaussgraph.runtime.memory import free_memory
resource.setrlimit(resource.{limit}, (2**30, 2**30))
assert 0 < free_memory() < 2**30
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_searches_refuse_what_would_not_fit(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 5e8)
    penalized.check_size(2000)
    stepwise.check_size(2000, decomposable=True)
    for check, arguments, message in (
        (penalized.check_size, [10_001], "up to 10,000 variables"),
        (penalized.check_size, [9000], "needs 6.5 GB"),
        (penalized.check_size, [2000, 5], "criterion='ebic'"),
        (stepwise.check_size, [5000], "handles 2,000 variables"),
        (stepwise.check_size, [2000], "needs 800 MB"),
    ):
        with pytest.raises(InputError, match=message):
            check(*arguments)


def test_a_full_disk_is_found_before_a_scratch_array_is_used(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        scratch_array((100, 100), np.float64, 0)
    monkeypatch.delattr(os, "posix_fallocate")
    assert not scratch_array((1000, 200), np.float64, 0).any()

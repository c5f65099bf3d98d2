"""Helpers compile what a job will need, and a job never depends on them."""

import json
import os
import subprocess
import sys

import pytest

from gaussgraph.runtime.threads import core_count

KERNELS = "from gaussgraph.runtime.compiled import kernel, steering\n" + "".join(
    f"@kernel\ndef {name}(x):\n    return x[0] + {k}\n" for k, name in enumerate("abc")
)
KERNELS += """
@kernel
def checked(x):
    if x[0] < 0:
        raise ValueError("negative")
    return x + 1

@steering
def both(x):
    return a(checked(x)) + b(x)
"""
PRELUDE = """
import os, sys, time, numpy as np, mine
sys.path.append(os.getcwd())
from gaussgraph.runtime import ahead
names = ["mine.a", "mine.b", "mine.c"]
listed = {"jobs": {"job": names}, "signatures": dict.fromkeys(names, ["(float64[::1],)"])}
ahead._itineraries = lambda: listed
mocked = f"sys.modules[serve.__module__]._itineraries = lambda: {listed}; serve()"
ahead._SERVE = ahead._SERVE.replace("serve()", mocked)
x = np.ones(1)
def settle():
    while ahead._crew.helpers:
        time.sleep(0.01)
def compiled_here():
    return [name for name in ("a", "b", "c", "checked", "both") if getattr(mine, name).dispatcher.stats.cache_misses]
"""
several_cores = pytest.mark.skipif(core_count() < 2, reason="Helpers need a second core.")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "mine.py").write_text(KERNELS)

    def run(script, **environment):
        # A Dask cluster in an earlier test leaves OMP_NUM_THREADS at one.
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "OMP_NUM_THREADS": "2"} | environment
        command = [sys.executable, "-W", "error", "-c", f"{PRELUDE}{script}\nimport json; print(json.dumps(answer))"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


LATER = "mine.a.compiled(x); settle(); answer = [mine.b.compiled(x), mine.c.compiled(x), compiled_here()]"


@several_cores
def test_a_helper_compiles_the_later_kernels_and_then_ends(run):
    assert run(LATER) == [2, 3, ["a"]]


@pytest.mark.parametrize(
    "sabotage", ["sys.executable = 'nothing'", "ahead._SERVE = ahead._SERVE.replace('float64', 'nonsense')"]
)
def test_a_failed_helper_leaves_the_work_to_the_job(run, sabotage):
    assert run(f"{sabotage}\n{LATER}") == [2, 3, ["a", "b", "c"]]


@pytest.mark.parametrize("setting", ["OMP_NUM_THREADS", "NUMBA_DISABLE_JIT"])
def test_one_thread_or_no_compiler_means_no_helper(run, setting):
    assert run("mine.a.compiled(x); answer = len(ahead._crew.helpers)", **{setting: "1"}) == 0


@several_cores
def test_helpers_ignore_the_working_folder_and_come_again_for_another_processor(run, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "random.py").write_text("open('ran', 'w').close()")
    assert run(f"import numba, random; os.chdir('elsewhere'); {LATER}") == [2, 3, ["a"]]
    assert not (tmp_path / "elsewhere" / "ran").exists()
    assert run(LATER, NUMBA_CPU_NAME="generic") == [2, 3, ["a"]]


@several_cores
@pytest.mark.skipif(not hasattr(os, "fork"), reason="No fork.")
def test_a_forked_child_waits_for_no_helper_and_none_outlives_the_job(run):
    script = """
import warnings; warnings.simplefilter("ignore", DeprecationWarning)
ahead._SERVE = "import time; print('ready', flush=True); time.sleep(600)"
mine.a.compiled(x)
while "mine.b" not in ahead._crew.taken:
    time.sleep(0.01)
if not (child := os.fork()):
    ahead._crew.is_able = False
    os._exit(int(mine.b.compiled(x)))
answer = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), ahead._crew.helpers[0].pid
"""
    value, helper = run(script)
    assert value == 2
    with pytest.raises(ProcessLookupError):
        os.kill(helper, 0)


def test_steering_calls_the_machine_code_of_its_kernels_in_any_process(run, tmp_path):
    script = """
try:
    mine.both.compiled(-x)
except ValueError as error:
    answer = [mine.both.compiled(x), mine.both(x), str(error), compiled_here()]
"""
    assert run(script, OMP_NUM_THREADS="1") == [4, 4, "negative", ["a", "b", "checked", "both"]]
    next(tmp_path.rglob("checked-*.nbc")).unlink()
    assert run(script, OMP_NUM_THREADS="1") == [4, 4, "negative", ["checked"]]

"""Kernels give the same answers with or without numba's private means, and numba is left as it was found."""

import gc
import signal
from contextlib import nullcontext
from unittest.mock import Mock

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target

from gaussgraph.runtime import shortcuts
from gaussgraph.runtime.compiled import COMPILING, kernel
from gaussgraph.runtime.progress import displaying

SOURCE = """
@kernel(borrows=True)
def scale(x, k, factor):
    if factor < 0:
        raise ValueError("negative")
    x[k] *= factor

@kernel(vectorize=True)
def total(x, start):
    scale(x, 0, start)
    for value in x:
        start += value
    return start

@kernel
def job(x):
    return total(x, 2) + total(np.ones(2, np.int16), 3) + total(x, x[1])

@kernel
def broken(x):
    return x.no_such_thing
"""


@pytest.fixture
def define(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def define():
        exec(SOURCE, scope := {"kernel": kernel, "np": np, "__name__": __name__})
        return scope

    return define


@pytest.mark.parametrize("has_means", [True, False])
def test_compiled_and_interpreted_agree(has_means, define, monkeypatch, tmp_path):
    if not has_means:
        monkeypatch.setattr(shortcuts, "_replacements", Mock(side_effect=AttributeError))
    for cached in False, True:
        job = define()["job"]
        with displaying(display := Mock()):
            assert job(np.arange(1.0, 4)) == job.interpreted(np.arange(1.0, 4)) == 27
        assert {call.args[0] for call in display.add_task.call_args_list} == (set() if cached else {COMPILING})
        with pytest.raises(ValueError, match="negative"):
            job(-np.ones(2))
    assert {file.name.split("-")[0] for file in tmp_path.rglob("*.nbc")} == {"job"}


def test_a_callee_is_translated_once_for_each_type_and_gets_no_machine_code(define):
    scope = define()
    scope["job"](np.ones(2))
    translations = scope["total"].callee.overloads.values()
    assert len(translations) == 3
    engine = cpu_target.target_context.codegen()._engine
    assert not any(
        engine.is_symbol_defined(one.fndesc.mangled_name) for one in scope["scale"].callee.overloads.values()
    )


def test_a_failure_leaves_numba_as_it_was(define):
    def state():
        return [vars(owner).get(name) for owner, name, _ in shortcuts._replacements(cpu_target.target_context)]

    before = state()
    with pytest.raises(numba.TypingError):
        define()["broken"](np.ones(2))
    assert state() == before and gc.isenabled()


def test_the_users_own_functions_compile_afterward(define):
    define()["job"](np.ones(2))
    assert numba.njit(lambda n: np.ones(n, np.int16).sum())(3) == 3
    assert numba.cfunc("int64(int64)")(lambda n: len(np.ones(n, np.int16))).ctypes(4) == 4


def test_a_shortcut_that_fails_is_done_without(define, monkeypatch):
    monkeypatch.setattr("gaussgraph.runtime.lowering._form", Mock(side_effect=KeyError))
    assert define()["job"](np.arange(1.0, 4)) == 27


@pytest.mark.parametrize("dtype", [np.bool_, np.uint16, np.float32])
def test_the_short_forms_mean_what_python_does(dtype, define, monkeypatch):
    @kernel
    def shuffle(cube, strided, places, start, stop):
        total, again = 0.0, range(start, stop)
        for i in range(start, stop):
            for j in range(len(places)):
                place = places[j]
                cube[i, place, np.uint64(1)] = cube[-1, np.int8(j - 2), 0] + strided[place]
                total += cube[i, place][-1] + len(cube)
        for i in range(stop, start, -2):
            total += i
        for _ in range(2):
            for i in again:
                total += i * i
        return total

    monkeypatch.setattr("gaussgraph.runtime.dispatchers.suppress", lambda _: nullcontext())  # no second try
    rng = np.random.default_rng(0)
    cube, places = rng.integers(0, 2, (4, 3, 2)).astype(dtype), np.array([-3, 2, -1, 0], np.int32)
    for start, stop in (0, 4), (-2, 1), (3, 3), (2, -2):
        ours, theirs, strided = cube.copy(), cube.copy(), np.arange(6)[::2]
        assert shuffle.compiled(ours, strided, places, start, stop) == shuffle.interpreted(
            theirs, strided, places, start, stop
        )
        assert np.array_equal(ours, theirs)


def test_an_interrupt_during_the_making_of_machine_code_is_not_lost(define, monkeypatch):
    define()["job"](np.ones(2))
    engine = cpu_target.target_context.codegen()._engine._ee
    keep = engine._object_cache_notify
    monkeypatch.setattr(engine, "_object_cache_notify", lambda *made: (signal.raise_signal(signal.SIGINT), keep(*made)))
    with pytest.raises(KeyboardInterrupt):
        define()["job"](np.ones(2, np.float32))

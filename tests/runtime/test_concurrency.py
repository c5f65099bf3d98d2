"""Fits give one answer however they are run."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import gaussgraph as gg
from gaussgraph.runtime import compiled, threads
from gaussgraph.runtime.blas_threads import serial_blas
from tests.problems import problem

X = problem(gg.gallery.hubs, 900, 300)[0]


def entries(_=None):
    return gg.learn(X).entries


def test_the_number_of_threads_does_not_matter(monkeypatch):
    results = []
    for count in (1, 5):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(entries())
    np.testing.assert_array_equal(*results)


def test_from_several_threads():
    expected = entries()
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(entries, range(8)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork():
    expected = gg.learn(X).entries
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(gg.learn, (X,)).get(120).entries, expected)


def test_under_joblib():
    marks = gg.gallery.example("marks")
    fits = joblib.Parallel(2)(joblib.delayed(gg.learn)(marks) for _ in range(2))
    assert [fit.edges for fit in fits] == [gg.learn(marks).edges] * 2


def test_a_fit_from_rows_pickles_after_use():
    fit = gg.fit(X, gg.learn(X).graph, method="sme")
    assert fit.summary() == pickle.loads(pickle.dumps(fit)).summary()


def test_interpreted_and_compiled_kernels_agree(monkeypatch):
    rows = problem(gg.gallery.band, 20, 200)[0]
    expected = gg.learn(rows)
    gg.compile_always(False)
    monkeypatch.setattr(compiled, "_SECONDS_TO_LOAD", 1e9)
    found = gg.learn(rows)
    assert compiled._Process.interpreting
    assert found.edges == expected.edges
    np.testing.assert_allclose(found.entries, expected.entries, atol=1e-8)


def counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_gets_its_threads_back_when_the_first_to_come_is_the_first_to_leave():
    def hold(entered, leave):
        with serial_blas():
            entered.set()
            leave.wait(60)

    before = max(counts())
    with ThreadPoolExecutor(1) as other:  # it ends, so that no living thread controls the limit
        other.submit(threadpool_limits, 2, "blas").result()
    try:
        with ThreadPoolExecutor(2) as pool:
            jobs = []
            for _ in range(2):
                entered, leave = Event(), Event()
                jobs.append((pool.submit(hold, entered, leave), leave))
                entered.wait(60)
            for job, leave in jobs:
                leave.set()
                job.result()
            assert counts() == {2}
            with threadpool_limits(1):
                assert counts() == {1}
    finally:
        with ThreadPoolExecutor(1) as other:
            other.submit(threadpool_limits, before, "blas").result()


def test_blas_gets_its_threads_back():
    with threadpool_limits(2):
        with serial_blas():
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(entries, range(2)))
            assert counts() == {1}
        with pytest.raises(gg.InputError):
            gg.learn(np.ones((9, 3)))
        assert counts() == {2}

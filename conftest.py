"""Test set-up shared by tests/ and the docstring examples in src/."""

import os

# Test processes already fill the cores, and BLAS threads that spin beside them slow everything down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

import gaussgraph as gg


@pytest.fixture(autouse=True)
def _compiled():
    gg.compile_always()


@pytest.fixture
def interpreted(_compiled):
    """Start from the state of a new process, in which small jobs are interpreted."""
    gg.compile_always(False)

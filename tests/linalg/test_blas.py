import ctypes

import numpy as np
import pytest

from gaussgraph.linalg.blas import LOWER, Routine, dpotrf
from gaussgraph.runtime.compiled import kernel


def factor_with(routine, form):
    scope = {"routine": routine, "LOWER": LOWER, "__name__": __name__}
    exec("def factor(A, n): return routine(LOWER, n, (A, 1), n)", scope)
    return getattr(kernel(scope["factor"]), form)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("form", ["compiled", "interpreted"])
def test_a_routine_works_in_place_and_returns_its_status(form):
    factor, A = factor_with(dpotrf, form), np.array([0, 4.0, 2, 0, 10])
    assert factor(A, 2) == 0 and A.tolist() == [0, 2, 1, 0, 3]
    assert factor(np.array([0, 1.0, 2, 0, 1]), 2) == 2


@pytest.mark.parametrize("form", ["compiled", "interpreted"])
@pytest.mark.parametrize("integer", [ctypes.c_int32, ctypes.c_int64])
def test_a_library_of_either_integer_width(form, integer):
    pointer, seen = ctypes.POINTER(integer), []

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, pointer, ctypes.c_void_p, pointer, pointer)
    def library(flag, n, A, stride, info):
        seen.extend((n[0], stride[0]))
        info[0] = -4

    class Mock(Routine):
        def _address(self):
            return ctypes.cast(library, ctypes.c_void_p).value

    assert factor_with(Mock("lapack", integer.__name__, flags=1), form)(np.zeros(2), -7) == -4
    assert seen == [-7, -7]

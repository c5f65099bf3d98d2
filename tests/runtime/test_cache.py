"""The disk cache. Each `define` makes new kernels, which know only what a new process would."""

from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest

from gaussgraph.runtime.compiled import kernel

X = np.arange(3.0)


@pytest.fixture
def define(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))

    def define(body="x[1] * SCALE", scale=2):
        scope = {"SCALE": scale, "__name__": __name__}
        exec(compile(f"def job(x): return {body}", str(tmp_path / "module.py"), "exec"), scope)
        return kernel(scope["job"])

    return define


def loads(job, argument=X, expected=2):
    assert job(argument) == expected
    return bool(job.compiled.stats.cache_hits)


def test_a_changed_constant_is_compiled_again(define):
    assert not loads(define())
    assert not loads(define(scale=3), expected=3)
    assert loads(define())


def test_the_order_of_an_arguments_fields_counts(define):
    for fields, expected in ("a b", 1), ("b a", 2):
        assert not loads(define("x.a"), namedtuple("Pair", fields)(1, 2), expected)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:900] + bytes(9) + b[909:]])
def test_a_damaged_file_is_replaced(define, tmp_path, damage):
    loads(define())
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert not loads(define())
    assert loads(define())


def test_a_failed_write_leaves_nothing(define, tmp_path, monkeypatch):
    def full(path, _):
        path.touch()
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert not loads(define())
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_signatures_saved_unknown_to_each_other_both_load(define, tmp_path):
    loads(define())
    (tmp_path / "__pycache__").rename(tmp_path / "aside")
    loads(define(), X.astype(np.int32))
    for file in (tmp_path / "aside").iterdir():
        file.replace(tmp_path / "__pycache__" / file.name)
    assert loads(define()) and loads(define(), X.astype(np.int32))


@pytest.mark.parametrize("folder", ["__pycache__", "user", "chosen"])
def test_the_cache_is_found_wherever_it_is(define, tmp_path, monkeypatch, folder):
    if folder == "user":
        (tmp_path / "__pycache__").touch()  # unwritable even for root
    if folder == "chosen":
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / folder))
    assert not define()._is_cached
    loads(define())
    assert define()._is_cached and loads(define())
    assert any((tmp_path / folder).rglob("*.nbc"))


def test_without_the_compiler(define, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert define("x[1] / x[0]")(X) == np.inf

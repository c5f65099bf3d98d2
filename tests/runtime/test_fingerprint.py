"""A kernel's cache key changes with all that is compiled into it, and with nothing else."""

import os
import subprocess
import sys

import pytest

SOURCE = """
import collections, enum, types
import numpy as np
from gaussgraph.linalg.blas import Routine
from gaussgraph.runtime.compiled import kernel

NUMBER, PAIR, WORD, TABLE, INNER, UNUSED = 1.5, (1, (2, 3)), "word", np.zeros(5000), 10, 20
Point = collections.namedtuple("Point", "x y", defaults=[30])
Side = enum.IntEnum("Side", {"LEFT": 40})
settings = types.ModuleType("settings")
settings.LIMIT, settings.OTHER = 50, 60
routine = Routine("blas", "dgemm", flags=2)

@kernel(inline=False)
def leaf(scale=70):
    routine()
    return NUMBER, PAIR, WORD, TABLE, Point(0).x, Side.LEFT, settings.LIMIT, "literal", [INNER + 80 for _ in PAIR]

@kernel
def middle():
    return [leaf() for _ in range(2)]

@kernel
def top():
    return middle()
"""


def fingerprint(source):
    exec(source, scope := {})
    return scope["top"].fingerprint


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.5", "1.5000000000000002"),
        ("(2, 3)", "(2, 3.0)"),
        ('"word"', '"other"'),
        ("np.zeros(5000)", "np.eye(5000, 1, -2500).ravel()"),
        ("np.zeros(5000)", "np.zeros(5000, np.int64)"),
        ("10", "11"),
        ('"x y"', '"y x"'),
        ("30", "31"),
        ("40", "41"),
        ("= 50,", "= 51,"),
        ("dgemm", "dsymm"),
        ("flags=2", "flags=3"),
        ("70", "71"),
        ("80", "81"),
        ("literal", "changed"),
        ("inline=False", "vectorize=True"),
    ],
)
def test_a_change_two_calls_down_counts(old, new):
    assert fingerprint(SOURCE.replace(old, new)) != fingerprint(SOURCE)


def test_what_is_not_read_does_not_count():
    assert fingerprint("\n" + SOURCE.replace("20", "21").replace("60", "61")) == fingerprint(SOURCE)


def test_every_kernel_has_one_fingerprint_in_all_processes():
    script = """
import gc, pkgutil, sys, gaussgraph
from gaussgraph.runtime.compiled import Kernel
if sys.argv[1] == "2":
    import numba, numpy.fft
for module in pkgutil.walk_packages(gaussgraph.__path__, "gaussgraph."):
    if module.name.count(".") > 1:
        __import__(module.name)
print(sorted(item.fingerprint for item in gc.get_objects() if issubclass(type(item), Kernel)))
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script, seed], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second and first.count(b",") > 50

"""The itineraries are those of today's jobs. `python -m tests.runtime.test_itineraries` writes them again."""

import json
import re
import subprocess
import sys
from importlib import import_module
from inspect import signature
from pathlib import Path

import numpy as np
import pytest
from numba.core.sigutils import normalize_signature

import gaussgraph as gg
from gaussgraph.runtime import ahead, links
from gaussgraph.runtime.compiled import Kernel, Steering, expect


def drawn(K, n):
    """Without any kernel."""
    return np.linalg.solve(np.linalg.cholesky(K.toarray()).T, np.random.default_rng(1).normal(size=(K.shape[0], n))).T


def rows(p, n=1000, factors=0, gaps=0.0):
    rng = np.random.default_rng(0)
    X = drawn(gg.gallery.random(p, rng=0), n)
    X += rng.standard_normal((n, factors)) @ rng.standard_normal((factors, p))
    return np.where(rng.random(X.shape) < gaps, np.nan, X)


def lattice(p):
    K = gg.gallery.lattice(p, rng=0)
    return drawn(K, 500), np.transpose(np.triu(K.toarray(), 1).nonzero()).tolist()


# Where the kernels so far suit several jobs equally, the first is taken.
JOBS = {
    "learn": (lambda: [rows(450, factors=3)], gg.learn),
    "bootstrap": (lambda: [rows(25, factors=2)], lambda X: gg.bootstrap(X, resamples=5, rng=0)),
    "bootstrap with gaps": (lambda: [rows(25, factors=2, gaps=0.01)], lambda X: gg.bootstrap(X, resamples=5, rng=0)),
    "learn with gaps": (lambda: [rows(250, gaps=0.05)], gg.learn),
    "fit": (lambda: lattice(900), gg.fit),
    "glasso": (lambda: [rows(100)], lambda X: gg.learn(X, method="glasso")),
}


def kernel_of(name):
    module, _, function = name.rpartition(".")
    return getattr(import_module(module), function)


def spelled(kinds):
    """In numba's short notation."""
    text = re.sub(r"Array\((\w+), (\d), 'C', False, aligned=True\)", contiguous, repr(kinds))
    return text.replace(", aligned=True", "")


def contiguous(match):
    return f"{match[1]}[{':, ' * (int(match[2]) - 1)}::1]"


def is_steering(name):
    return isinstance(kernel_of(name), Steering)


def length(kernel):
    callees = [value for value in kernel._globals.values() if isinstance(value, Kernel)]
    return len(kernel.function.__code__.co_code) + sum(map(length, callees))


def walk(job):
    """Run a job in a process that has met no kernel, and print those that it meets, with their types."""
    make, call = JOBS[job]
    arguments, met = make(), {}
    ahead.meet, ahead.foresee = met.setdefault, met.setdefault
    expect(np.inf)
    call(*arguments)
    names, linked = list(met), [kernel for kernel, _ in links._linked.values()]
    # Steering needs all of its kernels at once, so the longest should begin first.
    places = [k for k, name in enumerate(names) if kernel_of(name) in linked and any(map(is_steering, names[:k]))]
    for k, name in zip(
        places, sorted((names[k] for k in places), key=lambda name: -length(kernel_of(name))), strict=True
    ):
        names[k] = name
    types = {name: [] if is_steering(name) else kernel_of(name).dispatcher.signatures for name in names}
    print(json.dumps({name: [*map(spelled, kinds)] for name, kinds in types.items()}))


def itinerary(job):
    command = [sys.executable, "-c", f"from tests.runtime.test_itineraries import walk; walk({job!r})"]
    return json.loads(subprocess.run(command, check=True, capture_output=True, cwd=Path(__file__).parents[2]).stdout)


LISTED = json.loads(ahead.ITINERARIES.read_text())


def test_every_entry_suits_a_kernel():
    assert list(LISTED["jobs"]) == list(JOBS)
    for name in set().union(*LISTED["jobs"].values()):
        assert is_steering(name) or LISTED["signatures"][name]
        for text in LISTED["signatures"].get(name, ()):
            assert len(normalize_signature(text)[0]) == len(signature(kernel_of(name).function).parameters), name


@pytest.mark.parametrize("job", ["learn", "bootstrap with gaps"])
def test_an_itinerary_is_current(job):
    """A few kernels may differ, since routes depend on rounding."""
    met, listed = itinerary(job), LISTED["jobs"][job]
    others = [name for name, kinds in met.items() if kinds and kinds[0] not in LISTED["signatures"].get(name, ())]
    assert len(set(listed) ^ set(met) | set(others)) <= 3, __doc__


if __name__ == "__main__":
    routes, signatures = {job: itinerary(job) for job in JOBS}, {}
    for route in routes.values():
        signatures = {name: kinds for name, kinds in route.items() if kinds} | signatures
    listed = {
        "jobs": {job: list(route) for job, route in routes.items()},
        "signatures": dict(sorted(signatures.items())),
    }
    ahead.ITINERARIES.write_text(json.dumps(listed, indent=1) + "\n")

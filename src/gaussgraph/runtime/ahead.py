"""Compiling on the other cores. numba holds the GIL, so that takes processes, which leave their code in the cache.

A job meets its kernels one at a time. `itineraries.json` lists those of the usual jobs in order, with their types.
When a kernel is not in the cache, the helpers compile the others in the likeliest itinerary. A wrong guess
or a failed helper costs time and nothing else. Helpers end with their list, or with this process.
"""

import atexit
import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from gaussgraph.runtime.threads import core_count

ITINERARIES = Path(__file__).with_name("itineraries.json")

_MOST_HELPERS = 3
_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from gaussgraph.runtime.ahead import serve; serve()"


class _Crew:
    """The kernels that were `met`, those still `expected`, and an event for each that a helper has `taken`."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.met: set[str] = set()
        self.expected: list[str] = []
        self.taken: dict[str, Event] = {}
        self.helpers: list[subprocess.Popen[str]] = []
        self.is_able = True

    def plan(self, name: str) -> None:
        routes = [route for route in _itineraries()["jobs"].values() if name in route]
        if not (routes and self.is_able and _may_have_helpers()):
            return
        # The likeliest is the one that this job has left least often, and then has skipped least of.
        route = min(routes, key=lambda r: (len(self.met.difference(r)), len(set(r[: r.index(name)]) - self.met)))
        wanted = _itineraries()["signatures"].keys() - self.met - self.taken.keys()
        self.expected = [other for other in route if other in wanted]
        for _ in range(min(core_count() - 1, _MOST_HELPERS, len(self.expected)) - len(self.helpers)):
            try:
                self.helpers.append(helper := _start_helper())
                Thread(target=self.feed, args=(helper,), daemon=True).start()
            except (OSError, RuntimeError):
                self.is_able = False
                return

    def take(self) -> str | None:
        """The next kernel that no one has begun. Its event must be set."""
        with self.lock:
            while self.expected and self.is_able:
                if (name := self.expected.pop(0)) not in self.met:
                    self.taken[name] = Event()
                    return name
        return None

    def feed(self, helper: subprocess.Popen[str]) -> None:
        assert helper.stdin and helper.stdout
        with suppress(OSError), helper:
            self.is_able &= helper.stdout.readline() == "ready\n"
            while name := self.take():
                has_saved = False
                try:
                    print(name, file=helper.stdin, flush=True)
                    has_saved = helper.stdout.readline() == "saved\n"
                finally:
                    self.is_able &= has_saved
                    self.taken[name].set()
            helper.kill()  # a forked child may hold its input open
        with self.lock:
            self.helpers.remove(helper)

    def dismiss(self) -> None:
        self.is_able = False
        for helper in self.helpers[:]:
            helper.kill()
            helper.wait()


_crew = _Crew()
atexit.register(_crew.dismiss)
if hasattr(os, "register_at_fork"):  # the child has none of the threads that would set the events
    os.register_at_fork(after_in_child=_crew.__init__)  # type: ignore[misc]


def foresee(name: str) -> None:
    """Say that this kernel must be compiled, and so probably its companions too."""
    with _crew.lock:
        if name not in _crew.taken:
            _crew.met.add(name)
            _crew.plan(name)


def meet(name: str) -> None:
    """Say that this kernel is about to be used. If a helper is compiling it, compile others until it is done."""
    with _crew.lock:
        _crew.met.add(name)
        done = _crew.taken.get(name)
    while done and not done.is_set():
        if (other := _crew.take()) is None:
            done.wait()
            return
        _crew.taken[other].set()  # numba's own lock makes any other thread wait for it
        with suppress(Exception):
            _compile(other)


def serve() -> None:
    """A helper's whole life: compile each kernel that is named on standard input."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()
    print("ready", flush=True)
    for line in sys.stdin:
        print("saved" if _compile(line.strip()) else "not saved", flush=True)


def _compile(name: str) -> bool:
    """Whether the kernel is in the cache afterward."""
    from numba.core.sigutils import normalize_signature

    module, _, function = name.rpartition(".")
    kernel = getattr(import_module(module), function)
    for signature in _itineraries()["signatures"][name]:
        kernel.dispatcher.compile(normalize_signature(signature)[0])
    return kernel.cache.is_in_use


def _may_have_helpers() -> bool:
    """The workers of a pool already fill the cores, and a frozen program is no interpreter."""
    is_worker = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process()
    is_off = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
    return bool(sys.executable) and not (is_worker or is_off or getattr(sys, "frozen", False))


def _start_helper() -> subprocess.Popen[str]:
    # A relative entry would now mean the working folder, whose files this process may never have imported.
    folders = [*filter(os.path.isabs, map(str, sys.path)), str(Path(__file__).parents[2])]
    return subprocess.Popen(
        [sys.executable, "-c", _SERVE, *folders],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


@cache
def _itineraries() -> dict[str, Any]:
    return json.loads(ITINERARIES.read_text())

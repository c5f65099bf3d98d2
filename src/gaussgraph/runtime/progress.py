"""Progress reports. Long loops announce a `task`; whoever wants to see them installs a display."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol


class Display(Protocol):
    """The part of ``rich.progress.Progress`` that tasks use."""

    def add_task(self, description: str, *, total: float | None) -> Any: ...
    def advance(self, task_id: Any, advance: float) -> None: ...
    def remove_task(self, task_id: Any) -> None: ...


_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def displaying(display: Display | None) -> Iterator[None]:
    """Send the tasks begun inside to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def task(label: str | None, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Announce `total` units of work, and yield the function that counts them off. No label, no report."""
    display = _display.get()
    if display is None or label is None:
        yield lambda _: None
        return
    identifier = display.add_task(label, total=total)
    try:
        yield lambda amount: display.advance(identifier, amount)
    finally:
        display.remove_task(identifier)

"""A progress bar on standard error, shown only in a terminal or notebook and after a delay."""

import sys
import time
from importlib.util import find_spec
from typing import Self

lazy from rich import console, progress

DISPLAY_DELAY_SECONDS = 1.0


def _is_interactive() -> bool:
    if "ipykernel" in sys.modules:
        return find_spec("ipywidgets") is not None  # Rich draws its notebook bar with it
    return sys.stderr is not None and sys.stderr.isatty()


class Progress:
    """Context manager for a progress bar. Call `set_completed` after each chunk of work."""

    def __init__(self, description: str, total: float | None = None, *, enabled: bool = True):
        self.total = total
        self._description = description
        self._enabled = enabled and _is_interactive()
        self._start_time = time.monotonic()
        self._bar: progress.Progress | None = None

    @property
    def is_visible(self) -> bool:
        """Whether the bar is drawn, which callers check before computing a costly `total`."""
        return self._enabled and time.monotonic() - self._start_time > DISPLAY_DELAY_SECONDS

    def set_completed(self, completed: float) -> None:
        """Set the amount of completed work, in the unit of `total`."""
        if not self.is_visible:
            return
        if self._bar is None:
            self._bar = _start_bar(self._description)
        # `total` may be an underestimate, and the bar must not finish before the work does.
        total = None if self.total is None else max(self.total, completed * 1.01)
        self._bar.update(self._bar.task_ids[0], completed=completed, total=total)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()


def _start_bar(description: str) -> progress.Progress:
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,.0f}"),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(description, total=None)
    bar.start()
    return bar

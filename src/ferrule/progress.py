"""Shows the steps of a build on a terminal, and nothing anywhere else."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

_REFRESH_SECONDS = 0.5


class Progress:
    """One status line, which each step overwrites."""

    def __init__(self, name: str, is_visible: bool) -> None:
        self._name, self._is_visible = name, is_visible
        self._start_time = time.monotonic()
        self._description, self._completed, self._total = "Starting", 0, 0
        self._width = 0

    def step(self, description: str, total: int = 0) -> None:
        self._description, self._completed, self._total = description, 0, total
        self.refresh()

    def advance(self) -> None:
        self._completed += 1
        self.refresh()

    def refresh(self) -> None:
        fraction = f" {self._completed}/{self._total}" if self._total else ""
        self.write_line(f"{self._name}: {self._description}{fraction} ({time.monotonic() - self._start_time:.0f} s)")

    def write_line(self, line: str) -> None:
        if self._is_visible:
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def show_progress(name: str) -> Iterator[Progress]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield Progress(name, is_visible=False)
        return
    progress, finished = Progress(name, is_visible=True), Event()

    def refresh_until_finished() -> None:
        while not finished.wait(_REFRESH_SECONDS):
            progress.refresh()

    timer = Thread(target=refresh_until_finished, daemon=True)
    timer.start()
    try:
        yield progress
    finally:
        finished.set()
        timer.join()
        progress.write_line("")

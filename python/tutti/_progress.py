from __future__ import annotations

import html
import shutil
import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class Progress(NamedTuple):
    """How far a run has got. `finished` counts what earlier runs stored too."""

    finished: int
    planned: int
    failed: int
    seconds: float
    is_last: bool
    text: str


def _show_in_terminal(progress: Progress) -> None:
    width = 20
    filled = min(width * progress.finished // max(progress.planned, 1), width)
    line = f"[{'#' * filled:{width}}] {progress.text}"[: shutil.get_terminal_size().columns - 1]
    print(f"\r{line}\x1b[K", end="\n" if progress.is_last else "", file=sys.stderr, flush=True)


class _NotebookBar:
    def __init__(self) -> None:
        self.handle: Any = None

    def __call__(self, progress: Progress) -> None:
        bar = f'<progress value="{progress.finished}" max="{max(progress.planned, 1)}"></progress>'
        shown = {"text/html": f"{bar} {html.escape(progress.text)}", "text/plain": progress.text}
        if self.handle is None:
            self.handle = sys.modules["IPython.display"].display(shown, raw=True, display_id=True)
        else:
            self.handle.update(shown, raw=True)


def progress_bar(wanted: bool | None) -> Callable[[Progress], None] | None:
    """Without a wish either way, there is one only where somebody may be watching."""
    if wanted is False:
        return None
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _NotebookBar()
    return _show_in_terminal if wanted or (sys.stderr is not None and sys.stderr.isatty()) else None

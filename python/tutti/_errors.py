from __future__ import annotations

import inspect
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Results


class Error(Exception):
    """What tutti raises, besides the exceptions of your own functions."""

    __module__ = "tutti"


class InputError(Error, ValueError):
    """A bad job, file or argument. Stored results are untouched."""

    __module__ = "tutti"


class MachineError(Error, RuntimeError):
    """The input is fine, but this machine cannot do the work."""

    __module__ = "tutti"


class TuningError(Error, RuntimeError):
    """A run ended without a winner. `results` holds what was measured."""

    __module__ = "tutti"
    results: Results


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `results` holds what was measured."""

    __module__ = "tutti"
    results: Results


class TuningWarning(UserWarning):
    """What the `tutti` command would print as a warning."""

    __module__ = "tutti"


def warn(message: str) -> None:
    """Blames the line of the user's code that called the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "tutti":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, TuningWarning, stacklevel=level)

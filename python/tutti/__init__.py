"""Finds the fastest correct configuration of a CUDA, HIP, Triton, OpenCL or host kernel.

docs/python.md is the manual.
"""

import importlib
from types import ModuleType

from . import _core
from ._arrays import Argument, argument, in_out, output
from ._errors import Error, InputError, Interrupted, MachineError, TuningError, TuningWarning
from ._job import Job
from ._program import Submission
from ._progress import Progress
from ._ranks import rank
from ._results import Results, Run, compare, merge, open
from ._strategy import Search, Strategy
from ._tuning import replay, run, tune

__version__: str = _core.version

__all__ = [
    "Argument",
    "Error",
    "InputError",
    "Interrupted",
    "Job",
    "MachineError",
    "Progress",
    "Results",
    "Run",
    "Search",
    "Strategy",
    "Submission",
    "TuningError",
    "TuningWarning",
    "argument",
    "compare",
    "in_out",
    "merge",
    "open",
    "output",
    "rank",
    "replay",
    "run",
    "tune",
]


def __getattr__(name: str) -> ModuleType:
    """Triton is optional and slow to import, so `tutti.triton` is loaded on first use."""
    if name != "triton":
        raise AttributeError(f"module 'tutti' has no attribute '{name}'")
    return importlib.import_module("tutti.triton")

"""What Kernel Tuner has and tutti lacks, each with the nearest alternative."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.abc import MetaPathFinder
from typing import Any, NoReturn

from .._errors import Error

PACKAGE = "tutti.kernel_tuner"
ENERGY = "use NVMLObserver for power and energy"
OWN_STRATEGY = "write a tutti.Strategy, and pass its class as strategy"

ALTERNATIVES = {
    "backends": "use run_kernel, or tutti.run",
    "core": "use run_kernel, or tutti.run",
    "energy": "tutti sets no clocks; " + ENERGY,
    "hyper": "use `tutti compare-strategies`",
    "integration": "use `tutti export --format header`",
    "observers.amd": ENERGY,
    "observers.ncu": "run `ncu --target-processes all tutti run JOB` on the winner",
    "observers.nvml": "tutti sets no clocks or power limits; set them with nvidia-smi before the run",
    "observers.pmt": ENERGY,
    "observers.powersensor": ENERGY,
    "observers.tegra": "use NVMLObserver for clocks and temperature",
    "observers": "use RegisterObserver, NVMLObserver, AccuracyObserver or an OutputObserver",
    "runners": "use simulation_mode, or start the script under mpirun",
    "searchspace": "use `tutti space`, or the Search of a tutti.Strategy",
    "strategies": "use the strategy 'auto', or " + OWN_STRATEGY,
    "tune_cache": "use tune_kernel with simulation_mode, or tutti.replay",
    "utils": "put the loop in a function that returns its time, and tune that with lang='C'",
    "util": "the helpers here are get_best_config, get_config_string, get_pareto_results and read_cache",
    "file_utils": "use store_output_file, store_metadata_file, or `tutti export`",
}


class Unsupported(Error, NotImplementedError):
    """A part of Kernel Tuner that has no counterpart in tutti."""

    __module__ = PACKAGE

    def __init__(self, what: str, alternative: str) -> None:
        super().__init__(f"{what} has no counterpart in tutti: {alternative}")


class UnsupportedImport(Unsupported, ImportError):
    """So that a script's own way round a missing module still works."""

    __module__ = PACKAGE


def _alternative(name: str) -> str | None:
    while name and name not in ALTERNATIVES:
        name = name.rpartition(".")[0]
    return ALTERNATIVES.get(name)


def refuse_names_in(module: str) -> Callable[[str], NoReturn]:
    """A module's __getattr__. `from module import name` would hide the message of an AttributeError."""

    def refuse(name: str) -> NoReturn:
        path = f"{module}.{name}".lstrip(".")
        alternative = _alternative(path)
        if name.startswith("_") or alternative is None:
            raise AttributeError(f"module 'kernel_tuner' has no attribute '{path}'")
        raise UnsupportedImport(f"kernel_tuner.{path}", alternative)

    return refuse


class _Refuser(MetaPathFinder):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> None:
        name = fullname.removeprefix(PACKAGE + ".")
        if name != fullname and (alternative := _alternative(name)):
            raise UnsupportedImport(f"kernel_tuner.{name}", alternative)


def refuse_imports() -> None:
    """Last in line, so it sees only the modules that nothing else finds."""
    sys.meta_path.append(_Refuser())

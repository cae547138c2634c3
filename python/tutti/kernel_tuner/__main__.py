"""Runs a Kernel Tuner script, unchanged, on tutti."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import os
import runpy
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ._kernel import RUNNER_SETTINGS
from ._search import OVERRIDES


class _Alias(MetaPathFinder, Loader):
    """Answers `import kernel_tuner.NAME` with tutti.kernel_tuner.NAME, even if the real one is installed."""

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname.partition(".")[0] != "kernel_tuner":
            return None
        importlib.import_module("tutti." + fullname)
        return importlib.util.spec_from_loader(fullname, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = sys.modules["tutti." + module.__name__]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tutti.kernel_tuner", description=__doc__)
    parser.add_argument("--strategy", help="Use this strategy in each tune_kernel, whatever the script says")
    parser.add_argument("--max-evaluations", type=int, help="Try at most this many configurations in each")
    parser.add_argument("--time-limit", type=float, help="Search for at most this many seconds in each")
    parser.add_argument("--run-timeout", type=float, help="The seconds that one launch may take; default: 30")
    parser.add_argument("-m", dest="is_module", action="store_true", help="Run a module, such as pytest")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="Passed on to the script")
    given = parser.parse_args()
    if not given.is_module and not os.path.exists(given.script):
        parser.error(f"there is no file {given.script}")
    for key in ("strategy", "max_evaluations", "time_limit"):
        if getattr(given, key) is not None:
            OVERRIDES[key] = getattr(given, key)
    if given.run_timeout is not None:
        RUNNER_SETTINGS["measure.run_timeout"] = given.run_timeout

    sys.meta_path.insert(0, _Alias())
    sys.argv = [given.script, *given.arguments]
    if given.is_module:
        runpy.run_module(given.script, run_name="__main__", alter_sys=True)
        return
    # In place of the current folder, which `python -m` put there.
    sys.path[: 0 if sys.flags.safe_path else 1] = [os.path.dirname(os.path.realpath(given.script))]
    runpy.run_path(given.script, run_name="__main__")


if __name__ == "__main__":
    main()

"""The engine's rows as the dicts that `tune_kernel` returns, and back."""

from __future__ import annotations

import datetime
import math
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _core
from .._errors import MachineError
from ._missing import ALTERNATIVES, Unsupported
from ._parameters import Parameters
from .observers.observer import BenchmarkObserver, ColumnObserver, OutputObserver
from .util import CompilationFailedConfig, Entry, RuntimeFailedConfig, get_config_string

# The engine's name for each.
PHASES = {
    "compile_time": "compile_ms",
    "verification_time": "verify_ms",
    "benchmark_time": "benchmark_ms",
    "strategy_time": None,
    "framework_time": "setup_ms",
}


class Entries:
    def __init__(
        self,
        parameters: Parameters,
        metrics: Mapping[str, Any] | None = None,
        observers: Sequence[Any] | None = None,
    ) -> None:
        self.parameters = parameters
        self.metrics = dict(metrics or {})
        self.columns: dict[str, str] = {}
        self.settings: dict[str, Any] = {}
        self.output_observers: list[OutputObserver] = []
        for given in observers or ():
            observer = given if isinstance(given, BenchmarkObserver) or not callable(given) else given()
            if isinstance(observer, ColumnObserver):
                self.columns |= observer.columns
                self.settings |= observer.settings
            elif isinstance(observer, OutputObserver):
                self.output_observers.append(observer)
            else:
                raise Unsupported(f"the observer {type(observer).__name__}", ALTERNATIVES["observers"])

    def measured(self, row: _core.Row, cached: Entry | None) -> Entry:
        """Without its metrics. `cached` has what the engine was not told when it resumed."""
        entry = self.parameters.original(row["configuration"])
        columns = row["columns"]
        if row["status"] == "ok":
            entry |= {"time": columns["time_ms"], "times": row["samples_ms"]}
            for name, column in self.columns.items():
                if column in columns:
                    entry[name] = int(columns[column]) if column == "registers" else columns[column]
                elif cached is None:
                    raise MachineError(f"an observer asks for {name}, which this device does not tell")
        else:
            is_compiled = not row["status"].startswith("compile")
            entry["__error__"] = RuntimeFailedConfig() if is_compiled else CompilationFailedConfig()
            entry |= {"tutti_status": row["status"], "tutti_message": row["message"]}
        entry |= {name: columns.get(column or "", 0.0) for name, column in PHASES.items()}
        entry["timestamp"] = str(datetime.datetime.now(datetime.UTC))
        return entry if cached is None or "__error__" in entry else cached | entry

    def with_metrics(self, entry: Entry) -> Entry:
        for name, metric in self.metrics.items() if "__error__" not in entry else ():
            entry[name] = metric(entry) if callable(metric) else eval(metric, vars(math) | entry)
        return entry

    def row_of(self, entry: Entry) -> _core.Row:
        error = entry.get("__error__")
        failure = "compile_error" if error == CompilationFailedConfig() else "launch_error"
        return {
            "configuration": self.parameters.listed(entry),
            "status": failure if error else "ok",
            "message": str(entry.get("tutti_message", error or "")),
            "samples_ms": [] if error else [float(it) for it in entry.get("times", [entry["time"]])],
            "columns": {"time_ms": math.nan if error else float(entry["time"])},
        }

    def line(self, entry: Entry) -> str:
        hidden = {*PHASES, "times", "timestamp", "optimal", "tutti_status", "tutti_message"}
        return get_config_string(entry, [name for name in entry if name not in hidden], {"time": "ms"})

"""Results and facts of the machine in the T4 format."""

from __future__ import annotations

import importlib.metadata
import json
import os
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _core
from .._program import call_program
from ._missing import refuse_names_in
from .util import CompilationFailedConfig, Entry, InvalidConfig, NpEncoder

SCHEMA_VERSION = "1.0.0"

# T4's name for each time of an entry.
TIMES = {
    "compile_time": "compilation",
    "benchmark_time": "benchmark",
    "framework_time": "framework",
    "strategy_time": "search_algorithm",
    "verification_time": "validation",
    "times": "runtimes",
}


def _invalidity(entry: Entry) -> str:
    if "__error__" not in entry:
        return "correct"
    return {CompilationFailedConfig(): "compile", InvalidConfig(): "constraints"}.get(
        entry["__error__"], "runtime"
    )


def get_t4_results(
    results: Sequence[Entry], tune_params: Mapping[str, Any], objective: str = "time"
) -> dict[str, Any]:
    rows = []
    for entry in results:
        others = {*tune_params, *TIMES, "timestamp", "__error__"}
        measured = [
            {"name": name, "value": value, "unit": "ms" if name == "time" else ""}
            for name, value in entry.items()
            if name not in others
        ]
        rows.append(
            {
                "timestamp": entry.get("timestamp", ""),
                "configuration": {name: entry[name] for name in tune_params},
                "times": {t4_name: entry[name] for name, t4_name in TIMES.items() if name in entry},
                "invalidity": _invalidity(entry),
                "correctness": int("__error__" not in entry),
                "measurements": measured,
                "objectives": [objective] if isinstance(objective, str) else list(objective),
            }
        )
    return {"results": rows, "schema_version": SCHEMA_VERSION, "metadata": {"timeunit": "milliseconds"}}


def get_t4_metadata() -> dict[str, Any]:
    requirements = [f"tutti=={_core.version}", f"numpy=={importlib.metadata.version('numpy')}"]
    return {
        "operating_system": platform.platform(),
        "hardware": {"hardware_description": [{"host": platform.node(), "cpus": os.cpu_count()}]},
        "environment": {"device_query": {"tutti": call_program("devices")}, "requirements": requirements},
    }


def _store(filename: str | os.PathLike[str], contents: dict[str, Any]) -> None:
    path = Path(os.fspath(filename).removesuffix(".json") + ".json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(contents, cls=NpEncoder))


def store_output_file(
    output_filename: str | os.PathLike[str],
    results: Sequence[Entry],
    tune_params: Mapping[str, Any],
    objective: str = "time",
) -> None:
    _store(output_filename, get_t4_results(results, tune_params, objective))


def store_metadata_file(metadata_filename: str | os.PathLike[str]) -> None:
    _store(metadata_filename, {"metadata": get_t4_metadata(), "schema_version": SCHEMA_VERSION})


__getattr__ = refuse_names_in("file_utils")

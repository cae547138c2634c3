#!/usr/bin/env python3
"""Checks that Kernel Tuner loads an exported cache in simulation mode and sees the same results as tutti.

    bench/kernel_tuner_loads.py RESULTS...

Each argument has one campaign, in any form that `tutti import` reads. Needs `pip install kernel_tuner`.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import kernel_tuner


def simulate(cache_file: Path) -> list[dict[str, Any]]:
    cache = json.loads(cache_file.read_text())
    names = cache["tune_params_keys"]

    def was_measured(configuration: dict[str, Any]) -> bool:
        return ",".join(str(configuration[name]) for name in names) in cache["cache"]

    results, _ = kernel_tuner.tune_kernel(
        cache["kernel_name"],
        f"__global__ void {cache['kernel_name']}() {{}}",
        cache.get("problem_size", 1),
        [],
        cache["tune_params"],
        restrictions=was_measured,
        cache=str(cache_file),
        simulation_mode=True,
        quiet=True,
    )
    return list(results)


def check(tutti: str, source: Path, folder: Path) -> bool:
    def run(*arguments: str | Path) -> str:
        return subprocess.run([tutti, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    results, cache_file = folder / "results.h5", folder / "cache.json"
    run("import", source, "-o", results, "--overwrite")
    run("export", results, "--format", "kernel-tuner", "-o", cache_file)
    ours = json.loads(run("export", results, "--format", "json"))
    theirs = simulate(cache_file)
    our_times = sorted(row["time_ms"] for row in ours if row["status"] == "ok")
    their_times = sorted(row["time"] for row in theirs if isinstance(row["time"], float))
    same = (len(ours), len(our_times)) == (len(theirs), len(their_times)) and all(
        map(math.isclose, our_times, their_times)
    )
    print(
        f"{source.name}: Kernel Tuner {version('kernel_tuner')} sees {len(theirs)} results, "
        f"{len(their_times)} valid, best {their_times[0]:.4g} ms: {'as in' if same else 'UNLIKE'} tutti"
    )
    return same


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--tutti", default=str(Path(__file__).resolve().parents[1] / "build" / "tutti"))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [check(given.tutti, source, Path(folder)) for source in given.results]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

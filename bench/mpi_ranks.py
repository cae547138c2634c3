"""Parallel efficiency on real MPI ranks that sleep instead of running kernels, and an idle rank's CPU use.

Usage: mpi_ranks.py [--ranks 16] [--seconds 60]
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from tuning_runs import TUTTI, output_of


def write_table(path: Path, rows: int) -> float:
    """Heavy-tailed compile times around 3 s. Returns their sum in seconds."""
    draw = random.Random(1)
    compile_ms = [min(2000 * draw.lognormvariate(0, 1), 30000) for _ in range(rows)]
    cache = {
        str(k): {"x": k, "time": 1 + draw.random(), "compile_time": ms, "benchmark_time": 50}
        for k, ms in enumerate(compile_ms)
    }
    head = {"device_name": "generated", "tune_params_keys": ["x"], "tune_params": {"x": list(range(rows))}}
    path.write_text(json.dumps(head | {"kernel_name": "generated", "objective": "time", "cache": cache}))
    return sum(compile_ms) / 1000


def replay(ranks: int, table: Path, speed: float) -> list[str]:
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks]
    flags = [
        "--replay",
        table,
        "--replay-speed",
        speed,
        "-o",
        table.with_suffix(".h5"),
        "--overwrite",
        "--quiet",
    ]
    return [str(word) for word in (*launcher, TUTTI, "tune", *flags)]


def measure_efficiency(ranks: int, table: Path, work_seconds: float, seconds: float) -> None:
    start = time.monotonic()
    output_of(*replay(ranks, table, work_seconds / ranks / seconds))
    elapsed = time.monotonic() - start
    print(f"{ranks} ranks: {seconds / elapsed:.1%} parallel efficiency, start and end included (target 90%)")


def cpu_seconds(pid: str) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_idle_ranks(table: Path, seconds: float) -> None:
    with subprocess.Popen(replay(3, table, 1e-3), stderr=subprocess.DEVNULL) as launcher:
        time.sleep(seconds)
        ranks = output_of("ps", "-o", "pid=", "--ppid", launcher.pid).split()
        before = [cpu_seconds(pid) for pid in ranks]
        time.sleep(seconds)
        shares = [(cpu_seconds(pid) - used) / seconds for pid, used in zip(ranks, before, strict=True)]
        launcher.terminate()
    print(f"the busiest of 3 idle ranks: {max(shares):.1%} of a core (target under 5%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60, help="how long a perfect run would take")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.json"
        work_seconds = write_table(table, 250 * options.ranks)
        measure_efficiency(options.ranks, table, work_seconds, options.seconds)
        measure_idle_ranks(table, 10)


if __name__ == "__main__":
    main()

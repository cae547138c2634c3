"""Times `best`, CSV export and `report` on 100,000 and 1,000,000 generated rows.

    python3 bench/million_rows.py [--build build] [--models N] [--problems N] [--devices N]

Each command must take under 5 s and 1 GB on a million rows, ten times the rows may cost at most 15 times the
CPU time, and the report must stay under 5 MB. Figures are the best of three runs, process start included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SMALL, LARGE = 100_000, 1_000_000
COMMANDS = {"best": ["best"], "export csv": ["export", "--format", "csv"], "report": ["report", "-o", "-"]}


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    output_mb: float


def cost_of(command: list[str], output: Path) -> Cost:
    with output.open("wb") as sink:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=sink)
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(wall_s, cpu_s, usage.ru_maxrss * 1024 / 1e6, output.stat().st_size / 1e6)


def costs_at(rows: int, given: argparse.Namespace) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        results, output = Path(folder, "results.h5"), Path(folder, "output")
        shape = [rows, given.models, given.problems, given.devices]
        subprocess.run([given.build / "bench/bench_generate_results", results, *map(str, shape)], check=True)
        return {
            name: min(cost_of([str(given.build / "tutti"), *words, str(results)], output) for _ in range(3))
            for name, words in COMMANDS.items()
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--models", type=int, default=1, help="device models that share the rows")
    parser.add_argument("--problems", type=int, default=1, help="problems that share the rows")
    parser.add_argument("--devices", type=int, default=16, help="devices of each model")
    given = parser.parse_args()

    costs = {rows: costs_at(rows, given) for rows in (SMALL, LARGE)}
    print(f"{'command':12}{'rows':>10}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'output MB':>11}{'growth':>8}")
    missed = []
    for name in COMMANDS:
        large = costs[LARGE][name]
        growth = large.cpu_s / costs[SMALL][name].cpu_s
        for rows, note in ((SMALL, ""), (LARGE, f"{growth:.1f}x")):
            wall, cpu, peak, output = costs[rows][name]
            print(f"{name:12}{rows:10,}{wall:8.2f}{cpu:8.2f}{peak:9.0f}{output:11.2f}{note:>8}")
        too_large = large.peak_mb >= 1000 or (name == "report" and large.output_mb >= 5)
        if large.wall_s >= 5 or growth > 15 or too_large:
            missed.append(name)
    print("missed: " + ", ".join(missed) if missed else "all targets met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

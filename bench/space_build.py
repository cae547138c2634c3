"""Builds the spaces of public T1 files with tutti and with Kernel Tuner, and compares their CPU time.

    python bench/space_build.py ../shared/t1 [--build build]

It needs a Python with Kernel Tuner. Each tool's time is the fastest of five builds inside one process.
FFT-CAFF, which Kernel Tuner cannot list, is timed through the command line, start-up included.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

COMPARED = ["gemm_milo", "hotspot_milo", "hotspot-CAFF"]


def read_space(path: Path) -> tuple[dict[str, str], list[str]]:
    space = json.loads(path.read_text())["ConfigurationSpace"]
    parameters = {parameter["Name"]: parameter["Values"] for parameter in space["TuningParameters"]}
    return parameters, [condition["Expression"] for condition in space.get("Conditions", [])]


def build_with_tutti(build: Path, path: Path) -> tuple[int, float]:
    parameters, restrictions = read_space(path)
    lines = [f"parameter {name} {values}" for name, values in parameters.items()]
    lines += [f"restriction {text}" for text in restrictions]
    output = subprocess.check_output([build / "bench/bench_space_build"], input="\n".join(lines), text=True)
    size, seconds = output.split()
    return int(size), float(seconds)


def build_with_kernel_tuner(path: Path) -> tuple[int, float]:
    from kernel_tuner.searchspace import Searchspace

    parameters, restrictions = read_space(path)
    values = {name: eval(text) for name, text in parameters.items()}  # As Kernel Tuner reads T1 files.
    seconds = []
    for _ in range(5):
        start = time.process_time()
        size = Searchspace(dict(values), list(restrictions), max_threads=1024).size
        seconds.append(time.process_time() - start)
    return size, min(seconds)


def run_measured(command: list[str]) -> tuple[str, float, float]:
    """The command's output, its wall-clock seconds and its peak memory in MB."""
    # A child's peak starts at its parent's size, so a bare interpreter stands between.
    wrapper = (
        "import os, sys, time; start = time.perf_counter();"
        "usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2];"
        "print(time.perf_counter() - start, usage.ru_maxrss / 1024)"
    )
    *output, last = subprocess.check_output(
        [sys.executable, "-Sc", wrapper, *command], text=True
    ).splitlines()
    seconds, megabytes = map(float, last.split())
    return "\n".join(output), seconds, megabytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="the folder of T1 files")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    given = parser.parse_args()

    print(f"{'space':14}{'size':>9}{'tutti ms':>10}{'Kernel Tuner ms':>17}{'ratio':>7}")
    for name in COMPARED:
        size, ours = build_with_tutti(given.build, given.folder / f"{name}.json")
        their_size, theirs = build_with_kernel_tuner(given.folder / f"{name}.json")
        print(f"{name:14}{size:9}{ours * 1e3:10.2f}{theirs * 1e3:17.0f}{theirs / ours:7.0f}", flush=True)
        if size != their_size:
            sys.exit(f"Kernel Tuner counts {their_size}")

    command = [str(given.build / "tutti"), "space", str(given.folder / "FFT-CAFF.json")]
    count, count_seconds, count_memory = run_measured([*command, "--count"])
    rows, sample_seconds, sample_memory = run_measured([*command, "--sample", "1000"])
    print(
        f"FFT-CAFF: {count} configurations and {len(set(rows.splitlines()[1:]))} samples",
        f"in {count_seconds + sample_seconds:.3f} s and {max(count_memory, sample_memory):.0f} MB",
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())

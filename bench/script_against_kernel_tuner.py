"""One unchanged script under tutti and under Kernel Tuner, on one GPU, with cold caches.

tutti is timed as a whole process. Kernel Tuner tries a sample that is spread evenly over cheap and costly
configurations, and is charged for the whole space at that sample's mean compile, verify and benchmark time.
Needs the package, kernel_tuner and cupy.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import kernel_tuner

SCRIPT = Path(__file__).resolve().with_name("convolution_script.py")
PHASES = ("compile_time", "verification_time", "benchmark_time")


def cost_ms(entry: dict[str, Any]) -> float:
    return float(sum(entry[phase] for phase in PHASES))


def under_kernel_tuner(sample: list[dict[str, Any]]) -> list[dict[str, Any]]:
    tune_kernel = kernel_tuner.tune_kernel

    def tune_sample(*arguments: Any, **options: Any) -> Any:
        each = [" and ".join(f"{name} == {entry[name]}" for name in arguments[4]) for entry in sample]
        return tune_kernel(*arguments, **options | {"restrictions": [" or ".join(f"({it})" for it in each)]})

    kernel_tuner.tune_kernel = tune_sample
    return list(runpy.run_path(str(SCRIPT))["results"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=24, help="configurations that Kernel Tuner tries")
    count = parser.parse_args().sample
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(
            XDG_CACHE_HOME=f"{folder}/cache", CUPY_CACHE_DIR=f"{folder}/cupy", CUDA_CACHE_DISABLE="1"
        )
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "tutti.kernel_tuner", SCRIPT], check=True)
        seconds = time.perf_counter() - start
        ours = sorted(json.loads(Path("results.json").read_text()), key=cost_ms)
        print(
            f"tutti: {len(ours)} configurations in {seconds:.1f} s, on {len(os.sched_getaffinity(0))} cores",
            flush=True,
        )
        theirs = under_kernel_tuner([ours[(2 * k + 1) * len(ours) // (2 * count)] for k in range(count)])
    each = sum(map(cost_ms, theirs)) / len(theirs) / 1e3
    print(f"Kernel Tuner: {each:.2f} s for each of {len(theirs)}, so {each * len(ours):.0f} s for all")
    print(f"ratio {each * len(ours) / seconds:.1f}")


if __name__ == "__main__":
    main()

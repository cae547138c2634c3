"""How soon a result within 1% of the best is stored, beside another build such as the last release.

Seconds count from the start of the command, with cold caches. The best is the fastest that this build's
searches found, by the median of its finals. The other build is stopped once it has such a result. Needs h5py.
"""

import argparse
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import h5py
from tuning_runs import (
    CONVOLUTION,
    MATMUL,
    TUTTI,
    Run,
    edited_copy,
    output_of,
    rows_of,
    sample_of,
    slow_matmul,
    tune,
)

Configuration = tuple[str, ...]


def configuration_of(row: dict[str, str]) -> Configuration:
    """The parameters come before the column `device`."""
    return tuple(row.values())[: list(row).index("device")]


def near_best(runs: list[Run]) -> set[Configuration]:
    times: dict[Configuration, list[float]] = defaultdict(list)
    for run in runs:
        for row in run.rows:
            if row["final_time_ms"]:
                times[configuration_of(row)].append(float(row["final_time_ms"]))
    medians = {configuration: statistics.median(each) for configuration, each in times.items()}
    best = min(medians.values())
    good = {configuration for configuration, time_ms in medians.items() if time_ms <= 1.01 * best}
    print(f"  best {best:.5g} ms; within 1%: {'; '.join(' '.join(each) for each in sorted(good))}")
    return good


def finish_of_first(rows: list[dict[str, str]], good: set[Configuration]) -> float:
    """On the tuning clock. An estimate is no result."""
    finishes = [
        float(row["finished_s"])
        for row in rows
        if configuration_of(row) in good and row["status"] == "ok" and row.get("estimate") != "true"
    ]
    return min(finishes, default=math.inf)


def clock_start(results: Path) -> float:
    with h5py.File(results) as file:
        return float(file["runs/0"].attrs["started_unix"])


def seconds_until(good: set[Configuration], command: list[object], limit: float) -> float:
    """Stops the command once it has a good result. Infinite if it has none within the limit."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.h5"
        words = [str(word) for word in (*command, "-o", results, "--quiet")]
        environment = os.environ | {"XDG_CACHE_HOME": folder}
        start = time.time()
        with subprocess.Popen(
            words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as tuner:
            time.sleep(2)
            while tuner.poll() is None and time.time() - start < limit:
                if finish_of_first(rows_of(results), good) < math.inf:
                    break
                time.sleep(0.4)
            tuner.terminate()
        return clock_start(results) - start + finish_of_first(rows_of(results), good)


def print_seconds(seconds: dict[str, list[float]]) -> None:
    for name, each in seconds.items():
        print(f"  {name}: median {statistics.median(each):.2f} s of {' '.join(f'{one:.1f}' for one in each)}")
    print(
        f"  ratio {statistics.median(seconds['this']) / statistics.median(seconds['other']):.2f}", flush=True
    )


def matmul(job: Path, folder: Path, given: argparse.Namespace) -> None:
    wide_final = edited_copy(job, folder, {"[metrics]": "[measure]\nfinalists = 16\n[metrics]"})
    good = near_best([tune(wide_final, "--max-evaluations", 150, "--seed", 0)])
    seconds: dict[str, list[float]] = {"this": [], "other": []}
    for seed in range(1, given.seeds + 1):
        flags = ["tune", job, "--seed", seed, "--backend", "cuda"]
        seconds["this"].append(seconds_until(good, [TUTTI, *flags, "--converge"], given.limit))
        seconds["other"].append(seconds_until(good, [given.other, *flags], given.limit))
        print(f"  seed {seed}: {seconds['this'][-1]:.2f} s against {seconds['other'][-1]:.2f} s", flush=True)
    print_seconds(seconds)


def convolution(given: argparse.Namespace) -> None:
    """Here this build runs until it converges, which gives that figure too."""
    runs, starts = [], []
    for seed in range(1, given.converging_seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            results, start = Path(folder) / "results.h5", time.time()
            runs.append(tune(CONVOLUTION, "--converge", "--seed", seed, results=results))
            starts.append(clock_start(results) - start)
        print(f"  seed {seed}: {runs[-1].best['parameters']} in {runs[-1].seconds:.1f} s", flush=True)
    good = near_best(runs)
    ours = [start + finish_of_first(run.rows, good) for start, run in zip(starts, runs, strict=True)]
    other = [
        seconds_until(good, [given.other, "tune", CONVOLUTION, "--seed", seed], given.limit)
        for seed in range(1, given.seeds + 1)
    ]
    print_seconds({"this": ours, "other": other})

    winners = [tuple(map(str, run.best["parameters"].values())) for run in runs]
    whole = statistics.median(run.seconds for run in runs)
    print(f"  --converge: within 1% in {sum(winner in good for winner in winners)} of {len(runs)} runs")
    print(f"    median {whole:.1f} s; {' '.join(f'{run.seconds:.1f} s/{len(run.rows)}' for run in runs)}")
    sample = tune(CONVOLUTION, *sample_of(given.sample))
    everything = int(output_of(TUTTI, "space", "--count", CONVOLUTION)) / sample.rate
    print(f"    everything: {everything:.0f} s at the rate of {given.sample}; ratio {everything / whole:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the other tutti program")
    parser.add_argument("case", choices=["convolution", "matmul", "slow_matmul"])
    parser.add_argument("--seeds", type=int, default=7)
    parser.add_argument("--converging-seeds", type=int, default=10)
    parser.add_argument("--limit", type=float, default=25, help="seconds after which a run is given up")
    parser.add_argument("--sample", type=int, default=160, help="convolutions that stand for all")
    parser.add_argument("--size", type=int, default=8192, help="of the slow matmul")
    given = parser.parse_args()
    print(given.case)
    if given.case == "convolution":
        return convolution(given)
    with tempfile.TemporaryDirectory() as folder:
        job = MATMUL if given.case == "matmul" else slow_matmul(Path(folder), given.size)
        matmul(job, Path(folder), given)


if __name__ == "__main__":
    main()

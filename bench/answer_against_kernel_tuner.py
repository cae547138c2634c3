"""How long Kernel Tuner's strategies take to find a result within 1% of the best of jobs/matmul.

Real searches would take hours. So each strategy runs in Kernel Tuner's simulation mode on the whole space,
as tutti measured it, and is charged for each configuration at the mean that Kernel Tuner really takes for a
sample of those it visited. Its own thinking is free. time_to_answer.py gives tutti's side. Needs
kernel_tuner, and cupy unless --seconds-each is given.
"""

import argparse
import csv
import json
import math
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
from tuning_runs import MATMUL, TILED_GRID, source_of, tune

SIZE = 2048
STRATEGIES = ["genetic_algorithm", "pso", "greedy_ils", "simulated_annealing", "dual_annealing", "diff_evo"]
Configuration = tuple[int, ...]


class Table:
    def __init__(self, rows: list[dict[str, str]]) -> None:
        self.names = list(rows[0])[: list(rows[0]).index("device")]
        self.rows = {tuple(int(row[name]) for name in self.names): row for row in rows}
        self.values = {name: sorted({each[k] for each in self.rows}) for k, name in enumerate(self.names)}
        self.best_ms = min(float(row["time_ms"]) for row in rows)

    def tune_kernel(self, allowed: set[Configuration], arguments: list[Any], **options: Any) -> Any:
        def is_allowed(values: dict[str, int]) -> bool:
            return tuple(values[name] for name in self.names) in allowed

        source = source_of(MATMUL.with_name("matmul.cu"))
        options |= {"restrictions": is_allowed, "quiet": True, "lang": "cupy", **TILED_GRID}
        return kernel_tuner.tune_kernel("matmul", source, (SIZE, SIZE), arguments, self.values, **options)[0]

    def write_cache(self, path: Path) -> None:
        entries = {}
        for each, row in self.rows.items():
            entry = {
                "time": float(row["time_ms"]),
                "compile_time": 0,
                "verification_time": 0,
                "benchmark_time": 0,
            }
            entries[",".join(map(str, each))] = dict(zip(self.names, each, strict=True)) | entry
        header = {"device_name": "GPU", "kernel_name": "matmul", "problem_size": [SIZE, SIZE]}
        space = {"tune_params_keys": self.names, "tune_params": self.values, "objective": "time"}
        path.write_text(json.dumps(header | space | {"cache": entries}))

    def visits(self, strategy: str, seed: int, cache: Path) -> list[Configuration] | None:
        """Up to the first good one; None if the strategy ends without."""
        random.seed(seed)
        np.random.seed(seed)
        options = {"strategy": strategy, "strategy_options": {"max_fevals": len(self.rows)}}
        seen: dict[Configuration, None] = {}
        for entry in self.tune_kernel(set(self.rows), [], cache=str(cache), simulation_mode=True, **options):
            seen[tuple(entry[name] for name in self.names)] = None
            if entry["time"] <= 1.01 * self.best_ms:
                return list(seen)
        return None

    def seconds_each(self, visited: list[Configuration], count: int) -> float:
        visited = sorted(visited, key=lambda each: float(self.rows[each]["compile_ms"]))
        sample = {visited[(2 * k + 1) * len(visited) // (2 * count)] for k in range(count)}
        a, b = np.random.default_rng(1).random((2, SIZE, SIZE), dtype=np.float32)
        arguments = [np.zeros_like(a), a, b, np.int32(SIZE)]
        entries = self.tune_kernel(
            sample, arguments, answer=[a @ b, None, None, None], atol=0.1, compiler_options=["--std=c++17"]
        )
        phases = ("compile_time", "verification_time", "benchmark_time")
        return statistics.mean(sum(float(entry[phase]) for phase in phases) for entry in entries) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, help="a CSV export of the whole space; else it is measured")
    parser.add_argument("--seeds", type=int, default=61)
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--strategy", action="append", help="instead of the usual six")
    parser.add_argument("--seconds-each", type=float, help="instead of measuring a sample")
    given = parser.parse_args()
    rows = list(csv.DictReader(given.table.open())) if given.table else tune(MATMUL, "--fraction", 1).rows
    table = Table(rows)
    medians, visited = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder) / "cache.json"
        table.write_cache(cache)
        for strategy in given.strategy or STRATEGIES:
            runs = [table.visits(strategy, seed, cache) for seed in range(given.seeds)]
            medians[strategy] = statistics.median(len(run) if run else math.inf for run in runs)
            visited[strategy] = [each for run in runs for each in run or []]
            print(f"{strategy}: median of {medians[strategy]} configurations", flush=True)
    best = min(medians, key=lambda strategy: medians[strategy])
    each = given.seconds_each or table.seconds_each(visited[best], given.sample)
    print(
        f"Kernel Tuner {kernel_tuner.__version__}, {best}: {each:.2f} s each, so {each * medians[best]:.0f} s"
    )


if __name__ == "__main__":
    main()

"""Configurations a second beside Kernel Tuner, on one GPU, with verification on and cold caches.

tutti is timed as a whole command, start-up and final included. Kernel Tuner is charged only for its compile,
verify and benchmark phases, on a part of tutti's sample that is spread evenly over cheap and costly ones.
Needs kernel_tuner, cuda-bindings and cupy.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import kernel_tuner
import numpy as np
from tuning_runs import (
    CAPACITY,
    CONVOLUTION,
    ROOT,
    TILED_GRID,
    Run,
    edited_copy,
    output_of,
    sample_of,
    slow_matmul,
    source_of,
    tune,
)

RANDOM = np.random.default_rng(1)


def spread_sample(run: Run, count: int) -> list[dict[str, str]]:
    """The middle configuration of each of `count` equal groups by cost."""
    rows = sorted(run.rows, key=lambda row: float(row["compile_ms"]) + 8 * float(row["time_ms"] or 0))
    return [rows[(2 * k + 1) * len(rows) // (2 * count)] for k in range(count)]


def compare_rates(label: str, run: Run, count: int, name: str, source: Path, **problem: Any) -> None:
    keys = list(run.best["parameters"])
    wanted = {tuple(int(row[key]) for key in keys) for row in spread_sample(run, count)}
    clauses = [
        " and ".join(f"{key} == {value}" for key, value in zip(keys, each, strict=True)) for each in wanted
    ]
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        name,
        source_of(source),
        tune_params={key: sorted({each[k] for each in wanted}) for k, key in enumerate(keys)},
        restrictions=[" or ".join(f"({clause})" for clause in clauses)],
        compiler_options=["--std=c++17", "-I/usr/local/cuda/include/cccl"],
        lang="nvcuda",
        quiet=True,
        **problem,
    )
    whole = time.perf_counter() - start
    phases = {p: sum(r[f"{p}_time"] for r in results) / 1e3 for p in ("compile", "verification", "benchmark")}
    rate = len(results) / sum(phases.values())
    spent = ", ".join(f"{phase} {seconds:.1f} s" for phase, seconds in phases.items())
    print(
        f"{label}: tutti {len(run.rows)} in {run.seconds:.1f} s = {run.rate:.2f}/s, {run.compiles} compiled"
    )
    print(f"  Kernel Tuner {len(results)} = {rate:.3f}/s ({spent}; whole call {whole:.1f} s)")
    print(f"  ratio {run.rate / rate:.1f}")


def convolution(folder: Path, options: argparse.Namespace) -> None:
    flags = sample_of(options.convolutions)
    run = tune(CONVOLUTION, *flags, cache=folder / "cache")
    size = 2048
    image = RANDOM.random((size + 14, size + 14), dtype=np.float32)
    weights = RANDOM.random((15, 15), dtype=np.float32)
    answer = sum(weights[y, x] * image[y : y + size, x : x + size] for y in range(15) for x in range(15))
    arguments = [np.zeros_like(answer), image, np.int32(size), np.int32(size)]
    problem = {"arguments": arguments, "answer": [answer, None, None, None], "atol": 1e-2, **TILED_GRID}
    source = CONVOLUTION.with_name("convolution.cu")
    problem |= {"problem_size": (size, size), "cmem_args": {"weights": weights}}
    compare_rates("convolution", run, options.sample, "convolution", source, **problem)
    print(run.summary)
    again = tune(CONVOLUTION, *flags, cache=folder / "cache")
    print(f"warm cache: {again.compiles} compiled, {again.seconds:.1f} s")
    print("the cores alone:", output_of(CAPACITY, CONVOLUTION, *flags[2:]))


def ignored_parameter(folder: Path, _: argparse.Namespace) -> None:
    few = {'"range(16, 257, 16)"': "[16]", "[1, 2, 4, 8, 16]": "[16]", "[1, 2, 3, 4, 6, 8]": "[1, 2]"}
    for extra in ("", "ignored = [0, 1, 2]\n"):
        changes = few | {"[parameters]\n": "[parameters]\n" + extra}
        if extra:
            changes["baseline = { "] = "baseline = { ignored = 0, "
        run = tune(edited_copy(CONVOLUTION, folder, changes), "--strategy", "brute_force")
        print(f"{extra.strip() or 'none ignored'}: {len(run.rows)} configurations, {run.compiles} compiled")


def headers(_: Path, options: argparse.Namespace) -> None:
    job = ROOT / "bench/kernels/headers.toml"
    run = tune(job)
    values = RANDOM.random(1 << 22, dtype=np.float32).astype(np.float16)
    answer = values.astype(np.float32).reshape(-1, 2).sum(axis=1).repeat(2)
    problem: dict[str, Any] = {
        "arguments": [np.zeros_like(answer), values, np.int32(values.size)],
        "answer": [answer, None, None],
    }
    problem |= {"problem_size": values.size, "grid_div_x": ["block_size_x", "items"]}
    compare_rates("heavy headers", run, options.sample // 3, "pair_sums", job.with_suffix(".cu"), **problem)
    print(run.summary)


def matmul(folder: Path, options: argparse.Namespace) -> None:
    size = 8192
    job = slow_matmul(folder, size)
    flags = sample_of(options.matmuls)
    run = tune(job, *flags, cache=folder / "cache")
    a, b = RANDOM.random((2, size, size), dtype=np.float32)
    answer = (cupy.asarray(a) @ cupy.asarray(b)).get()
    problem: dict[str, Any] = {
        "arguments": [np.zeros_like(a), a, b, np.int32(size)],
        "answer": [answer, None, None, None],
    }
    problem |= {"problem_size": (size, size), "atol": 0.2, **TILED_GRID}
    compare_rates("matmul", run, options.sample // 4, "matmul", job.with_name("matmul.cu"), **problem)
    print(run.summary)

    exhaustive = tune(job, *flags, "--samples", 5, cache=folder / "cache")
    winner = {key: str(value) for key, value in run.best["parameters"].items()}
    timed = [row for row in exhaustive.rows if row["status"] == "ok"]
    best = min(float(row["time_ms"]) for row in timed)
    chosen = next(float(row["time_ms"]) for row in timed if winner.items() <= row.items())
    print(f"with 5 samples of each, the winner takes {chosen:.3f} ms and the best {best:.3f} ms")


CASES: dict[str, Callable[[Path, argparse.Namespace], None]] = {
    case.__name__: case for case in (convolution, ignored_parameter, headers, matmul)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=list(CASES))
    parser.add_argument("--convolutions", type=int, default=480, help="configurations for tutti")
    parser.add_argument("--matmuls", type=int, default=50, help="configurations for tutti")
    parser.add_argument("--sample", type=int, default=24, help="convolutions for Kernel Tuner")
    options = parser.parse_args()
    print(f"Kernel Tuner {kernel_tuner.__version__}")
    for name in options.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            CASES[name](Path(folder), options)


if __name__ == "__main__":
    main()

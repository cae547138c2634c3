"""Tunes jobs of formulas, and times each winner beside PyTorch or the vendor's library. Needs torch and cupy.

The winner is compiled from what `tutti source` prints. It and its rivals get the same tensors, must give the
same result, and are timed by one function: as a CUDA graph, between two events, after a flush of the cache.
"""

import argparse
import ctypes
import re
import statistics
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import torch
from tuning_runs import ROOT, TUTTI, output_of, tune

Tensors = dict[str, Any]

CUB_HISTOGRAM = """#include <cub/device/device_histogram.cuh>
extern "C" int histogram(void* room, size_t bytes, const float* x, int* count, int bins, int n,
                         cudaStream_t on) {
    return cub::DeviceHistogram::HistogramEven(room, bytes, x, count, bins + 1, 0.0f, 1.0f, n, on);
}"""


def random_tensors(names: str, *shape: int) -> Callable[[], Tensors]:
    return lambda: {name: torch.rand(shape, device="cuda") for name in names}


def stencil(u: Any) -> Any:
    p = torch.nn.functional.pad(u[None, None], (1,) * 6, mode="replicate")[0, 0]
    own, before, after = slice(1, -1), slice(None, -2), slice(2, None)
    return 0.4 * u + 0.1 * (
        p[before, own, own]
        + p[after, own, own]
        + p[own, before, own]
        + p[own, after, own]
        + p[own, own, before]
        + p[own, own, after]
    )


def potential(x: Any, y: Any, z: Any, q: Any) -> Any:
    squares = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + (z[:, None] - z) ** 2
    return (q * torch.rsqrt(squares + 1e-4)).sum(1)


def sparse_tensors(n: int = 1 << 20) -> Tensors:
    """The matrix of jobs/formula_spmv."""
    rows = torch.arange(n + 1, device="cuda")
    start = 25 * rows + 32 * (rows * 7 // 32)
    k = torch.arange(int(start[-1]), device="cuda")
    column = (k // 32 + k * 7919 % 2001) % n
    value, x = torch.rand(len(k), device="cuda"), torch.rand(n, device="cuda")
    return {"start": start.int(), "column": column.int(), "value": value, "x": x}


def sparse_product(start: Any, column: Any, value: Any, x: Any) -> Callable[[], Any]:
    matrix = torch.sparse_csr_tensor(start, column, value, (len(x), len(x)), check_invariants=False)
    return lambda: torch.mv(matrix, x)


def cub_histogram(x: Any) -> Callable[[], Any]:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "histogram.cu"), Path(folder, "histogram.so")
        source.write_text(CUB_HISTOGRAM)
        output_of("nvcc", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-o", library, source)
        function = ctypes.CDLL(str(library)).histogram
    function.argtypes = [ctypes.c_void_p] * 4 + [ctypes.c_int] * 2 + [ctypes.c_void_p]
    room = torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
    count = torch.empty(256, dtype=torch.int32, device="cuda")

    def run() -> Any:
        stream = torch.cuda.current_stream().cuda_stream
        if error := function(
            room.data_ptr(), len(room), x.data_ptr(), count.data_ptr(), len(count), len(x), stream
        ):
            raise RuntimeError(f"CUB gave the error {error}")
        return count

    return run


@dataclass
class Workload:
    job: str
    inputs: Callable[[], Tensors]
    rival: Callable[..., Any]  # With a library, it prepares the call and returns it.
    size: int | None = None  # The job's `n`, where it is not its own.
    library: str = ""
    is_bound_by_memory: bool = True


MATRIX = random_tensors("x", 8192, 4096)
WORKLOADS = {
    "dot": Workload("bench/formulas/dot.toml", random_tensors("xy", 1 << 26), lambda x, y: torch.dot(x, y)),
    "softmax": Workload("jobs/formula_softmax/job.toml", MATRIX, lambda x: torch.softmax(x, 1)),
    "rms_norm": Workload(
        "bench/formulas/rms_norm.toml",
        lambda: MATRIX() | random_tensors("w", 4096)(),
        lambda x, w: torch.nn.functional.rms_norm(x, w.shape, w, 1e-6),
    ),
    "column_sums": Workload("bench/formulas/column_sums.toml", MATRIX, lambda x: x.sum(0)),
    "row_sums": Workload(
        "bench/formulas/row_sums.toml", random_tensors("x", 1 << 20, 24), lambda x: x.sum(1)
    ),
    "scan": Workload(
        "jobs/formula_scan/job.toml", random_tensors("x", 1 << 26), lambda x: torch.cumsum(x * x, 0), 1 << 26
    ),
    "stencil": Workload("jobs/formula_stencil/job.toml", random_tensors("u", 384, 384, 384), stencil, 384),
    "transpose": Workload("bench/formulas/transpose.toml", MATRIX, lambda x: x.t().contiguous()),
    "potential": Workload(
        "bench/formulas/potential.toml", random_tensors("xyzq", 16384), potential, is_bound_by_memory=False
    ),
    "spmv": Workload("jobs/formula_spmv/job.toml", sparse_tensors, sparse_product, 1 << 20, "cuSPARSE"),
    "histogram": Workload(
        "jobs/formula_histogram/job.toml", random_tensors("x", 1 << 26), cub_histogram, 1 << 26, "CUB"
    ),
    "matmul": Workload(
        "jobs/formula_matmul/job.toml",
        random_tensors("ab", 4096, 4096),
        lambda a, b: lambda: a @ b,
        4096,
        "cuBLAS",
        False,
    ),
}


def cold_ms(work: Callable[[], Any], samples: int = 25) -> float:
    flushed = torch.ones(
        2, 2 * torch.cuda.get_device_properties(0).L2_cache_size, dtype=torch.uint8, device="cuda"
    )
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    times = []
    for _ in range(samples):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(1_000_000)  # So that all of the rest is queued before it starts.
        flushed[0].copy_(flushed[1])
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return float(statistics.median(times))


def generated_ms(job: Path, flags: list[str], inputs: Tensors, expected: Any) -> float:
    source = output_of(TUTTI, "source", job, "--backend", "cuda", *flags)
    module = cupy.RawModule(code=source)
    result = torch.zeros(expected.shape, dtype=expected.dtype, device="cuda")
    tensors = inputs | {tomllib.loads(job.read_text())["arguments"][0]["name"]: result}
    for name, size, kind in re.findall(r"// Scratch: (\w+), (\d+) x (\w+)", source):
        tensors[name] = torch.empty(int(size), dtype=getattr(torch, kind), device="cuda")
    launches = re.findall(r"// Launch: (\w+)\((.*)\), grid (\d+) .* block (\d+) ", source)

    def launch_all() -> None:
        with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
            for function, names, blocks, threads in launches:
                addresses = tuple(np.uint64(tensors[name].data_ptr()) for name in names.split(", "))
                module.get_function(function)((int(blocks),), (int(threads),), addresses)

    time_ms = cold_ms(launch_all)
    torch.testing.assert_close(result, expected, rtol=2e-4, atol=1e-8)
    return time_ms


def measure(name: str, options: argparse.Namespace, copy_rate: float) -> float:
    """Prints the figures, and returns how many times as fast as its best rival tutti is."""
    workload = WORKLOADS[name]
    job, inputs = ROOT / workload.job, workload.inputs()
    flags = [f"--set=n={workload.size}"] if workload.size else []
    rival = workload.rival(**inputs) if workload.library else lambda: workload.rival(**inputs)
    expected = rival().clone()
    rivals = {workload.library or "eager": cold_ms(rival)}
    if not workload.library and not options.no_compile:
        compiled = torch.compile(workload.rival, mode="max-autotune-no-cudagraphs", dynamic=False)
        rivals["compiled"] = cold_ms(lambda: compiled(**inputs))
    time_ms = generated_ms(job, flags, inputs, expected)
    parts = [f"{rival} {ms:.4f} ms" for rival, ms in rivals.items()] + [f"baseline {time_ms:.4f} ms"]
    winner = []
    if not options.no_tuning:
        run = tune(job, "--backend", "cuda", "--time-limit", options.time_limit, *flags)
        winner = [f"{key}={value}" for key, value in run.best["parameters"].items()]
        time_ms = generated_ms(job, flags + [f"--set={it}" for it in winner], inputs, expected)
        failed = sum(row["status"] != "ok" for row in run.rows)
        parts.append(f"tuned {time_ms:.4f} ms ({len(run.rows)} tried, {failed} failed, {run.seconds:.1f} s)")
    if workload.is_bound_by_memory:
        moved = sum(tensor.nbytes for tensor in [*inputs.values(), expected])
        parts.append(f"{moved / time_ms / copy_rate:.0%} of the copy bandwidth")
    gain = min(rivals.values()) / time_ms
    print(f"{name}: {gain:.2f} times as fast; {', '.join(parts)}", *winner, flush=True)
    return gain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    parser.add_argument("--no-tuning", action="store_true", help="time only the baselines")
    parser.add_argument("--time-limit", default=15, help="seconds of search for each workload")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"unknown workloads: {', '.join(unknown)}")
    copied = torch.rand(2, 1 << 26, device="cuda")
    copy_rate = copied.nbytes / cold_ms(lambda: copied[0].copy_(copied[1]))
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"a copy reads and writes {copy_rate / 1e6:.0f} GB/s")
    gains = {name: measure(name, options, copy_rate) for name in options.names or WORKLOADS}
    if beside_torch := [gain for name, gain in gains.items() if not WORKLOADS[name].library]:
        mean = statistics.geometric_mean(beside_torch)
        print(f"beside PyTorch: geometric mean {mean:.2f}, least {min(beside_torch):.2f}")


if __name__ == "__main__":
    main()

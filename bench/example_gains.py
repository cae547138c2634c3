"""Tunes each example, and prints its gain over the baseline beside the GPU's ceilings. Needs cupy."""

import argparse
import subprocess
import tomllib

import cupy
import cupy.cublas
from tuning_runs import ROOT, TUTTI, event_ms, tune


def print_ceilings() -> None:
    source, target = cupy.random.random((2, 1 << 28), dtype=cupy.float32)
    copy_ms = event_ms(lambda: target.data.copy_from_device_async(source.data, source.nbytes))
    print(f"copy: {2 * source.nbytes / copy_ms / 1e6:.0f} GB/s, read plus written")
    size = tomllib.loads((ROOT / "jobs/matmul/job.toml").read_text())["constants"]["n"]
    a, b, c = cupy.random.random((3, size, size), dtype=cupy.float32)
    gemm_ms = event_ms(lambda: cupy.cublas.gemm("N", "N", a.T, b.T, c.T))
    print(f"cuBLAS SGEMM at {size}: {gemm_ms:.4f} ms, {2 * size**3 / gemm_ms / 1e6:.0f} GFLOP/s")
    size = tomllib.loads((ROOT / "jobs/tensor_gemm/job.toml").read_text())["constants"]["n"]
    # The job's own inputs, since a tensor core's power, and so its clock, depends on the values.
    squares = cupy.arange(size * size, dtype=cupy.int64).reshape(size, size) ** 2
    a, b = (cupy.sin(squares % prime).astype(cupy.float16) for prime in (1000003, 999983))
    c = cupy.empty_like(a)
    gemm_ms = event_ms(lambda: cupy.dot(a, b.T, out=c))
    print(f"cuBLAS in float16 at {size}: {gemm_ms:.4f} ms, {2 * size**3 / gemm_ms / 1e9:.0f} TFLOP/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="folders of jobs/; all by default")
    parser.add_argument("--backend", help="tune only the examples that have this one")
    parser.add_argument("--time-limit", default=20)
    options = parser.parse_args()
    flags = ["--backend", options.backend] if options.backend else []
    for job in sorted((ROOT / "jobs").glob("*/*.toml")):
        if options.names and job.parent.name not in options.names:
            continue
        if flags and subprocess.run([TUTTI, "check", job, *flags], capture_output=True).returncode == 2:
            continue
        try:
            run = tune(job, *flags, "--time-limit", options.time_limit)
        except RuntimeError as error:
            print(f"{job.parent.name} FAILED: {error}")
            continue
        failures = [row for row in run.rows if row["status"] != "ok"]
        metrics = " ".join(f"{name}={value:.4g}" for name, value in run.best["metrics"].items())
        print(
            f"{job.parent.name}: {len(run.rows)} tried, {len(failures)} failed, {run.seconds:.1f} s;"
            f" {run.best['time_ms']:.4g} ms, gain {run.best['gain'] or 0:.2f} {metrics}"
        )
        if failures:
            print(f"  {failures[0]['status']}: {failures[0]['message'][:300]}")
    print_ceilings()


if __name__ == "__main__":
    main()

"""tutti's times and winners for kernels of a few microseconds, against graph replay. Needs cupy.

Another job keeps every core compiling while tutti measures.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import cupy
from tuning_runs import CAPACITY, CONVOLUTION, ROOT, edited_copy, graph_ms, tune

JOB = ROOT / "bench/kernels/short.toml"
SIZE = 1 << 21
Configuration = tuple[int, int]


def replay_us(block: int, items: int, in_place: bool, x: cupy.ndarray, y: cupy.ndarray) -> float:
    macros = (f"-Dblock_size_x={block}", f"-Ditems={items}", f"-DIN_PLACE={int(in_place)}")
    kernel = cupy.RawKernel(JOB.with_suffix(".cu").read_text(), "scale", options=macros)
    grid = -(-SIZE // (block * items))
    return 1e3 * graph_ms(lambda: kernel((grid,), (block,), (y, x, cupy.int32(SIZE))))


def report(job: Path, runs: int, in_place: bool) -> None:
    with subprocess.Popen([CAPACITY, CONVOLUTION], stdout=subprocess.DEVNULL) as load:
        try:
            results = [tune(job, "--profile", "off") for _ in range(runs)]
            if load.poll() is not None:
                raise RuntimeError("the compile load ended before the measurements did")
        finally:
            load.kill()

    measured: list[tuple[Configuration, float]] = [
        ((int(row["block_size_x"]), int(row["items"])), 1e3 * float(row["time_ms"]))
        for run in results
        for row in run.rows
    ]
    x, y = cupy.random.random(SIZE, dtype=cupy.float32), cupy.zeros(SIZE, dtype=cupy.float32)
    truth = {each: replay_us(*each, in_place, x, y) for each in {each for each, _ in measured}}
    best = min(truth.values())
    errors = sorted(time - truth[each] for each, time in measured)
    close = sum(abs(time - truth[each]) <= max(1, 0.15 * truth[each]) for each, time in measured)
    winners = [run.best["parameters"] for run in results]
    losses = [truth[winner["block_size_x"], winner["items"]] / best - 1 for winner in winners]
    label = "in place" if in_place else "write only"
    near_best = sum(time <= 1.03 * best for time in truth.values())
    good_winners = sum(loss <= 0.03 for loss in losses)
    print(f"{label}: graph replay takes {best:.2f} to {max(truth.values()):.2f} us")
    print(f"  {near_best} of {len(truth)} configurations are within 3%")
    print(f"  {close} of {len(measured)} times within 15% or 1 us")
    print(f"  error from {errors[0]:+.2f} to {errors[-1]:+.2f} us, median {errors[len(errors) // 2]:+.2f}")
    print(f"  winner within 3% in {good_winners} of {runs} runs; worst {max(losses):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--in-place-runs", type=int, default=20)
    options = parser.parse_args()
    if options.runs:
        report(JOB, options.runs, False)
    with tempfile.TemporaryDirectory() as folder:
        changes = {"IN_PLACE=0": "IN_PLACE=1", 'access = "write"': 'access = "read_write"\nfill = 1'}
        report(edited_copy(JOB, Path(folder), changes), options.in_place_runs, True)


if __name__ == "__main__":
    main()

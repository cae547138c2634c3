"""What a crash costs in a host job with a large .npy input. Set TUTTI to compare two builds."""

import argparse
import resource
import statistics
import tempfile
from pathlib import Path

import numpy
from tuning_runs import tune

KERNEL = """
#include <stdlib.h>
void last(float* y, const float* x, long n) {
    if (crashes) abort();
    y[0] = x[n - 1];
}
"""
JOB = """
arguments = [
    { name = "y", type = "float32", size = 1, access = "write", expect = "1" },
    { name = "x", type = "float32", size = "count", file = "x.npy" },
    { name = "n", type = "int64", value = "count" },
]
kernel = { file = "last.c", function = "last" }
parameters = { crashes = [0, 1], copy = "range(3)" }
measure = { finalists = 0 }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=256)
    count = parser.parse_args().megabytes << 18
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        numpy.save(folder / "x.npy", numpy.broadcast_to(numpy.float32(1), count))
        (folder / "last.c").write_text(KERNEL)
        (folder / "job.toml").write_text(f"{JOB}constants = {{ count = {count} }}\n")
        run = tune(folder / "job.toml")
    seconds = [float(row["setup_ms"]) / 1e3 for row in run.rows if row["status"] == "crash"]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print(f"A crashing configuration, with its two restarts, costs {statistics.median(seconds):.2f} s.")
    print(f"The job, with {len(seconds)} such, took {run.seconds:.1f} s; its largest process had {peak} MiB.")


if __name__ == "__main__":
    main()

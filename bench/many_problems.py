"""A host job with 1,000 problems and 2,000 rows, beside another build such as the last release."""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

from tuning_runs import TUTTI, output_of

SOURCE = "void count(float* y, int n) { for (int i = 0; i < n; ++i) y[i] = i + 0 * variant; }"
JOB = """
kernel = { file = "count.c", function = "count" }
constants = { length = "range(1, 1001)" }
parameters = { variant = [1, 2] }
arguments = [
    { name = "y", type = "float32", size = "length", access = "write", expect = "i" },
    { name = "n", type = "int32", value = "length" },
]
"""


def seconds_of(*command: object) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def measure(program: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        Path("count.c").write_text(SOURCE)
        Path("job.toml").write_text(JOB)
        output_of(program, "tune", "job.toml")
        shutil.copy("results.h5", "copy.h5")
        return {
            "size, MB": Path("results.h5").stat().st_size / 1e6,
            "rerun, s": seconds_of(program, "tune", "job.toml"),
            "status, s": seconds_of(program, "status", "results.h5"),
            "merge, s": seconds_of(program, "merge", "results.h5", "copy.h5", "-o", "merged.h5"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=os.path.abspath, help="the other tutti program")
    other = parser.parse_args().other
    ours, theirs = measure(TUTTI), measure(other)
    for name, figure in ours.items():
        print(f"{name}: {figure:.2f} against {theirs[name]:.2f}, ratio {theirs[name] / figure:.1f}")


if __name__ == "__main__":
    main()

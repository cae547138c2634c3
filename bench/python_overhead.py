"""What the Python package adds to the command's time on the same job, and how soon a small job returns.

Every run has a cold cache. Needs the package.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tutti

CONVOLUTION = Path(__file__).resolve().parents[1] / "jobs/convolution/job.toml"
SMALL = """
void scale(float* y, const float* x, int n) {
    for (int start = 0; start < n; start += chunk)
        for (int i = start; i < start + chunk && i < n; ++i) y[i] = 2 * x[i];
}"""


def seconds_of(work: Callable[[str], object]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CACHE_HOME=folder, CUDA_CACHE_DISABLE="1")
        start = time.perf_counter()
        work(f"{folder}/results.h5")
        return time.perf_counter() - start


def small_job(_: str) -> None:
    x = np.linspace(1, 2, 4096, dtype=np.float32)
    arguments = {"y": tutti.output(x), "x": x, "n": len(x)}
    tutti.tune(
        SMALL,
        "scale",
        arguments,
        {"chunk": [2**k for k in range(12)]},
        reference=lambda x: 2 * x,
        progress=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", default=str(CONVOLUTION))
    parser.add_argument("--evaluations", type=int, default=64)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    small = [seconds_of(small_job) for _ in range(5)]
    print(
        f"12 host configurations: median {statistics.median(small):.2f} s, longest {max(small):.2f} s",
        flush=True,
    )

    def command(output: str) -> None:
        flags = [
            "--strategy",
            "random_sample",
            "--max-evaluations",
            str(given.evaluations),
            "--quiet",
            "-o",
            output,
        ]
        subprocess.run(
            [tutti._core.program(), "tune", given.job, *flags], check=True, stdout=subprocess.DEVNULL
        )

    def script(output: str) -> None:
        keys = f"strategy='random_sample', max_evaluations={given.evaluations}, output={output!r}"
        subprocess.run(
            [sys.executable, "-c", f"import tutti; print(tutti.tune({given.job!r}, {keys}))"],
            check=True,
            stdout=subprocess.DEVNULL,
        )

    pairs = [(seconds_of(command), seconds_of(script)) for _ in range(given.repeats)]
    for own, python in pairs:
        print(f"command {own:.2f} s, Python with its start {python:.2f} s")
    own, python = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"Python adds {100 * (python / own - 1):.1f}%")


if __name__ == "__main__":
    main()

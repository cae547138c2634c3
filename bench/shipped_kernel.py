"""Whether examples/ship takes its tuned time in the application, and what the runtime adds to a launch.

Needs an NVIDIA GPU, and the programs smooth_cuda and bench_launch_cost in build/bench.
"""

import re
import tempfile
from pathlib import Path

from tuning_runs import ROOT, TUTTI, output_of

PROGRAMS = Path(TUTTI).parent / "bench"


def figures(program: str, bundle: Path) -> dict[str, float]:
    text = output_of(PROGRAMS / program, bundle)
    print(text, end="")
    return {name: float(number) for name, number in re.findall(r"^(\w+): (\S+) [mu]s$", text, re.MULTILINE)}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        results, bundle = Path(folder) / "smooth.h5", Path(folder) / "smooth.bundle"
        output_of(TUTTI, "tune", ROOT / "examples/ship/job.toml", "--backend", "cuda", "-o", results)
        output_of(TUTTI, "export", results, "--format", "bundle", "-o", bundle)
        print(f"the bundle has {bundle.stat().st_size} bytes")
        kernel = figures("smooth_cuda", bundle)
        launch = figures("bench_launch_cost", bundle)
    print(f"time in the application / tuned time: {kernel['here'] / kernel['tuned']:.4f}")
    print(f"added to a launch: {launch['runtime'] - launch['driver']:.2f} us")


if __name__ == "__main__":
    main()

"""One rank with every core, against a rank with two cores and the GPU plus compile-only ranks on the rest."""

import argparse
import os

from tuning_runs import CONVOLUTION, sample_of, tune


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--configurations", type=int, default=200)
    flags = [*sample_of(parser.parse_args().configurations), "--backend", "cuda"]
    cores = sorted(os.sched_getaffinity(0))
    launchers: list[list[object]] = []
    for first in range(0, len(cores), 2):
        start = [":"] if launchers else ["mpirun", "--oversubscribe", "--bind-to", "none"]
        hide_gpu = ["env", "CUDA_VISIBLE_DEVICES="] if launchers else []
        launchers.append(
            [*start, "-n", 1, *hide_gpu, "taskset", "-c", ",".join(map(str, cores[first : first + 2]))]
        )
    alone = tune(CONVOLUTION, *flags)
    spread = tune(CONVOLUTION, *flags, launchers=launchers)
    print(f"1 rank, {len(cores)} cores: {alone.rate:.2f} configurations/s, {alone.compiles} compiled")
    print(
        f"{len(launchers)} ranks of 2 cores: {spread.rate:.2f} configurations/s, {spread.compiles} compiled"
    )
    print(f"ratio {spread.rate / alone.rate:.2f}")


if __name__ == "__main__":
    main()

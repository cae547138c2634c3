#!/usr/bin/env python3
"""Scores the strategies on the recorded spaces of benchmark_hub, against their targets and Kernel Tuner.

    bench/strategy_scores.py ../shared/replay

The folder holds Kernel Tuner caches (*.json.gz) and kernel_tuner_scores.csv. Exits with 1 on a missed target.
"""

import argparse
import csv
import io
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

KNOWN = ["bayes_opt", "diff_evo", "dual_annealing", "genetic_algorithm", "greedy_ils", "pso"]
KNOWN += ["random_sample", "simulated_annealing"]


class Case(NamedTuple):
    name: str
    measured: float
    target: float
    kernel_tuner: float | None = None
    lower_is_better: bool = False

    def is_met(self) -> bool:
        return self.measured < self.target if self.lower_is_better else self.measured >= self.target


def kernel_tuner_scores(folder: Path) -> dict[tuple[str, int], float]:
    """Means over the spaces, by strategy and number of evaluations."""
    scores = defaultdict(list)
    with open(folder / "kernel_tuner_scores.csv", newline="") as file:
        for row in csv.DictReader(file):
            for count in (50, 100, 220):
                scores[row["strategy"], count].append(float(row[f"frac_{count}"]))
    return {key: mean(values) for key, values in scores.items()}


def cases(command: list[str], theirs: dict[tuple[str, int], float]) -> Iterator[Case]:
    def score(strategy: str, *flags: str) -> dict[str, float]:
        # A short time keeps runs from going past the largest count.
        arguments = [*command, "--csv", "--at-seconds", "1", "--strategy", strategy, *flags]
        output = subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout
        (row,) = csv.DictReader(io.StringIO(output))
        return {key: float(value) for key, value in row.items() if key not in ("strategy", "table")}

    alone = score("auto")
    for count, target in ((50, 0.945), (100, 0.985), (220, 0.99)):
        their_best = max(value for (_, at), value in theirs.items() if at == count)
        yield Case(f"auto at {count}", alone[f"frac_{count}"], target, their_best)
    yield Case("auto, ms per proposal", alone["ms_per_proposal"], 10, lower_is_better=True)
    yield Case("auto, 32 in flight, at 220", score("auto", "--in-flight", "32")["frac_220"], 0.98)
    yield Case("auto, tuned priors, at 50", score("auto", "--priors", "tuned", "--at", "50")["frac_50"], 0.97)
    misled = score("auto", "--priors", "shuffled")
    yield Case("auto, shuffled priors, at 220", misled["frac_220"], alone["frac_220"] - 0.01)
    for name in KNOWN:
        yield Case(f"{name} at 220", score(name)["frac_220"], theirs[name, 220] - 0.02, theirs[name, 220])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tutti", default=str(Path(__file__).resolve().parents[1] / "build" / "tutti"))
    parser.add_argument("--seeds", default="20")
    given = parser.parse_args()
    tables = sorted(map(str, given.folder.glob("*.json.gz")))
    if not tables:
        parser.error(f"no *.json.gz in {given.folder}")

    command = [given.tutti, "compare-strategies", *tables, "--seeds", given.seeds]
    print(f"{'case':32} {'tutti':>7} {'target':>7} {'Kernel Tuner':>13}")
    all_met = True
    for case in cases(command, kernel_tuner_scores(given.folder)):
        theirs = "" if case.kernel_tuner is None else f"{case.kernel_tuner:.3f}"
        verdict = "met" if case.is_met() else "MISSED"
        print(f"{case.name:32} {case.measured:7.3f} {case.target:7.3f} {theirs:>13}  {verdict}", flush=True)
        all_met &= case.is_met()
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())

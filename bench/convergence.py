"""How often --converge ends within 1% of the best on recorded spaces, and after how many evaluations."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from tuning_runs import TUTTI, output_of


def best_time_and_rows(results: Path) -> tuple[float, int]:
    (best,) = json.loads(output_of(TUTTI, "best", results, "--json"))
    return best["time_ms"], output_of(TUTTI, "export", results, "--format", "csv").count("\n") - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--in-flight", type=int, default=16)
    given = parser.parse_args()
    hits: list[bool] = []
    counts: list[int] = []
    for table in given.tables:
        with tempfile.TemporaryDirectory() as folder:
            recorded, results = Path(folder) / "recorded.h5", Path(folder) / "results.h5"
            output_of(TUTTI, "import", table, "-o", recorded)
            optimum, _ = best_time_and_rows(recorded)
            for seed in range(1, given.seeds + 1):
                flags = ["--converge", "--workers", given.in_flight, "--seed", seed, "--overwrite"]
                output_of(TUTTI, "tune", "--replay", recorded, "-o", results, *flags)
                time_ms, rows = best_time_and_rows(results)
                hits.append(time_ms <= 1.01 * optimum)
                counts.append(rows)
        mean = statistics.mean(counts[-given.seeds :])
        print(f"{table.name}: {sum(hits[-given.seeds :])} of {given.seeds}, after {mean:.0f}", flush=True)
    print(f"within 1% in {sum(hits)} of {len(hits)} runs, after {statistics.mean(counts):.0f} evaluations")


if __name__ == "__main__":
    main()

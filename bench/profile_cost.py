"""What profiles add to a run on a GPU, and whether counting between timings changes them."""

import statistics
import tempfile
from pathlib import Path

from tuning_runs import ROOT, Run, sample_of, tune

JOB = ROOT / "bench/kernels/short.toml"


def times_of(run: Run) -> dict[tuple[str, ...], float]:
    return {tuple(row[name] for name in run.best["parameters"]): float(row["time_ms"]) for row in run.rows}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scopes = ["off", "off", "quick", "quick", "all"]
        _, off, first, quick, every = (
            tune(JOB, "--profile", scope, *sample_of(12), cache=Path(folder)) for scope in scopes
        )
    print(f"Without profiles, {len(off.rows)} cached configurations take {off.seconds:.2f} s.")
    print(f"The default adds {first.seconds - off.seconds:.2f} s the first time, when it measures the peaks,")
    print(f"and then {quick.seconds - off.seconds:.2f} s.")
    print(f"Profiling all adds {1e3 * (every.seconds - quick.seconds) / len(off.rows):.0f} ms for each.")
    for name, run in (("no counters", quick), ("counters", every)):
        ratios = [time / times_of(off)[key] for key, time in times_of(run).items()]
        print(
            f"With {name} between them, times are {statistics.median(ratios):.4f} of the first run's "
            f"({min(ratios):.3f} to {max(ratios):.3f})."
        )


if __name__ == "__main__":
    main()

"""How long a device is out of use after an illegal access in CUDA."""

import tempfile
from pathlib import Path

from tuning_runs import ROOT, edited_copy, tune


def main() -> None:
    changes = {'"range(10)"': "[0, 7]", "[32, 64]": "[32, 64, 96, 128]"}
    with tempfile.TemporaryDirectory() as folder:
        run = tune(
            edited_copy(ROOT / "tests/cases/faults/job.toml", Path(folder), changes), "--backend", "cuda"
        )
    seconds = sorted(float(row["setup_ms"]) / 1e3 for row in run.rows if row["status"] == "crash")
    print(f"{len(seconds)} faulting configurations cost {seconds[0]:.2f} to {seconds[-1]:.2f} s each.")
    print("That is two faults, since each is retried, two restarts and a check of the device.")


if __name__ == "__main__":
    main()

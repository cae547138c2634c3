"""How long the audit of the winner takes on a GPU, and how many launches it verifies."""

import tempfile
from pathlib import Path

import h5py
from tuning_runs import ROOT, TUTTI, output_of, sample_of


def main() -> None:
    for name in ("convolution", "matmul"):
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder) / "results.h5"
            output_of(TUTTI, "tune", ROOT / "jobs" / name / "job.toml", "-o", results, *sample_of(12))
            with h5py.File(results) as stored:
                # The audit's time is added to the winner's entry in the final, which had one check before.
                milliseconds = max(stored["campaigns/0/leaders/trials/verify_ms"])
            audit = [line for line in output_of(TUTTI, "best", results).splitlines() if "Audit" in line]
        print(f"{name}: at most {milliseconds / 1e3:.2f} s;{audit[0].split('Audit')[1]}")


if __name__ == "__main__":
    main()

"""The bound that `tutti explain` names for four example jobs, and their winners' counters beside ncu's."""

import csv
import json
import tempfile
from pathlib import Path
from typing import Any

from tuning_runs import ROOT, TUTTI, output_of, sample_of

# Each job's kernels, the main one first, and the part that its source says must limit it.
JOBS = {
    "reduction": ("sum_vectors|sum_partials", "memory"),
    "matmul": ("matmul", "fp32"),
    "compiler_options": ("potential_of", "special"),
    "stencil3d": ("stencil", "memory"),
}
# Summed over the kernels. Below the floor, a count is too small to affect a time, and mostly noise.
COUNTS = {
    "dram_read_bytes": ("dram__bytes_read.sum", 8e6),
    "dram_write_bytes": ("dram__bytes_write.sum", 8e6),
    "instructions": ("sm__inst_executed.sum", 0),
    "bank_conflicts": ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", 1e5),
    "fp32_operations": ("sm__thread_inst_executed_pipe_fma_pred_on.sum", 0),
}
# Of the main kernel.
RATES = {
    "achieved_occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "l1_hit_rate": "l1tex__t_sector_hit_rate.pct",
    "l2_hit_rate": "lts__t_sector_hit_rate.pct",
    "occupancy": "sm__maximum_warps_per_active_cycle_pct",
    "fp32": "sm__inst_executed_pipe_fma.sum.pct_of_peak_sustained_elapsed",
    "special": "sm__inst_executed_pipe_xu.sum.pct_of_peak_sustained_elapsed",
    "issue": "sm__inst_executed.sum.pct_of_peak_sustained_elapsed",
}


def ncu_counters(job: Path, kernels: str, parameters: dict[str, Any]) -> list[dict[str, str]]:
    """A row for each kernel, with the clocks and caches left as tutti leaves them."""
    metrics = [metric for metric, _ in COUNTS.values()] + list(RATES.values())
    ncu = "ncu --target-processes all --clock-control none --cache-control none --csv --page raw"
    chosen = ["--print-units", "base", "--kernel-name", f"regex:{kernels}", "--metrics", ",".join(metrics)]
    settings = [f"--set={name}={json.dumps(value)}" for name, value in parameters.items()]
    text = output_of(*ncu.split(), *chosen, TUTTI, "run", job, "--no-verify", *settings)
    rows = csv.DictReader(line for line in text.splitlines() if line.startswith('"'))
    return [row for row in rows if row["ID"]]


def compare(winner: dict[str, Any], kernels: list[dict[str, str]]) -> None:
    ours = winner["facts"] | winner["use"]
    theirs = {
        name: (sum(float(row[metric].replace(",", "")) for row in kernels), floor)
        for name, (metric, floor) in COUNTS.items()
    } | {name: (float(kernels[0][metric]) / 100, 0.05) for name, metric in RATES.items()}
    for name, (value, floor) in theirs.items():
        apart = "negligible" if max(ours[name], value) <= floor else f"{ours[name] / value - 1:+.1%}"
        print(f"  {name:20} tutti {ours[name]:<12.5g} ncu {value:<12.5g} {apart}")


def main() -> None:
    for name, (kernels, expected) in JOBS.items():
        job = ROOT / "jobs" / name / "job.toml"
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder) / "results.h5"
            # The host's references would take most of the time.
            output_of(TUTTI, "tune", job, "-o", results, "--no-verify", *sample_of(48))
            explained = json.loads(output_of(TUTTI, "explain", results, "--json"))[0]
        winner = explained["configurations"][0]
        print(f"{name}: {explained['bound']} Expected: {expected}; named: {winner['bound']}.")
        print(f"  {explained['why']}")
        if not winner["counted"]:
            raise SystemExit(explained["missing"])
        compare(winner, ncu_counters(job, kernels, winner["parameters"]))


if __name__ == "__main__":
    main()

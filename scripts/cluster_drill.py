#!/usr/bin/env python3
"""Suspends a job of 12 ranks, kills one of them and pre-empts it, and checks that each result is stored once.

    eval "$(slurm/local-cluster.sh start /tmp/cluster)"
    scripts/cluster_drill.py build/tutti
    slurm/local-cluster.sh stop /tmp/cluster

The job has three groups of four ranks: one for each of two PoCL device models, and one that only compiles.
"""

import argparse
import contextlib
import csv
import io
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

KERNEL = "__kernel void fill(__global int* y) { y[get_global_id(0)] = get_global_id(0) + shift; }\n"
JOB = """
kernel = {{ file = "fill.cl", function = "fill", problem_size = 256, block = 16 }}
parameters = {{ shift = "range({count})" }}
arguments = [{{ name = "y", type = "int32", size = 256, access = "write", expect = "i + shift" }}]
measure = {{ samples = 3 }}
"""
GROUPS = ["partition=a100,device=pthread", "partition=h100,device=basic", "partition=cpu,compile_only=true"]
RANKS = 12
MODELS = 2


def output_of(*words: str) -> str:
    return subprocess.check_output(words, text=True).strip()


class Drill:
    def __init__(self, tutti: str, count: int) -> None:
        self.tutti = tutti
        self.total = count * MODELS
        self.started = time.monotonic()
        Path("fill.cl").write_text(KERNEL)
        Path("job.toml").write_text(JOB.format(count=count))
        groups = [f"--group={group}" for group in GROUPS]
        self.job = output_of(tutti, "submit", "job.toml", "--gpus=4", "--cpus=1", *groups).split()[-1]

    def rows(self) -> list[dict[str, str]]:
        command = [self.tutti, "export", "results.h5", "--format", "csv"]
        return list(
            csv.DictReader(io.StringIO(subprocess.run(command, capture_output=True, text=True).stdout))
        )

    def field(self, name: str) -> str:
        return re.findall(rf"\b{name}=(\S*)", output_of("scontrol", "show", "job", self.job))[0]

    def is_queued(self) -> bool:
        return bool(output_of("squeue", "--noheader", f"--jobs={self.job}"))

    def rank_pids(self) -> dict[int, int]:
        pids = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (process / "cmdline").read_bytes().split(b"\0")
                if words[1:2] == [b"tune"] and (process / "cwd").resolve() == Path.cwd():
                    rank = re.findall(rb"\0SLURM_PROCID=(\d+)", (process / "environ").read_bytes())[0]
                    pids[int(rank)] = int(process.name)
        return pids

    def require(self, holds: bool, fault: str) -> None:
        if not holds:
            sys.exit("".join(log.read_text() for log in Path().glob("tutti-*.out")) + f"FAILED: {fault}")

    def wait_for(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self.require(self.is_queued() or condition(), "the job ended too early")
            self.require(time.monotonic() - self.started < 1800, "the job took over half an hour")
            # Only backfill starts a requeued heterogeneous job, and it sleeps until something changes.
            output_of("scontrol", "update", "PartitionName=local", "State=UP")
            time.sleep(0.5)

    def say(self, event: str) -> None:
        print(
            f"{time.monotonic() - self.started:5.0f} s  {len(self.rows()):3}/{self.total}  {event}",
            flush=True,
        )

    def let_it_work(self) -> None:
        goal = len(self.rows()) + self.total // 8
        self.wait_for(lambda: len(self.rows()) >= goal)
        self.require(len(self.rank_pids()) == RANKS, f"not all {RANKS} ranks are running")

    def wait_for_restart(self, restarts: int) -> None:
        self.wait_for(lambda: self.field("Restarts") == str(restarts) and self.field("JobState") == "PENDING")

    def run(self, suspension: float) -> None:
        self.let_it_work()
        output_of("scontrol", "suspend", self.job)
        self.say("suspended")
        time.sleep(suspension)
        output_of("scontrol", "resume", self.job)

        self.let_it_work()
        os.kill(self.rank_pids()[5], signal.SIGKILL)
        self.say("rank 5 killed")
        self.wait_for_restart(1)

        self.let_it_work()
        output_of("sbatch", "--partition=urgent", "--nodes=3", "--exclusive", "--wrap=sleep 2")
        self.say("pre-empted")
        self.wait_for_restart(2)

        self.wait_for(lambda: not self.is_queued())
        self.say(f"{self.field('JobState')} after {self.field('Restarts')} restarts")
        self.require(self.field("JobState") == "COMPLETED", "the job did not complete")
        rows = self.rows()
        statuses = Counter(row["status"] for row in rows)
        self.require(statuses == {"ok": self.total}, f"the statuses are {dict(statuses)}")
        distinct = {(row["device"], row["shift"]) for row in rows}
        self.require(len(distinct) == self.total, "a configuration is stored twice")
        print(f"All {self.total} configurations are stored once, and are ok.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tutti", type=Path, help="the program")
    parser.add_argument("--configurations", type=int, default=48, help="for each device model")
    parser.add_argument("--suspension", type=float, default=10, help="in seconds")
    options = parser.parse_args()
    if "SLURM_CONF" not in os.environ or not re.search(
        r"^ClusterName\s+= local$", output_of("scontrol", "show", "config"), re.M
    ):
        parser.error("this pre-empts whole nodes, so it runs only on the cluster of slurm/local-cluster.sh")
    tutti = str(options.tutti.resolve())
    with tempfile.TemporaryDirectory(prefix="drill-") as folder, contextlib.chdir(folder):
        os.environ |= {"POCL_DEVICES": "pthread basic", "XDG_CACHE_HOME": folder, "XDG_CONFIG_HOME": folder}
        drill = Drill(tutti, options.configurations)
        try:
            drill.run(options.suspension)
        finally:
            if drill.is_queued():
                output_of("scancel", drill.job)


if __name__ == "__main__":
    main()

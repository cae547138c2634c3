#!/usr/bin/env python3
"""Kills processes of a tuning job at random moments, resumes it, and checks that no stored result suffers.

    scripts/kill_test.py --kills 200 --parallel 4

Each kill is a SIGKILL to mpirun, rank 0, another rank, a compile child or a device child. After each one,
every reading command must work, and every row seen before must be there once and unchanged. A job that ends
must leave no process behind, and one that finishes must hold every configuration with its right status.
"""

import argparse
import collections
import contextlib
import csv
import io
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

KERNEL = """
#include <stdlib.h>
#if variant % 10 == 3
#error this variant does not compile
#endif
void scale(float* y, const float* x, int count) {
    if (variant % 20 == 9) abort();
    for (int i = 0; i < count; ++i) y[i] = (variant % 10 == 6 ? 2 : 3) * x[i];
}
"""
JOB = """
kernel = {{ file = "scale.c", function = "scale" }}
parameters = {{ variant = "range({configurations})" }}
arguments = [
    {{ name = "y", type = "float32", size = 256, access = "write", expect = "3 * x[i]" }},
    {{ name = "x", type = "float32", size = 256, fill = "1 + i" }},
    {{ name = "count", type = "int32", value = 256 }},
]
"""
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
CHILD_ROLES = ("compile child", "device child")
PATIENCE_S = 180


def right_status(variant: int) -> str:
    return "crash" if variant % 20 == 9 else {3: "compile_error", 6: "wrong_result"}.get(variant % 10, "ok")


class Failure(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def wait_until(condition: Callable[[], object], complaint: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        require(time.monotonic() < deadline, complaint)
        time.sleep(0.05)


@dataclass(frozen=True)
class Process:
    pid: int
    started: str  # Tells it from a later process with the same id.

    def strings(self, name: str) -> list[bytes]:
        try:
            return Path(f"/proc/{self.pid}/{name}").read_bytes().split(b"\0")
        except OSError:
            return []

    def kill(self) -> bool:
        with contextlib.suppress(OSError):
            if status_fields(self.pid)[19] == self.started:
                os.kill(self.pid, signal.SIGKILL)
                return True
        return False


def status_fields(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


class Run:
    """One start of the job, and the processes under it."""

    def __init__(self, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        self.has_launcher = command[0] == "mpirun"
        self.seen: set[Process] = set()
        with (folder / "log").open("a") as log:
            print("$", *command, file=log, flush=True)
            self.root = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def members(self) -> dict[Process, int]:
        """The living ones, with their parents' ids. Orphans are known by their session, or from before."""
        parents = {}
        for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
            with contextlib.suppress(OSError, IndexError):
                fields = status_fields(pid)
                if fields[0] not in "ZX":
                    process = Process(pid, fields[19])
                    parents[process] = int(fields[1])
                    if int(fields[3]) == self.root.pid:
                        self.seen.add(process)
        while True:
            known = {process.pid for process in self.seen & parents.keys()}
            children = {process for process, parent in parents.items() if parent in known} - self.seen
            if not children:
                return {process: parents[process] for process in self.seen & parents.keys()}
            self.seen |= children

    def role_of(self, process: Process, parent: int) -> str:
        if process.pid == self.root.pid:
            return "mpirun" if self.has_launcher else "rank 0"
        if self.has_launcher and parent == self.root.pid:
            return "rank 0" if b"OMPI_COMM_WORLD_RANK=0" in process.strings("environ") else "another rank"
        on_device = {b"internal-device", b"internal-probe"} & set(process.strings("cmdline"))
        return "device child" if on_device else "compile child"

    def kill_one(self, chance: random.Random, spare_children: bool) -> str | None:
        """Returns the victim's role. Each role is as likely as the others, however many processes have it."""
        by_role = collections.defaultdict(list)
        for process, parent in self.members().items():
            role = self.role_of(process, parent)
            if not (spare_children and role in CHILD_ROLES):
                by_role[role].append(process)
        if not by_role:
            return None
        role = chance.choice(sorted(by_role))
        return role if chance.choice(by_role[role]).kill() else None

    def ends_within(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.root.wait(seconds)
        return self.root.returncode is not None

    def await_end(self) -> None:
        wait_until(lambda: not self.members(), "the job hangs, or some of its processes outlive it")
        self.root.wait()


class Lane:
    """Kills and resumes one job after another, in a folder of its own."""

    def __init__(self, given: argparse.Namespace, number: int) -> None:
        self.given = given
        self.chance = random.Random(f"{given.seed} {number}")
        self.folder = Path(tempfile.mkdtemp(prefix="tutti-kills-"))
        self.environment = os.environ | MPI_SETTINGS | {"TMPDIR": str(self.folder)}
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.rows: list[dict[str, str]] = []
        self.counts: collections.Counter[str] = collections.Counter()
        self.longest_end_s = 0.0
        self.kills_left = len(range(number, given.kills, given.parallel))
        (self.folder / "scale.c").write_text(KERNEL)
        (self.folder / "job.toml").write_text(JOB.format(configurations=given.configurations))

    def read(self, *arguments: str, may_fail: bool = False) -> str:
        done = subprocess.run([self.given.tutti, *arguments], cwd=self.folder, capture_output=True, text=True)
        require(
            done.returncode in (0, int(may_fail)),
            f"{arguments[0]} exits with {done.returncode}: {done.stderr}",
        )
        return done.stdout

    def check_rows(self) -> bool:
        """Returns whether there are results to read yet."""
        if not any((self.folder / name).exists() for name in ("r.h5.journal", "r.h5")):
            require(not self.rows, "the results are gone")
            return False
        table = csv.DictReader(io.StringIO(self.read("export", "r.h5", "--format", "csv")))
        # The final adds its own columns to the rows of the leaders.
        rows = [{name: row[name] for name in row if not name.startswith("final_")} for row in table]
        require(rows[: len(self.rows)] == self.rows, "a stored result was lost or changed")
        require(len({row["variant"] for row in rows}) == len(rows), "a configuration is stored twice")
        for row in rows:
            require(row["status"] == right_status(int(row["variant"])), f"a wrong status: {row}")
        self.rows = rows
        return True

    def check_readers(self) -> None:
        if not self.check_rows():
            return
        no_winner = all(row["status"] != "ok" for row in self.rows)
        self.read("status", "r.h5")
        self.read("best", "r.h5", "--json", may_fail=no_winner)
        self.read("report", "r.h5", "-o", "r.html")
        self.read("merge", "r.h5", "-o", "copy.h5", "--overwrite")
        if not no_winner:
            self.read("compare", "r.h5", "copy.h5")

    def start(self) -> Run:
        ranks = self.chance.randint(0, self.given.ranks)
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks else []
        return Run(
            [*launcher, self.given.tutti, "tune", "job.toml", "-o", "r.h5"], self.folder, self.environment
        )

    def await_progress(self, run: Run) -> None:
        stored = len(self.rows)
        wait_until(
            lambda: run.ends_within(0.1) or (self.check_rows() and len(self.rows) > stored), "no progress"
        )

    def harass(self, run: Run) -> bool:
        """Returns whether the job itself was killed."""
        child_killed = False
        while self.kills_left > 0:
            if self.chance.random() < 0.75:  # The others may fall in the start-up.
                self.await_progress(run)
            if run.ends_within(self.chance.uniform(0, self.given.delay)):
                break
            self.check_rows()
            # A configuration whose process dies twice is rightly blamed, so a run loses one child at most.
            role = run.kill_one(self.chance, spare_children=child_killed)
            if role is None:
                continue
            self.kills_left -= 1
            self.counts[role] += 1
            if role not in CHILD_ROLES:
                killed_at = time.monotonic()
                run.await_end()
                self.longest_end_s = max(self.longest_end_s, time.monotonic() - killed_at)
                self.check_readers()
                return True
            self.check_readers()
            child_killed = True
        return False

    def finish_job(self) -> None:
        killed = True
        while killed:
            run = self.start()
            try:
                killed = self.harass(run)
                run.await_end()
            finally:
                for process in run.members():
                    process.kill()
            require(killed or run.root.returncode == 0, f"the job exits with {run.root.returncode}")
            self.check_rows()
        require(len(self.rows) == self.given.configurations, "the finished job lacks configurations")
        require(
            [path.name for path in self.folder.glob("r.h5*")] == ["r.h5"], "files are left beside the results"
        )
        self.counts["finished jobs"] += 1

    def run(self) -> bool:
        try:
            while self.kills_left > 0:
                self.finish_job()
                (self.folder / "r.h5").unlink()
                shutil.rmtree(self.folder / "cache", ignore_errors=True)
                self.rows = []
        except Failure as failure:
            print(f"FAILED: {failure}\nThe files and the log are in {self.folder}", file=sys.stderr)
            return False
        shutil.rmtree(self.folder)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--tutti", type=os.path.abspath, default=Path(__file__).resolve().parents[1] / "build/tutti"
    )
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--parallel", type=int, default=1, help="how many jobs run side by side")
    parser.add_argument("--ranks", type=int, default=4, help="the most ranks in one start")
    parser.add_argument("--configurations", type=int, default=300, help="in each job")
    parser.add_argument(
        "--delay", type=float, default=0.5, help="the longest pause before a kill, in seconds"
    )
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    given.tutti = str(given.tutti)
    lanes = [Lane(given, number) for number in range(given.parallel)]
    with ThreadPoolExecutor(given.parallel) as pool:
        passed = all(list(pool.map(Lane.run, lanes)))
    counts = sum((lane.counts for lane in lanes), collections.Counter[str]())
    jobs = counts.pop("finished jobs", 0)
    victims = ", ".join(f"{role} {count}" for role, count in sorted(counts.items()))
    verdict = "nothing lost, changed, doubled or left running" if passed else "FAILED"
    print(f"{counts.total()} kills ({victims}), {jobs} finished jobs: {verdict}")
    print(f"A killed job's last process was gone within {max(lane.longest_end_s for lane in lanes):.1f} s")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

"""Batch jobs on a real Slurm: three nodes on loopback, started for these tests."""

import os
import random
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack

import h5py
import pytest
from harness import BINARY, ROOT

CLUSTER = ROOT / "slurm" / "local-cluster.sh"
NEEDED = ["slurmctld", "slurmd", "sbatch", "munged"]
pytestmark = pytest.mark.skipif(
    not all(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") for name in NEEDED),
    reason=f"needs {', '.join(NEEDED)}",
)

# From mode 3 on the kernel waits while the file `hold` exists, so that a test can stop the job half way.
KERNEL = """
#include <fcntl.h>
#include <unistd.h>
void fill(int* y) {
    if (mode >= 3 && access("hold", F_OK) == 0) close(creat("held", 0600));
    while (mode >= 3 && access("hold", F_OK) == 0) usleep(10000);
    y[0] = 1;
}
"""
JOB = """
kernel = { file = "fill.c", function = "fill" }
parameters = { mode = "range(6)" }
arguments = [{ name = "y", type = "int32", size = 1, access = "write", expect = 1 }]
measure = { samples = 1, finalists = 0, run_timeout = 300 }
"""


def free_ports(count):
    """The first of some free ports in a row, below those that the kernel hands out."""
    while True:
        first = random.randrange(20000, 30000)
        with ExitStack() as sockets:
            try:
                for port in range(first, first + count):
                    sockets.enter_context(socket.socket()).bind(("127.0.0.1", port))
                return first
            except OSError:
                continue


@pytest.fixture(scope="module")
def cluster_env():
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        try:
            env = os.environ | {"CLUSTER_PORT": str(free_ports(4))}
            exports = subprocess.check_output([CLUSTER, "start", folder], env=env, text=True)
            yield dict(word.split("=", 1) for word in exports.split()[1:])
        finally:
            subprocess.run([CLUSTER, "stop", folder], check=True)


class Cluster:
    def __init__(self, tutti, env):
        self.tutti = tutti
        tutti.env = {
            name: value for name, value in tutti.env.items() if not name.startswith(("SLURM", "SBATCH"))
        }
        tutti.env |= env | {"TUTTI": BINARY}
        tutti.write("fill.c", re.sub('"(hold|held)"', rf'"{tutti.folder}/\1"', KERNEL))
        tutti.write("job.toml", JOB)

    def command(self, *words):
        return subprocess.check_output(words, cwd=self.tutti.folder, env=self.tutti.env, text=True).strip()

    def submit(self, *options):
        return self.tutti.run("submit", "job.toml", "-o", "r.h5", *options).stdout.split()[-1]

    def sbatch(self, name, **counts):
        """Submits a script of slurm/, shrunk to fit these nodes."""
        script = (ROOT / "slurm" / name).read_text()
        for option, count in ({"cpus_per_task": 1} | counts).items():
            script = re.sub(rf"(--{option.replace('_', '-')})=\d+", rf"\1={count}", script)
        return self.command("sbatch", "--parsable", self.tutti.write(name, script), "job.toml", "-o", "r.h5")

    def log(self):
        return "".join(path.read_text() for path in self.tutti.folder.glob("*.out"))

    def wait_for(self, condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline, self.command("squeue") + "\n" + self.log()
            assert self.command("squeue", "--noheader") or condition(), self.log()
            time.sleep(0.5)

    def field(self, job, name):
        return re.search(rf"\b{name}=(.*?)(?: \w+=|$)", self.command("scontrol", "show", "job", job), re.M)[1]

    def expect_completion(self, job):
        self.wait_for(lambda: not self.command("squeue", "--noheader"))
        assert self.field(job, "JobState") == "COMPLETED", self.log()
        rows = self.tutti.rows("r.h5")
        assert sorted((int(row["mode"]), row["status"]) for row in rows) == [
            (mode, "ok") for mode in range(6)
        ]

    def ranks_of_each_start(self):
        with h5py.File(self.tutti.folder / "r.h5") as results:
            return [run.attrs["ranks"] for run in results["runs"].values()]


@pytest.fixture
def slurm(tutti, cluster_env):
    cluster = Cluster(tutti, cluster_env)
    yield cluster
    cluster.command("scancel", f"--user={os.getuid()}")


def test_submit_on_many_nodes(slurm):
    name = "a \"b\" 'c' # \\ $d"
    job = slurm.submit("--nodes", 2, "--gpus", 1, "--cpus", 2, "--job-name", name)
    slurm.expect_completion(job)
    assert slurm.ranks_of_each_start() == [2]
    assert slurm.field(job, "JobName") == name
    assert "--nodes=2" in (slurm.tutti.folder / f"tutti-{job}.sbatch").read_text()


def test_submit_a_heterogeneous_job(slurm):
    slurm.expect_completion(
        slurm.submit("--group=partition=a100,gpus=2,cpus=1", "--group=partition=cpu,cpus=2")
    )
    assert set(slurm.ranks_of_each_start()) == {3}


@pytest.mark.parametrize(
    ("name", "counts", "ranks"),
    [
        ("one-node.sbatch", {}, 1),
        ("many-nodes.sbatch", {"nodes": 2, "ntasks_per_node": 2}, 4),
        ("heterogeneous.sbatch", {"ntasks_per_node": 1}, 3),
    ],
)
def test_shipped_scripts(slurm, name, counts, ranks):
    slurm.expect_completion(slurm.sbatch(name, **counts))
    assert set(slurm.ranks_of_each_start()) == {ranks}


@pytest.mark.parametrize("cause", ["warning", "pre-emption"])
def test_a_stopped_job_requeues_and_resumes(slurm, cause):
    hold = slurm.tutti.write("hold", "")
    job = slurm.submit("--nodes", 2, "--overwrite")
    slurm.wait_for((slurm.tutti.folder / "held").exists)
    if cause == "warning":
        slurm.command("scancel", "--signal=USR1", job)
    else:
        slurm.command("sbatch", "--partition=urgent", "--nodes=3", "--exclusive", "--wrap=true")
    slurm.wait_for(lambda: slurm.field(job, "JobState") == "PENDING")
    hold.unlink()
    slurm.expect_completion(job)
    assert slurm.field(job, "Restarts") == "1"
    assert slurm.ranks_of_each_start() == [2, 2]


def test_slurms_refusal_is_shown(slurm):
    assert "invalid partition" in slurm.tutti.run("submit", "job.toml", "-p", "none", code=1).stderr.lower()

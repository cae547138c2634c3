"""Batch jobs on a real Slurm: three nodes on loopback, started for these tests."""

import os
import pty
import random
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import h5py
import pytest
from harness import ROOT

CLUSTER = ROOT / "slurm" / "local-cluster.sh"
NEEDED = ["slurmctld", "slurmd", "sbatch", "munged"]
pytestmark = pytest.mark.skipif(
    not all(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") for name in NEEDED),
    reason=f"needs {', '.join(NEEDED)}",
)

MPI_TYPES = {"openmpi": "pmix", "mpich": "pmi2"}

# The kernel waits while a file such as `hold3` exists for its mode, so that a test can stop the job half way.
KERNEL = """
#include <fcntl.h>
#include <unistd.h>
void fill(int* y, int n) {
    char hold[] = "FOLDER/hold?", held[] = "FOLDER/held?";
    hold[sizeof hold - 2] = held[sizeof held - 2] = '0' + mode;
    if (access(hold, F_OK) == 0) close(creat(held, 0600));
    while (access(hold, F_OK) == 0) usleep(10000);
    y[0] = n;
}
"""
JOB = """
kernel = { file = "fill.c", function = "fill" }
constants = { n = 1 }
metrics = { given = "n" }
parameters = { mode = "range(6)" }
arguments = [
    { name = "y", type = "int32", size = 1, access = "write", expect = "n" },
    { name = "n", type = "int32", value = "n" },
]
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
        tutti.env |= env | {"TUTTI": tutti.binary}
        tutti.write("fill.c", KERNEL.replace("FOLDER", str(tutti.folder)))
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

    def hold(self, *modes):
        for mode in modes:
            self.tutti.write(f"hold{mode}", "")

    def wait_until_held(self):
        """Returns the file whose removal lets the kernel go on."""

        def holding():
            holds = self.tutti.folder.glob("hold?")
            return [hold for hold in holds if hold.with_name("held" + hold.name[-1]).exists()]

        self.wait_for(holding)
        return holding()[0]

    def release(self, hold):
        """For a job that has stopped: whatever it held, it holds no longer."""
        for path in [hold, *self.tutti.folder.glob("held?")]:
            path.unlink()

    def preempt(self):
        self.command("sbatch", "--partition=urgent", "--nodes=3", "--exclusive", "--wrap=true")

    def rank_pids(self):
        """By rank. A rank's children inherit its variables, but do not run `tune`."""
        pids = {}
        for pid in subprocess.run(["pgrep", "-x", "tutti"], capture_output=True, text=True).stdout.split():
            with suppress(OSError):
                process = Path("/proc", pid)
                is_tuning = (process / "cmdline").read_bytes().split(b"\0")[1:2] == [b"tune"]
                if is_tuning and (process / "cwd").resolve() == self.tutti.folder:
                    rank = re.search(rb"\0SLURM_PROCID=(\d+)", (process / "environ").read_bytes())[1]
                    pids[int(rank)] = int(pid)
        return pids

    def log(self):
        return "".join(path.read_text() for path in self.tutti.folder.glob("*.out"))

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.command("squeue") + "\n" + self.log()
            assert self.command("squeue", "--noheader") or condition(), self.log()
            # Only backfill starts a requeued heterogeneous job, and it sleeps until something changes.
            self.command("scontrol", "update", "PartitionName=local", "State=UP")
            time.sleep(0.2)

    def field(self, job, name):
        return re.search(rf"\b{name}=(.*?)(?: \w+=|$)", self.command("scontrol", "show", "job", job), re.M)[1]

    def wait_until_idle(self):
        self.wait_for(lambda: not self.command("squeue", "--noheader"))

    def expect_completion(self, job):
        self.wait_until_idle()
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


def test_submit_on_many_nodes(mpi, slurm):
    name = "a \"b\" 'c' # \\ $d"
    job = slurm.submit("--nodes", 2, "--gpus", 1, "--cpus", 2, "--mem", "1G", "--job-name", name)
    slurm.expect_completion(job)
    assert slurm.ranks_of_each_start() == [2]
    assert slurm.field(job, "JobName") == name
    assert slurm.field(job, "MinMemoryNode") == "1G"
    assert not list(slurm.tutti.folder.glob(".tutti-exit*"))
    script = (slurm.tutti.folder / f"tutti-{job}.sbatch").read_text()
    assert "--nodes=2" in script
    assert re.findall(r"--mpi=\w+", script) == ([] if mpi == "openmpi" else ["--mpi=pmi2"])


def test_submit_a_heterogeneous_job(mpi, slurm):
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
def test_shipped_scripts(mpi, slurm, name, counts, ranks):
    if mpi == "mpich" and ranks > 1:
        slurm.tutti.env["SLURM_MPI_TYPE"] = "pmi2"
    slurm.expect_completion(slurm.sbatch(name, **counts))
    assert set(slurm.ranks_of_each_start()) == {ranks}


@pytest.mark.parametrize(
    ("mpi", "cause"), [("openmpi", "warning"), ("mpich", "pre-emption")], indirect=["mpi"]
)
def test_a_stopped_job_requeues_and_resumes(mpi, slurm, cause):
    slurm.hold(3)
    job = slurm.submit("--nodes", 2, "--overwrite")
    hold = slurm.wait_until_held()
    if cause == "warning":
        slurm.command("scancel", "--signal=USR1", job)
    else:
        slurm.preempt()
    slurm.wait_for(lambda: slurm.field(job, "JobState") == "PENDING")
    hold.unlink()
    slurm.expect_completion(job)
    assert slurm.field(job, "Restarts") == "1"
    assert slurm.ranks_of_each_start() == [2, 2]


def test_a_mixed_job_is_suspended_loses_a_rank_and_is_preempted(slurm):
    """The small twin of scripts/cluster_drill.py."""
    slurm.hold(1, 3, 5)
    job = slurm.submit("--group=partition=a100,gpus=2,cpus=1", "--group=partition=cpu,cpus=1")
    hold = slurm.wait_until_held()
    pids = slurm.rank_pids()
    sockets = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    addresses = [line.split()[3] for line in sockets if any(f"pid={pid}," in line for pid in pids.values())]
    assert len(pids) == 3 and {address.rpartition(":")[0] for address in addresses} == {"127.0.0.1"}

    slurm.command("scontrol", "suspend", job)
    slurm.wait_for(
        lambda: all("(stopped)" in Path(f"/proc/{pid}/status").read_text() for pid in pids.values())
    )
    slurm.command("scontrol", "resume", job)
    hold.unlink()

    # Rank 0 may see the other's death as an error of MPI, which must not end the job for good.
    for restarts, strike in enumerate([lambda: os.kill(pids[2], signal.SIGKILL), slurm.preempt], 1):
        hold = slurm.wait_until_held()
        strike()
        slurm.wait_for(lambda restarts=restarts: slurm.field(job, "Restarts") == str(restarts))
        slurm.release(hold)
    slurm.expect_completion(job)
    assert slurm.ranks_of_each_start() == [3, 3, 3]


def test_a_job_that_may_not_requeue_is_followed_by_another(slurm):
    slurm.hold(2, 4)
    job = int(slurm.submit("--nodes", 2, "--overwrite", "--sbatch=--no-requeue"))
    hold = slurm.wait_until_held()
    slurm.command("scancel", "--signal=USR1", str(job))
    slurm.wait_for(lambda: slurm.field(str(job), "JobState") == "FAILED")
    slurm.release(hold)
    hold = slurm.wait_until_held()
    slurm.preempt()
    slurm.wait_for(lambda: slurm.field(str(job + 1), "JobState") == "PREEMPTED")
    hold.unlink()
    slurm.expect_completion(str(job + 3))
    assert slurm.ranks_of_each_start() == [2, 2, 2]


def test_a_cancelled_or_refused_job_does_not_restart(slurm):
    slurm.hold(3)
    job = slurm.submit("--no-requeue")
    slurm.wait_until_held()
    slurm.command("scancel", job)
    slurm.wait_until_idle()
    assert [path.name for path in slurm.tutti.folder.glob("*.out")] == [f"tutti-{job}.out"]

    job = slurm.submit("--nodes", 3, "--setup", "rm fill.c")
    slurm.wait_until_idle()
    assert (slurm.field(job, "ExitCode"), slurm.field(job, "Restarts")) == ("2:0", "0")
    assert slurm.log().count("tutti: error") == 1


def test_each_task_of_an_array_has_its_value_and_file(slurm):
    command = ["submit", "job.toml", "-o", "r%a.h5", "--each", "n=5,7"]
    job = slurm.tutti.run(*command, "--sbatch=--hold").stdout.split()[-1]
    again = slurm.tutti.run("submit", "job.toml", "-o", "r1.h5", "--dry-run").stderr
    assert f"Slurm job {job}_1 is pending (JobHeld" in again
    assert "Slurm job" not in slurm.tutti.run("submit", "job.toml", "-o", "r2.h5", "--dry-run").stderr
    slurm.command("scontrol", "release", job)
    slurm.wait_until_idle()
    for task, n in enumerate([5, 7]):
        rows = slurm.tutti.rows(f"r{task}.h5")
        assert [(float(row["given"]), row["status"]) for row in rows] == [(n, "ok")] * 6


def test_ranks_are_counted_in_an_interactive_shell_and_its_batch_jobs(mpi, slurm):
    """Slurm's variables from the shell's own step of three tasks reach all that it starts."""
    slurm.tutti.env["SLURM_MPI_TYPE"] = MPI_TYPES[mpi]
    devices = "$TUTTI devices --backend host"
    lines = [
        f"{devices} >alone.txt",
        f"srun --overlap -n2 {devices} >step.txt </dev/null",
        f"sbatch -n1 -p cpu --wrap '{devices} >batch.txt'",
    ]
    if mpi == "mpich":
        lines.append(f"sbatch -n2 -p h100 --wrap 'mpiexec.mpich -iface lo -n 2 {devices} >hydra.txt'")
    slurm.tutti.write("typed", "\n".join(lines))
    shell = (
        '((SLURM_PROCID)) && exec sh -c "until [ -e over ]; do sleep 0.1; done"; exec bash --norc -ic "$0"'
    )
    ours, terminal = pty.openpty()
    with open(ours), open(terminal):
        command = ["srun", "--pty", "-p", "a100", "-n3", "bash", "-c", shell, ". ./typed; touch over"]
        subprocess.run(
            command, cwd=slurm.tutti.folder, env=slurm.tutti.env, stdin=terminal, stdout=terminal, timeout=40
        )
    slurm.wait_until_idle()
    listed = {path.stem: path.read_text() for path in slurm.tutti.folder.glob("*.txt")}
    ranks = {name: len(re.findall(r"^rank \d+ on", text, re.M)) for name, text in listed.items()}
    assert ranks == {"alone": 1, "step": 2, "batch": 1} | ({"hydra": 2} if mpi == "mpich" else {})


def test_the_wrong_mpi_type_is_explained_once_and_not_retried(mpi, slurm):
    job = slurm.submit("--nodes", 3, "--mpi", "none" if mpi == "openmpi" else "pmix")
    slurm.wait_until_idle()
    assert (slurm.field(job, "ExitCode"), slurm.field(job, "Restarts")) == ("2:0", "0")
    assert slurm.log().count("srun started 3") == slurm.log().count(f"srun --mpi={MPI_TYPES[mpi]}") == 1
    assert not list(slurm.tutti.folder.glob("r.h5*"))


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_the_job_ends_although_mpi_cannot(mpi, slurm):
    slurm.tutti.env["UCX_TLS"] = "self,tcp"  # With these, MPICH 4.0.2 mostly hangs in MPI_Finalize.
    slurm.expect_completion(slurm.submit("--nodes", 3))


def test_slurms_refusal_is_shown(slurm):
    assert "invalid partition" in slurm.tutti.run("submit", "job.toml", "-p", "none", code=1).stderr.lower()


def test_an_application_is_preempted_and_resumes(slurm):
    slurm.tutti.write(
        "app.sh",
        """env | grep -E '^(PMIX?_RANK|SLURM_(PROCID|JOB_ID|STEP))' && exit 1
while test -e "$2/hold$1"; do touch "$2/held$1"; sleep 0.05; done
echo right""",
    )
    slurm.tutti.write(
        "job.toml",
        """parameters = { mode = "range(6)" }
measure = { samples = 1, finalists = 0 }
[application]
files = ["app.sh"]
build = ["cp", "app.sh", "built{mode % 2}.sh"]
run = ["sh", "built{mode % 2}.sh", "{mode}", "{job.folder}"]
expect = "right"
""",
    )
    slurm.hold(3)
    job = slurm.submit("--nodes", 2, "--cpus", 1)
    hold = slurm.wait_until_held()
    slurm.preempt()
    slurm.wait_for(lambda: slurm.field(job, "Restarts") == "1")
    slurm.release(hold)
    slurm.expect_completion(job)
    assert slurm.ranks_of_each_start() == [2, 2]

"""Time that a job spends stopped, or waiting for its device, counts against no limit."""

import fcntl
import os
import signal
import time
from pathlib import Path

import h5py
from harness import ROOT
from kernels import argument, write_job


def family_of(pid):
    tasks = Path(f"/proc/{pid}/task")
    try:
        children = [int(word) for task in tasks.iterdir() for word in (task / "children").read_text().split()]
    except OSError:
        return []
    return [pid, *(member for child in children for member in family_of(child))]


def send(pids, number):
    for pid in pids:
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass


def suspend_during(tutti, marker, seconds, *arguments, ranks=None):
    with tutti.start("tune", *arguments, ranks=ranks) as process:
        while not marker.exists():
            assert process.poll() is None, process.communicate()
            time.sleep(0.005)
        stopped = family_of(process.pid)
        send(stopped, signal.SIGSTOP)
        time.sleep(seconds)
        send(stopped, signal.SIGCONT)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
    return errors


def test_a_suspend_during_the_winners_launch_is_no_timeout_and_no_silence(tutti):
    job = ROOT / "tests/cases/paused/job.toml"
    errors = suspend_during(tutti, tutti.folder / "launched", 4, job, ranks=2)
    assert [row["status"] for row in tutti.rows("results.h5")] == ["ok", "ok"]
    assert tutti.best("results.h5")[0]["parameters"] == {"v": 1}
    assert "silent" not in errors


def test_a_suspend_spoils_no_sample_and_spends_no_budget(tutti):
    folder = ROOT / "tests/cases/paused"
    tutti.write("k.c", (folder / "k.c").read_text())
    text = (folder / "job.toml").read_text().replace(", returns_time = true", "")
    job = tutti.write("job.toml", text.replace("lease_timeout = 3", "samples = 1, finalists = 0"))
    began = time.monotonic()
    suspend_during(tutti, tutti.folder / "launched", 2, job)
    elapsed = time.monotonic() - began
    assert all(float(row["time_ms"]) < 2000 for row in tutti.rows("results.h5"))
    with h5py.File(tutti.folder / "results.h5") as results:
        assert results["runs/0"].attrs["ended_s"] < elapsed - 1.8


def test_a_long_wait_for_a_shared_device_is_explained(tutti):
    rest = "[parameters]\nmode = [1]\n[measure]\nrun_timeout = 5\n"
    rest += argument("y", size=256, access="write", expect="i")
    job = write_job(tutti, "host", "float* y", "y[i] = i * mode;", rest)
    tutti.run("tune", job, "-o", "first.h5")
    (lock_file,) = (tutti.folder / "tmp").glob("tutti-*.lock")
    with lock_file.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with tutti.start("tune", job, "--quiet") as process:
            warning = process.stderr.readline()
            fcntl.flock(lock, fcntl.LOCK_UN)
            process.communicate(timeout=60)
    assert "waiting for a turn" in warning
    assert [row["status"] for row in tutti.rows("results.h5")] == ["ok"]

"""Kills, damage, full disks and second writers, on real tuning jobs."""

import contextlib
import os
import resource
import shutil
import subprocess
import sys
import time

import pytest
from harness import BINARY, ROOT, Tutti

KERNEL = """
#include <stdlib.h>
#include <unistd.h>
void fill(int* y) {
    while (variant >= 4 && getenv("HOLD") && access(getenv("HOLD"), F_OK) == 0) usleep(10000);
    y[0] = 7;
}
"""
JOB = """
kernel = { file = "fill.c", function = "fill" }
parameters = { variant = "range(6)" }
arguments = [{ name = "y", type = "int32", size = 1, access = "write", expect = "7" }]
measure = { run_timeout = 600 }
"""
TUNE = ("tune", "job.toml", "-o", "r.h5")


def stored(tutti, results):
    """The rows, without the columns that a later final fills in."""
    return [{name: row[name] for name in row if not name.startswith("final_")} for row in tutti.rows(results)]


@contextlib.contextmanager
def held_job(tutti):
    """A running job that has stored some results, and stays in a later kernel until `hold` is removed."""
    tutti.write("fill.c", KERNEL)
    tutti.write("job.toml", JOB)
    with tutti.start(*TUNE, env={"HOLD": str(tutti.write("hold", ""))}) as job:
        try:
            deadline = time.monotonic() + 120
            while not (tutti.folder / "r.h5.journal").exists() or len(stored(tutti, "r.h5")) < 2:
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield job
        finally:
            job.kill()


@pytest.fixture(scope="module")
def killed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    with held_job(Tutti(folder)):
        return folder


@pytest.fixture
def journal(tutti, killed_folder):
    """That of a killed job, copied into this test's folder."""
    for name in ("fill.c", "job.toml", "r.h5.journal", "r.h5.lock"):
        shutil.copy(killed_folder / name, tutti.folder)
    return tutti.folder / "r.h5.journal"


def assert_resumes(tutti, kept, output="r.h5"):
    warnings = tutti.run("tune", "job.toml", "-o", output).stderr
    rows = stored(tutti, output)
    assert rows[: len(kept)] == kept
    assert sorted((row["variant"], row["status"]) for row in rows) == [(str(k), "ok") for k in range(6)]
    assert [path.name for path in tutti.folder.glob(f"{output}*")] == [output]
    return warnings


def test_a_running_job_can_be_read_but_not_written(tutti):
    with held_job(tutti) as job:
        assert "running" in tutti.run("status", "r.h5").stdout.lower()
        assert tutti.best("r.h5")[0]["time_ms"] > 0
        tutti.run("report", "r.h5", "-o", "r.html")
        tutti.run("merge", "r.h5", "-o", "so_far.h5")
        tutti.run("compare", "r.h5", "so_far.h5")
        refusal = tutti.run(*TUNE, "--overwrite", code=2).stderr
        assert f"another writer (process {job.pid} " in refusal
        (tutti.folder / "hold").unlink()
        assert job.wait(120) == 0
    early = stored(tutti, "so_far.h5")
    assert stored(tutti, "r.h5")[: len(early)] == early


def test_a_torn_tail_is_dropped(tutti, journal):
    whole = stored(tutti, "r.h5")
    journal.write_bytes(journal.read_bytes() + journal.read_bytes()[36:100])
    assert stored(tutti, "r.h5") == whole
    assert "dropped an unfinished record" in assert_resumes(tutti, whole)


def test_damage_is_reported_and_the_rest_can_be_recovered(tutti, journal):
    whole = stored(tutti, "r.h5")
    damaged = bytearray(journal.read_bytes())
    start = 36
    while damaged[start + 12] != 4:  # The first trial.
        start += 12 + int.from_bytes(damaged[start : start + 4], "little")
    damaged[start + 30] ^= 1
    journal.write_bytes(damaged)
    for command in (("best", "r.h5"), TUNE):
        (message,) = tutti.run(*command, code=2).stderr.splitlines()
        assert f"r.h5.journal: damaged at byte {start}" in message and "tutti recover" in message
    assert "left out" in tutti.run("recover", "r.h5", "-o", "saved.h5").stderr
    assert journal.read_bytes() == damaged
    assert_resumes(tutti, whole[1:], "saved.h5")


def test_a_truncated_file_is_not_tuned_over(tutti, journal):
    tutti.run("merge", "r.h5", "-o", "r.h5", "--overwrite")
    os.truncate(tutti.folder / "r.h5", 10_000)
    (message,) = tutti.run(*TUNE, code=2).stderr.splitlines()
    assert "truncated" in message and (tutti.folder / "r.h5").stat().st_size == 10_000
    tutti.run(*TUNE, "--overwrite")
    assert len(stored(tutti, "r.h5")) == 6


@pytest.mark.parametrize(("room", "name"), [(50, "r.h5.journal"), (40_000, "r.h5")])
def test_a_full_disk_keeps_what_was_stored(tutti, room, name):
    with held_job(tutti) as job:
        kept = stored(tutti, "r.h5")
        limit = (tutti.folder / "r.h5.journal").stat().st_size + room
        resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (limit, limit))
        (tutti.folder / "hold").unlink()
        _, errors = job.communicate(timeout=120)
    assert job.returncode == 1 and f"cannot write {name}: File too large" in errors, errors
    assert "HDF5" not in errors
    assert_resumes(tutti, kept)


def test_merged_jobs_resume_and_changed_ones_do_not_merge(tutti):
    tutti.write("fill.c", KERNEL)
    for name, values in [("a.h5", "[0, 1, 2]"), ("b.h5", "[4, 3, 2]")]:
        tutti.run("tune", tutti.write("job.toml", JOB.replace('"range(6)"', values)), "-o", name)
    tutti.run("merge", "a.h5", "b.h5", "-o", "r.h5")
    merged = stored(tutti, "r.h5")
    assert len(merged) == 5 and tutti.best("r.h5")[0]["basis"] == "provisional"
    tutti.write("job.toml", JOB)
    assert_resumes(tutti, merged)
    assert tutti.best("r.h5")[0]["basis"] == "final"
    tutti.write("fill.c", KERNEL + "int changed;")
    tutti.run("tune", "job.toml", "-o", "c.h5", "--max-evaluations", 1)
    assert "differ in source fill.c" in tutti.run("merge", "a.h5", "c.h5", "-o", "m.h5", code=2).stderr


def test_a_few_kills(tutti):
    script = [sys.executable, ROOT / "scripts/kill_test.py", "--tutti", BINARY]
    options = ["--kills", "4", "--configurations", "30", "--ranks", "3", "--delay", "0.2"]
    done = subprocess.run([*script, *options], env=tutti.env, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.startswith("4 kills"), done.stdout + done.stderr

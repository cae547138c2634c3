"""Several ranks under a real mpirun."""

import os
import signal
from collections import Counter

import h5py
import numpy
from harness import BINARY
from kernels import argument, write_job
from test_tune import OUTPUT, ranks_of, wait_for_rows

TWO_MODELS = {"POCL_DEVICES": "pthread basic"}


def test_mixed_models_and_many_problems_share_one_job(tutti):
    rest = "[constants]\nn = [256, 512]\n[parameters]\nx = [1, 2]\n[measure]\nsamples = 2\n"
    job = write_job(tutti, "opencl", "G float *y", "y[i] = i + x - x;", rest + OUTPUT)
    summary = tutti.run("tune", job, "--platform", "Portable", ranks=2, env=TWO_MODELS).stdout
    rows = tutti.rows("results.h5")
    assert (
        len({(row["device"], row["n"], row["x"]) for row in rows if row["status"] == "ok"}) == len(rows) == 8
    )
    assert len(tutti.best("results.h5")) == 4
    assert "portable" in summary.lower()


def test_compile_only_ranks_need_no_files_and_no_program_compiles_twice(tutti):
    programs = max(6, len(os.sched_getaffinity(0)))  # More than rank 0 can compile at once.
    rest = f'[parameters]\nx = "range({programs})"\nunused = [0, 1]\n[measure]\nsamples = 2\n'
    write_job(tutti, "host", "float *y", "y[i] = i + x - x;", rest + OUTPUT)
    (tutti.folder / "empty").mkdir()
    elsewhere = ["-wdir", tutti.folder / "empty", "-x", f"XDG_CACHE_HOME={tutti.folder / 'other'}"]
    helpers = [":", "-n", 2, *elsewhere, BINARY, "tune", "job.toml", "--compile-only"]
    tutti.run("tune", "job.toml", *helpers, ranks=1)
    rows = tutti.rows("results.h5")
    assert Counter((row["status"], row["program"]) for row in rows) == {
        ("ok", "compiled"): programs,
        ("ok", "shared"): programs,
    }
    assert any(path.is_file() for path in (tutti.folder / "other").rglob("*"))
    assert not any((tutti.folder / "empty").iterdir())


def test_data_larger_than_one_mpi_message_reaches_another_rank(tutti):
    size = 5_000_000
    numpy.save(tutti.folder / "x.npy", numpy.arange(size, dtype="int32"))
    rest = argument("y", "int32", size=256, access="write", expect=f"{size - 1} - i")
    rest += argument("x", "int32", size=size, file="x.npy") + "[measure]\nsamples = 1\nfinalists = 0\n"
    job = write_job(
        tutti, "host", "int *y, int *x", f"y[i] = x[{size - 1} - i];", "[parameters]\np = [1]\n" + rest
    )
    tutti.run("tune", job, "--compile-only", ":", "-n", 1, BINARY, "tune", job, ranks=1)
    assert [row["status"] for row in tutti.rows("results.h5")] == ["ok"]


def test_the_job_ends_although_a_rank_hangs(tutti):
    rest = '[parameters]\nx = "range(40)"\n[measure]\nsamples = 1\nlease_timeout = 3\n'
    arguments = OUTPUT + argument("pause", "int32", value="100000 + x")
    body = "y[i] = i; if (i == 0) usleep(pause);"
    job = write_job(
        tutti, "host", "float *y, int pause", body, rest + arguments, header="#include <unistd.h>\n"
    )
    with tutti.start("tune", job, ":", "-n", 1, BINARY, "tune", job, "--compile-only", ranks=1) as process:
        wait_for_rows(tutti, process)
        os.kill(ranks_of(process)[1], signal.SIGSTOP)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
    assert "rank 1 has been silent" in errors
    assert len(tutti.rows("results.h5")) == 40
    with h5py.File(tutti.folder / "results.h5") as results:
        assert results["runs/0"].attrs["state"] == "done"


def test_devices_shows_who_drives_what(tutti):
    flags = ["--backend", "opencl", "--platform", "Portable"]
    listing = tutti.run("devices", *flags, ranks=2, env=TWO_MODELS).stdout
    driven = [line for line in listing.splitlines() if line.startswith("  * ")]
    assert "rank 1 on" in listing and "max_threads_per_block=" in listing
    assert len(set(driven)) == 2
    assert "match none" in tutti.run("devices", "--device", "no such card", code=1).stderr

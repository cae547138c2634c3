"""A machine that cannot compile is named and set aside, and no configuration is blamed for it."""

import shutil
import subprocess

import pytest
from harness import BINARY, MPIRUN, ROOT

TUNE = ("tune", "job.toml", "-o", "r.h5")
REFERENCE = """
verify.reference = { file = "reference.c", function = "r" }
"""


@pytest.fixture(autouse=True)
def case(tutti):
    shutil.copytree(ROOT / "tests/cases/sick-node", tutti.folder, dirs_exist_ok=True)
    tutti.write("cc.sh", '#!/bin/bash\n[ -f source.c ] && eval "$FAULT"\nexec cc "$@"\n').chmod(0o755)
    tutti.env["CC"] = str(tutti.folder / "cc.sh")


def assert_all_are_well(tutti):
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok"] * 12


@pytest.mark.parametrize("drives_the_device", [False, True])
def test_others_compile_for_a_sick_rank(tutti, drives_the_device):
    job = (tutti.folder / "job.toml").read_text()
    tutti.write("job.toml", job.replace(', expect = "2 * x[i]"', "") + REFERENCE)
    tutti.write(
        "reference.c", "void r(float* y, float* x) { for (int i = 0; i < 1000; i++) y[i] = 2 * x[i]; }"
    )
    healthy = [BINARY, *TUNE]
    sickness = "FAULT=ulimit -f 0" if drives_the_device else f"TMPDIR={tutti.folder}/missing"
    sick = ["env", sickness, BINARY, *TUNE]
    (healthy if drives_the_device else sick).append("--compile-only")
    command = [*MPIRUN, "-n", "1", *healthy, ":", "-n", "1", *sick]
    run = subprocess.run(command, cwd=tutti.folder, env=tutti.env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("rank 1 compiles no more") == 1
    assert_all_are_well(tutti)


@pytest.mark.parametrize(
    "fault",
    [None, "ulimit -f 0", "kill -9 $$", "grep -q 'double k' source.c && { echo > /dev/full; exit 1; }"],
)
def test_a_run_with_no_healthy_compiler_stores_nothing_wrong_and_resumes(tutti, fault):
    tutti.run(*TUNE, "--max-evaluations", 3)
    sickness = {"FAULT": fault} if fault else {"TMPDIR": str(tutti.folder / "missing")}
    assert "through no fault of the program" in tutti.run(*TUNE, env=sickness, code=1).stderr
    assert {row["status"] for row in tutti.rows("r.h5")} == {"ok"}
    tutti.run(*TUNE)
    assert_all_are_well(tutti)


def test_run_blames_the_machine(tutti):
    run = tutti.run("run", "job.toml", env={"TMPDIR": str(tutti.folder / "missing")}, code=1)
    assert "through no fault of the program" in run.stderr
    assert "compile_error" not in run.stdout

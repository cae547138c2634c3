"""--sanitize, and NVIDIA's tools around `tutti run`."""

import shutil
import subprocess

import pytest
from harness import BINARY, ROOT
from kernels import write_job
from test_tune import OUTPUT

JOB = ROOT / "tests/cases/sanitize/job.toml"


def under(tutti, tool, *arguments):
    if not shutil.which(tool[0]):
        pytest.skip(f"needs {tool[0]}")
    command = [*tool, BINARY, "run", JOB, *arguments]
    return subprocess.run(command, env=tutti.env, capture_output=True, text=True, timeout=60).stdout


@pytest.mark.gpu
def test_the_sanitizer_rules_out_one_leader_after_another(tutti):
    summary = tutti.run("tune", JOB, "--sanitize").stdout
    assert tutti.best("results.h5")[0]["parameters"] == {"flaw": 0}
    finals = {row["flaw"]: row["final_status"] for row in tutti.rows("results.h5")}
    assert finals == {"0": "ok", "1": "out_of_bounds", "2": "wrong_result", "3": "wrong_result"}
    assert "memcheck passed, racecheck passed, initcheck passed" in summary


@pytest.mark.gpu
def test_a_missing_sanitizer_is_refused(tutti):
    assert (
        "needs compute-sanitizer" in tutti.run("tune", JOB, "--sanitize", env={"PATH": "/no"}, code=2).stderr
    )


@pytest.mark.gpu
def test_compute_sanitizer_works_on_run(tutti):
    output = under(tutti, ["compute-sanitizer", "--tool", "racecheck"], "--set", "flaw=2")
    assert "Race reported" in output and "ok on" in output and "not timed" in output


@pytest.mark.gpu
def test_ncu_profiles_one_launch_of_run(tutti):
    output = under(tutti, ["ncu", "--clock-control", "none", "--section", "LaunchStats", "-k", "k"])
    assert output.count("k (1, 1, 1)x(64, 1, 1)") == 1 and "ok on" in output


def test_a_backend_without_a_sanitizer_says_that_nothing_was_checked(tutti):
    job = write_job(tutti, "host", "float *y", "y[i] = i + x - x;", "[parameters]\nx = [1]\n" + OUTPUT)
    done = tutti.run("tune", job, "--sanitize")
    assert "--sanitize checks nothing" in done.stderr and "not checked" in done.stdout

"""The batch script of `tutti submit`, run by bash with stand-ins for Slurm's commands."""

import os
import subprocess

import pytest
from harness import BINARY, ROOT

JOB = ROOT / "jobs" / "vector_add" / "job.toml"
HETEROGENEOUS = ROOT / "slurm" / "heterogeneous.sbatch"
STAND_INS = {
    "srun": 'printf "%s\\0" "$@" > srun.words; exit "$STATUS"',
    "squeue": 'echo "$STATE"',
    "scontrol": 'echo "$@" > scontrol.words',
    "module": 'printf "%s" "$2" > module.words',
}


def script_of(tutti, *options):
    return tutti.run("submit", JOB, "--dry-run", *options).stdout


def run_script(tutti, script, *arguments, status=0, restarts=0, state="RUNNING", stand_ins=None):
    """Returns srun's words, and whether the job requeued itself."""
    for name, body in (STAND_INS | (stand_ins or {})).items():
        tutti.write(f"bin/{name}", f"#!/bin/bash\n{body}\n").chmod(0o755)
    env = {
        "PATH": f"{tutti.folder}/bin:/usr/bin:/bin",
        "STATUS": str(status),
        "STATE": state,
        "SLURM_JOB_ID": "7",
        "SLURM_RESTART_COUNT": str(restarts),
    }
    command = ["bash", tutti.write("job.sbatch", script), *arguments]
    assert subprocess.run(command, cwd=tutti.folder, env=env).returncode == status
    requeue = tutti.folder / "scontrol.words"
    requeued = requeue.exists() and requeue.read_text() == "requeue 7\n"
    requeue.unlink(missing_ok=True)
    return (tutti.folder / "srun.words").read_text().split("\0"), requeued


@pytest.mark.parametrize("name", ["submit", "one-node", "many-nodes", "heterogeneous"])
def test_restarts_are_bounded_and_only_the_first_start_overwrites(tutti, name):
    script = (
        script_of(tutti, "--overwrite") if name == "submit" else (ROOT / f"slurm/{name}.sbatch").read_text()
    )

    def run(**conditions):
        words, requeued = run_script(tutti, script, JOB, "--overwrite", **conditions)
        return "--overwrite" in words, requeued

    assert run(status=75) == (True, True)
    assert run(status=137, restarts=9) == (False, True)
    assert run(status=75, restarts=10) == (False, False)
    assert run(status=75, state="COMPLETING") == (True, False)
    assert [run(status=status)[1] for status in (0, 1, 2)] == [False] * 3


@pytest.mark.parametrize("status", [0, 75])
def test_rank_0_decides_when_the_launcher_hangs(tutti, status):
    stand_ins = {
        "srun": 'until [[ $1 == bash ]]; do shift; done; "${@:1:4}" sh -c "exit $STATUS"; exec /bin/sleep 60',
        "sleep": "/bin/sleep 0.05",
    }
    tutti.write("srun.words", "")
    for script in (script_of(tutti, "--group=gpus=1", "--group=gpus=0"), HETEROGENEOUS.read_text()):
        assert run_script(tutti, script, status=status, stand_ins=stand_ins)[1] == (status == 75)


def test_users_text_stays_text(tutti):
    text = "a b'\"; touch hacked; $(touch hacked) `touch hacked` * \\\n#"
    script = script_of(tutti, "-o", text, "--module", text, "--", "--device", text)
    words, _ = run_script(tutti, script)
    assert f"--output={text}" in words and text in words
    assert words[words.index("tune") - 1] == os.path.realpath(BINARY)
    assert (tutti.folder / "module.words").read_text() == text
    assert not (tutti.folder / "hacked").exists()


def test_groups_make_a_heterogeneous_job(tutti):
    groups = ["--group", "partition=gpu,nodes=2,gpus=a100:4", "--group", "gpus=0,cpus=64"]
    script = script_of(tutti, "-c", 8, "-t", "1-12", "--sbatch=--mem=0", *groups)
    first, second = script.split("#SBATCH hetjob\n")
    for option in ("--time=1-12", "--nodes=2", "--ntasks-per-node=4", "--gres=gpu:a100:4", "--mem=0"):
        assert f"#SBATCH {option}\n" in first
    assert "--gres" not in second and "#SBATCH --cpus-per-task=64\n" in second
    first, second = " ".join(run_script(tutti, script)[0]).split(" : ")
    assert "--ntasks=8 --cpus-per-task=8" in first and "--compile-only" not in first
    assert "--compile-only" in second


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--time", "2h"], "--time takes"),
        (["--time", "1:"], "--time takes"),
        (["--nodes", "0"], "nodes must be"),
        (["--gpus", "a100"], "gpus must be"),
        (["--group", "node=2"], "did you mean 'nodes'?"),
        (["--group", "compile_only=true"], "every group only compiles"),
        (["--account", "a\ntouch hacked"], "holds a line end"),
        (["--sbatch=--qos long"], "takes one option"),
        (["--strategy", "brute_forse"], "did you mean 'brute_force'?"),
        (["--strategy", "randm"], "did you mean 'random_sample'?"),
        (["--set", "block_size_x=64"], "'block_size_x' is a parameter"),
        (["-o", "nowhere/r.h5"], "nowhere/r.h5: its folder does not exist"),
        (["--", "--sede=3"], "--sede=3"),
        (["--", "--fraction", "2"], "--fraction must be"),
        (["--", "--prior", "absent.h5"], "absent.h5"),
        (["--", "--objective", "time"], "did you mean 'time_ms'?"),
    ],
)
def test_bad_options(tutti, options, message):
    assert message in tutti.run("submit", JOB, "--dry-run", *options, code=2).stderr


def test_a_bad_job_is_not_submitted(tutti):
    tutti.write("job.toml", JOB.read_text())
    assert "vector_add.cu" in tutti.run("submit", "job.toml", "--dry-run", code=2).stderr

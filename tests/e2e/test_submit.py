"""The batch script of `tutti submit`, run by bash with stand-ins for Slurm's commands."""

import fcntl
import os
import subprocess

import pytest
from harness import BINARY, ROOT
from kernels import write_job
from test_tune import OUTPUT

JOB = ROOT / "jobs" / "vector_add" / "job.toml"
HETEROGENEOUS = ROOT / "slurm" / "heterogeneous.sbatch"
SCRIPTS = ["submit", "one-node", "many-nodes", "heterogeneous"]
STAND_INS = {
    "srun": 'printf "%s\\0" "$@" > srun.words; exit "$STATUS"',
    "sbatch": 'echo "$SLURM_RESTART_COUNT" "$@" > sbatch.words',
    "squeue": 'echo "$STATE"',
    "scontrol": 'echo "$@" > scontrol.words',
    "module": 'printf "%s" "$2" > module.words',
}


def script_of(tutti, *options):
    return tutti.run("submit", JOB, "--dry-run", "--no-check", *options).stdout


def any_script(tutti, name, *options):
    return script_of(tutti, *options) if name == "submit" else (ROOT / f"slurm/{name}.sbatch").read_text()


def write_stand_ins(tutti, stand_ins):
    for name, body in stand_ins.items():
        tutti.write(f"bin/{name}", f"#!/bin/bash\n{body}\n").chmod(0o755)


def run_script(tutti, script, *arguments, status=0, restarts=0, state="RUNNING", stand_ins=None, task=None):
    """Returns srun's words, and whether the job requeued itself."""
    write_stand_ins(tutti, STAND_INS | (stand_ins or {}))
    env = {
        "PATH": f"{tutti.folder}/bin:/usr/bin:/bin",
        "STATUS": str(status),
        "STATE": state,
        "SLURM_JOB_ID": "7",
        "SLURM_RESTART_COUNT": str(restarts),
    }
    if task is not None:
        env |= {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": str(task)}
    command = ["bash", tutti.write("job.sbatch", script), *arguments]
    assert subprocess.run(command, cwd=tutti.folder, env=env).returncode == status
    requeue = tutti.folder / "scontrol.words"
    requeued = requeue.exists() and requeue.read_text() == f"requeue 7{'' if task is None else f'_{task}'}\n"
    requeue.unlink(missing_ok=True)
    return (tutti.folder / "srun.words").read_text().split("\0"), requeued


@pytest.mark.parametrize("name", SCRIPTS)
def test_restarts_are_bounded_and_only_the_first_start_overwrites(tutti, name):
    script = any_script(tutti, name, "--overwrite")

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
        "srun": 'echo "$STATUS ended" >"$TUTTI_EXIT_FILE"; exec /bin/sleep 60',
        "sleep": "/bin/sleep 0.05",
    }
    tutti.write("srun.words", "")
    for script in (script_of(tutti, "--group=gpus=1", "--group=gpus=0"), HETEROGENEOUS.read_text()):
        assert run_script(tutti, script, status=status, stand_ins=stand_ins)[1] == (status == 75)


def test_users_text_stays_text(tutti):
    text = "a b'\"; touch hacked; $(touch hacked) `touch hacked` * \\\n#"
    script = script_of(tutti, "-o", text, "--module", text, "--program", text, "--", "--device", text)
    words, _ = run_script(tutti, script)
    assert f"--output={text}" in words and text in words
    assert words[words.index("tune") - 1] == text
    words, _ = run_script(tutti, script_of(tutti, "--array=3", "-o", f"%a{text}%a"), task=3)
    assert f"--output=3{text}3" in words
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
        (["--set", "blok_size_x=64"], "did you mean 'block_size_x'?"),
        (["--mem", "64GB"], "mem must be"),
        (["--launcher", 'run "a'], "not closed"),
        (["--array", "3-1"], "--array takes numbers"),
        (["--array", "0-4000000000"], "at most 10000 tasks"),
        (["--array", "0-1", "-o", "r.h5"], "put %a in its name"),
        (["--sbatch=--array=0-1", "--", "-o", "r.h5"], "put %a in its name"),
        (["--array", "0-1", "--group", "gpus=1", "--group", "gpus=0"], "no arrays of heterogeneous jobs"),
        (["--array", "1,0", "--", "--max-evaluations", "%a"], "--max-evaluations must be at least 1"),
        (["--array", "0-2", "--each", "n=1,2"], "the array has 3 tasks, but --each lists 2"),
        (["--each", "n=1,"], "--each takes"),
        (["--each", "nn=1,2"], "did you mean 'n'?"),
        (["-o", "nowhere/r.h5"], "nowhere/r.h5: its folder does not exist"),
        (["--", "--sede=3"], "--sede=3"),
        (["--", "--fraction", "2"], "--fraction must be"),
        (["--", "--prior", "absent.h5"], "absent.h5"),
        (["--", "--objective", "time"], "did you mean 'time_ms'?"),
    ],
)
def test_bad_options(tutti, options, message):
    assert message in tutti.run("submit", JOB, "--dry-run", "--no-check", *options, code=2).stderr


def test_a_bad_job_is_not_submitted(tutti):
    tutti.write("job.toml", JOB.read_text())
    assert "vector_add.cu" in tutti.run("submit", "job.toml", "--dry-run", code=2).stderr


@pytest.mark.parametrize("name", SCRIPTS)
def test_rank_0s_code_counts_and_not_sruns(tutti, name):
    script = any_script(tutti, name)
    assert "--kill-on-bad-exit=1" in run_script(tutti, script)[0] and "--mpi" not in script
    # srun gives 1 after any process ran out of memory, and 137 after it has killed the other ranks.
    for note, code in [
        ("75 ended", 1),
        ("75 running", 1),
        ("0 ended", 1),
        ("2 ended", 137),
        ("1 starting", 137),
    ]:
        status = int(note.split()[0])
        stand_ins = {"srun": f'echo {note} >"$TUTTI_EXIT_FILE"; exit {code}'}
        assert run_script(tutti, script, status=status, stand_ins=stand_ins)[1] == (status == 75)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_new_job_follows_one_that_cannot_requeue(tutti, name):
    script = any_script(tutti, name)
    submitted = tutti.folder / "sbatch.words"

    def follower(**conditions):
        submitted.unlink(missing_ok=True)
        run_script(tutti, script, "x.toml", status=75, stand_ins={"scontrol": "exit 1"}, **conditions)
        return submitted.read_text().split() if submitted.exists() else None

    words = follower(restarts=2)
    assert words[0] == "3" and "--dependency=afterany:7" in words
    assert words[-1] == (str(tutti.folder / "job.sbatch") if name == "submit" else "x.toml")
    assert follower(state="0 2026-01-01T10:00:00")  # Pre-empted, and Slurm will not requeue it.
    assert not any([follower(state="1 2026-01-01T10:00:00"), follower(state="0 N/A"), follower(restarts=10)])


@pytest.mark.parametrize("name", SCRIPTS[:3])
def test_a_task_of_an_array_restarts_alone(tutti, name):
    script = any_script(tutti, name, "--array=1-5:2%2", "--each", "n=10,20,30", "-o", "r%a.h5")
    words, requeued = run_script(tutti, script, "--output=r%a.h5", status=75, task=3)
    assert requeued and "--output=r3.h5" in words
    assert [word for word in words if word.startswith("--set")] == ["--set=n=20"] * (name == "submit")
    run_script(tutti, script, status=75, task=3, stand_ins={"scontrol": "exit 1"})
    assert "--dependency=afterany:7_3 --array=3" in (tutti.folder / "sbatch.words").read_text()


@pytest.mark.parametrize(
    ("usual", "offered", "options", "chosen"),
    [
        ("pmix_v4", "none pmi2 pmix", ["-N2"], {"openmpi": None, "mpich": "pmi2"}),
        ("(null)", "none pmi2 pmix", ["-N2"], {"openmpi": "pmix", "mpich": "pmi2"}),
        ("cray_shasta", "none cray_shasta", ["-N2"], {"openmpi": None, "mpich": None}),
        ("none", "none", ["-N1"], {"openmpi": None, "mpich": None}),
        ("none", "none", ["-N1", "--mpi=own"], {"openmpi": "own", "mpich": "own"}),
        ("none", "none", ["-N2"], None),
    ],
)
def test_the_mpi_type_follows_the_site(mpi, tutti, usual, offered, options, chosen):
    write_stand_ins(
        tutti, {"scontrol": f"echo 'MpiDefault   = {usual}'", "srun": f"printf '%s\\n' {offered}"}
    )
    tutti.env["PATH"] = f"{tutti.folder}/bin:{tutti.env['PATH']}"
    if chosen is None:
        assert "does not show" in tutti.run("submit", JOB, "--dry-run", *options, code=2).stderr
        return
    types = [word for word in script_of(tutti, *options).split() if word.startswith("--mpi")]
    assert types == ([f"--mpi={chosen[mpi]}"] if chosen[mpi] else [])


def test_flags_override_the_users_defaults_and_those_the_sites(tutti):
    site = 'account = "a"\npartition = "p"\nmem = "8G"\ncpus = 4\nrequeue = false\nsetup = ["A=site"]\n'
    tutti.env["TUTTI_SITE_DEFAULTS"] = str(tutti.write("site.toml", site + 'launcher = ["box", "a b"]'))
    tutti.write("config/tutti/submit.toml", 'partition = "q"\ntime = 30\nsetup = ["A+=,user # why", "cd /"]')
    script = script_of(tutti, "-c2", "--group=gpus=1", "--group=gpus=0,mem=1T")
    first, second = script.split("#SBATCH hetjob\n")
    for option in (
        "--account=a",
        "--partition=q",
        "--mem=8G",
        "--cpus-per-task=2",
        "--time=30",
        "--no-requeue",
    ):
        assert f"#SBATCH {option}\n" in first
    assert "#SBATCH --mem=1T\n" in second
    words, requeued = run_script(tutti, script, status=75)
    assert words[words.index("tune") - 3 : words.index("tune") - 1] == ["box", "a b"] and not requeued

    script = script_of(tutti, "--setup", f"echo $A >{tutti.folder}/set", "--launcher", 'run "$x y" ;')
    words, _ = run_script(tutti, script)
    assert (
        words[words.index("tune") - 4 : words.index("tune") - 1] == ["run", "$x y", ";"]
        and "box" not in words
    )
    assert (tutti.folder / "set").read_text() == "site,user\n"
    assert "--account" not in script_of(tutti, "--no-defaults")


def test_a_failed_setup_line_ends_the_job(tutti):
    tutti.write("srun.words", "unused")
    assert run_script(tutti, script_of(tutti, "--setup", "false"), status=1) == (["unused"], False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('partiton = "p"', "did you mean 'partition'?"),
        ("cpus = 0", "cpus must be"),
        ('time = "2h"', "--time takes"),
        ('launcher = "box a"', "a list of words"),
        ('sbatch = ["qos"]', "takes one option"),
        ("requeue = 0", "'requeue' must be"),
        ("mem = ", "not valid TOML"),
    ],
)
def test_a_bad_default_names_its_file_and_line(tutti, line, message):
    path = tutti.write("config/tutti/submit.toml", f'account = "a"\n{line}\n')
    errors = tutti.run("submit", JOB, "--dry-run", code=2).stderr
    assert f"{path}:2: " in errors and message in errors


def small_job(tutti, body="y[i] = i + x - x;", header=""):
    rest = "[parameters]\nx = [1]\n[measure]\nsamples = 1\nfinalists = 0\n" + OUTPUT
    return write_job(tutti, "host", "float *y", body, rest, header=header)


def test_a_kernel_that_does_not_compile_is_not_submitted(tutti):
    job = small_job(tutti, "y[i] = slip;")
    refused = tutti.run("submit", job, "--dry-run", "--module", "gcc", code=2)
    assert "slip" in refused.stderr and "--no-check" in refused.stderr and not refused.stdout
    tutti.run("submit", job, "--dry-run", "--no-check")

    small_job(tutti, header="#include <from_a_module.h>\n")
    tutti.run("submit", job, "--dry-run", code=2)
    accepted = tutti.run("submit", job, "--dry-run", "--module", "library")
    assert "from_a_module.h" in accepted.stderr and accepted.stdout.startswith("#!/bin/bash")


def test_results_that_tune_would_refuse_are_not_submitted(tutti):
    job = small_job(tutti)
    tutti.run("tune", job)
    stored = (tutti.folder / "results.h5").read_bytes()
    submit = ["submit", job, "--dry-run"]
    tutti.run(*submit)
    with open(tutti.folder / "results.h5.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "another writer" in tutti.run(*submit, "--overwrite", code=2).stderr
        tutti.run(*submit, "--sbatch=--dependency=afterany:7")
    small_job(tutti, "y[i] = i;")
    assert "has since changed" in tutti.run(*submit, code=2).stderr
    tutti.run(*submit, "--overwrite")
    assert {path.name: path.read_bytes() for path in tutti.folder.glob("results*")} == {"results.h5": stored}


def test_every_task_of_an_array_is_checked(tutti):
    submit = ["submit", JOB, "--dry-run", "--backend", "opencl"]
    assert "'n' is -1" in tutti.run(*submit, "--each", "n=8,-1", code=2).stderr
    assert "--seed=" in script_of(tutti, "--array", "1-2", "--seed", "%a")
    assert "log's folder" in tutti.run(*submit, "--log", "absent/x.log", code=2).stderr

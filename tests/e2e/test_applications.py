"""Whole applications: builds, runs, checks and faults, on real processes."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#if TILE == 3
#error three is no tile
#endif
int main(int count, char** words) {
    int threads = atoi(words[1]);
    if (threads == 5) abort();
    printf("took 99 ms\ntook %d.5 ms\nchecksum %d\n", 10 * TILE + threads, threads == 4 ? 41 : 42);
    fprintf(stderr, "rate %d\n", TILE * threads);
    return 0;
}
"""
MAKEFILE = "app: main.c\n\t@echo $(TILE) >> $(LOG)\n\t$(CC) -DTILE=$(TILE) main.c -o app\n"
MADE = """
[application]
files = ["main.c", "Makefile"]
build = ["make", "TILE={tile}", "LOG={job.folder}/builds"]
run = ["./app", "{threads}"]
time_ms = 'took ([0-9.]+) ms'
expect = 'checksum 4{1}2'
metrics = { rate = 'rate (\\d+)' }
[parameters]
tile = [2, 1, 3]
threads = [2, 1, 4, 5]
[metrics]
per_ms = "rate / time_ms"
"""


def made_job(tutti, more=""):
    tutti.write("main.c", MAIN)
    tutti.write("Makefile", MAKEFILE)
    tutti.write("job.toml", MADE + more)


def script_job(tutti, script, values, keys="", more=""):
    """The script gets the parameter `mode` as $1, and the test's folder as $2."""
    tutti.write("app.sh", script)
    tutti.write(
        "job.toml",
        f"""[application]
files = ["app.sh"]
backend = "host"
run = ["sh", "app.sh", "{{mode}}", "{{job.folder}}"]
{keys}
[parameters]
mode = {json.dumps(values)}
{more}""",
    )


def tune_once_each(tutti, script, values, keys="", measure=""):
    script_job(tutti, script, values, keys, f"[measure]\nsamples = 1\nfinalists = 0\n{measure}")
    tutti.run("tune", "job.toml", "-o", "r.h5")
    return {row["mode"]: row for row in tutti.rows("r.h5")}


def lines_of(tutti, name):
    return (tutti.folder / name).read_text().splitlines()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    return not Path(f"/proc/{pid}").exists()


@pytest.mark.parametrize("ranks", [None, 3])
def test_each_build_is_made_once_and_each_failure_has_its_kind(tutti, ranks):
    made_job(tutti)
    summary = tutti.run("tune", "job.toml", "-o", "r.h5", ranks=ranks).stdout
    assert sorted(lines_of(tutti, "builds")) == ["1", "2", "3"]
    rows = {(row["tile"], row["threads"]): row for row in tutti.rows("r.h5")}
    assert {key: row["status"] for key, row in rows.items()} == {
        (tile, threads): "compile_error" if tile == "3" else status
        for tile in "123"
        for threads, status in {"1": "ok", "2": "ok", "4": "wrong_result", "5": "crash"}.items()
    }
    assert "three is no tile" in rows["3", "1"]["message"].splitlines()[0]
    assert "signal 6" in rows["1", "5"]["message"] and "checksum 41" in rows["1", "4"]["message"]
    assert [float(rows["2", "2"][name]) for name in ("time_ms", "rate")] == [22.5, 4]
    assert float(rows["2", "2"]["per_ms"]) == pytest.approx(4 / 22.5)
    assert "tile=1, threads=1" in summary and "matched with a pattern" in summary


def test_check_run_source_submit_and_resume(tutti):
    made_job(tutti, '[search]\nobjective = "rate"\nmaximize = true\n')
    assert "12 configurations; the baseline compiles" in tutti.run("check", "job.toml").stdout
    assert "three is no tile" in tutti.run("check", "job.toml", "--set", "tile=3", code=1).stderr
    assert "rate = 2" in tutti.run("run", "job.toml", "--set", "threads=1").stdout
    assert "wrong_result" in tutti.run("run", "job.toml", "--set", "threads=4", code=1).stdout
    assert "--gres=gpu:1" in tutti.run("submit", "job.toml", "--dry-run").stdout
    tutti.run("tune", "job.toml", "-o", "r.h5", "--max-evaluations", 2)
    assert "Winner  " in tutti.run("tune", "job.toml", "-o", "r.h5").stdout
    assert len(tutti.rows("r.h5")) == 12 and sorted(lines_of(tutti, "builds")) == ["1", "2", "3"]
    commands = tutti.run("source", "job.toml", "--results", "r.h5").stdout.splitlines()
    assert commands[1].startswith("make TILE=2 ") and commands[2] == "./app 2"

    tutti.write("main.c", MAIN + "\n")
    assert "file main.c" in tutti.run("tune", "job.toml", "-o", "r.h5", code=2).stderr
    tutti.run("check", "job.toml")
    assert len(lines_of(tutti, "builds")) == 4
    tutti.write("main.c", MAIN)
    tutti.write("job.toml", MADE.replace("4{1}2", "41"))
    assert "the verification" in tutti.run("tune", "job.toml", "-o", "r.h5", code=2).stderr


def test_a_whole_folder_with_an_old_build_in_it(tutti):
    tutti.write("project/main.c", MAIN)
    tutti.write("project/Makefile", MAKEFILE)
    job = MADE.replace('["main.c", "Makefile"]', '["."]').replace("/builds", "/../builds")
    tutti.write("project/job.toml", job)
    subprocess.run(["make", "TILE=9", "LOG=/dev/null"], cwd=tutti.folder / "project", check=True)
    for evaluations in (1, 2):
        tutti.write("project/job.toml", f"{job}[search]\nmax_evaluations = {evaluations}\n")
        tutti.run("tune", "project/job.toml", "-o", "project/r.h5")
    assert tutti.rows("project/r.h5")[0]["time_ms"] == "22.5"


def test_a_build_of_several_commands_with_a_library_of_its_own(tutti):
    tutti.write("src/value.c", "int value(void) { return VALUE; }")
    tutti.write("src/main.c", '#include <stdio.h>\nint value(void);\nint main() { printf("%d s", value()); }')
    tutti.write(
        "link.sh", 'ln -s "$PWD/libv.so.1" libv.so && cc src/main.c -L. -lv "-Wl,-rpath,$PWD" -o $NAME'
    )
    tutti.write(
        "job.toml",
        """[application]
files = ["src/*.c", "link.sh"]
build = [["cc", "-shared", "-fPIC", "-DVALUE={v}", "src/value.c", "-o", "libv.so.1"], ["sh", "link.sh"]]
build_environment = { NAME = "app" }
keep = ["app", "libv.*"]
run = ["./app"]
time_s = '(\\d+) s'
[parameters]
v = [7]
""",
    )
    result = tutti.run("run", "job.toml")
    assert "time_ms = 7000," in result.stdout and "only the exit code is verified" in result.stderr


def test_values_reach_the_program_as_they_are(tutti):
    values = ["a b", "$(touch {x}); `touch y`", "'\"\\", "*", "-n", "é\tz"]
    script = 'test "$1" = "$VALUE" && test "${GONE-unset}" = unset && printf "%s\\n" "$1" >> "$2/seen"'
    tutti.env["GONE"] = "here"
    rows = tune_once_each(tutti, script, values, 'environment = { VALUE = "{mode}", GONE = "" }')
    assert [row["status"] for row in rows.values()] == ["ok"] * len(values)
    assert set(lines_of(tutti, "seen")) == set(values)


FAULTS = """
case $1 in
  hangs) setsid sleep 600 & echo $! >> "$2/pids"; echo $$ >> "$2/pids"; exec sleep 600;;
  forks) setsid sleep 600 & echo $! >> "$2/pids";;
  floods) head -c 80000000 /dev/zero;  echo;;
  floods_for_ever) exec yes;;
  kills_its_group) kill -TERM 0;;
  exits) echo "no luck" >&2; exit 3;;
  says_no_time) exit 0;;
  says_zero) echo "took 0 ms"; exit 0;;
  says_nan) echo "took nan ms"; exit 0;;
  reads) cat;;
esac
printf 'took 1.5D+00 ms\\r\\n' > /dev/stdout
"""


def test_faults_cost_only_their_own_configuration(tutti):
    wanted = {
        "reads": "ok",
        "hangs": "timeout",
        "forks": "ok",
        "floods": "ok",
        "floods_for_ever": "timeout",
        "kills_its_group": "crash",
        "exits": "crash",
        "says_no_time": "wrong_result",
        "says_zero": "wrong_result",
        "says_nan": "wrong_result",
    }
    rows = tune_once_each(tutti, FAULTS, list(wanted), "time_ms = '^took (\\S+) ms$'", "run_timeout = 3")
    assert {mode: row["status"] for mode, row in rows.items()} == wanted
    assert rows["exits"]["message"] == "the program exited with code 3: no luck"
    assert rows["floods"]["time_ms"] == "1.5"
    wait_until(lambda: all(map(has_ended, lines_of(tutti, "pids"))))
    wait_until(lambda: not any(path.is_dir() for path in (tutti.folder / "tmp").iterdir()))


@pytest.mark.parametrize("phase", ["build", "run"])
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_stopped_job(tutti, phase, sent):
    build = 'build = ["sh", "app.sh", "hangs", "{job.folder}"]' if phase == "build" else ""
    script_job(tutti, FAULTS, ["hangs"], build)
    with tutti.start("tune", "job.toml", "-o", "r.h5") as process:
        try:
            wait_until(lambda: (tutti.folder / "pids").exists() and len(lines_of(tutti, "pids")) == 2)
            process.send_signal(sent)
            assert process.wait(timeout=30) == (75 if sent == signal.SIGTERM else -sent)
        finally:
            process.kill()
    wait_until(lambda: all(map(has_ended, lines_of(tutti, "pids"))))


def test_a_run_that_a_scheduler_signals_is_not_blamed(tutti):
    script = 'test -e "$2/pids" && exit 0; echo $PPID $$ > "$2/new"; mv "$2/new" "$2/pids"; exec sleep 600'
    script_job(tutti, script, [1])
    with tutti.start("run", "job.toml") as process:
        wait_until((tutti.folder / "pids").exists)
        for pid in lines_of(tutti, "pids")[0].split():
            os.kill(int(pid), signal.SIGUSR1)
        assert process.communicate(timeout=60)[0].startswith("ok")


def test_verification_by_a_file_and_by_a_command(tutti):
    tutti.write("right.txt", "sum = 1.000, 2\n")
    script = """case $1 in
  same|refused) cp right.txt out.txt;;
  near) echo "sum = 1.0001,   2.0" > out.txt;;
  far) echo "sum = 1.1, 2" | tee right.txt > out.txt;;
  short) echo "sum = 1" > out.txt;;
esac
echo $1"""
    keys = 'expect_files = { "out.txt" = "right.txt" }\nrtol = 1e-3\nverify = ["grep", "-v", "refused"]'
    rows = tune_once_each(tutti, script, ["same", "near", "far", "short", "none", "refused"], keys)
    assert {mode: row["message"] for mode, row in rows.items()} == {
        "same": "",
        "near": "",
        "far": "out.txt is not like right.txt: line 1 has '1.1' in place of '1.000'",
        "short": "out.txt is not like right.txt: line 2 has its end in place of '2'",
        "none": "the program did not write out.txt",
        "refused": "the command that verifies it exited with code 1",
    }


def test_no_verify_skips_the_checks_and_marks_the_results(tutti):
    script_job(tutti, "echo wrong; exit $1", [0, 1], "expect = 'right'", "[measure]\nsamples = 1")
    assert "NOT VERIFIED" in tutti.run("tune", "job.toml", "-o", "r.h5", "--no-verify").stdout
    right, crashing = tutti.rows("r.h5")
    assert (right["status"], right["verified"], crashing["status"]) == ("ok", "false", "crash")


def test_one_that_is_right_only_at_first_does_not_win(tutti):
    script = """echo >> "$2/runs$1"; echo "took $1"
test $1 = 1 && test $(wc -l < "$2/runs1") -gt 5 || echo right"""
    script_job(tutti, script, [2, 1], "time_ms = 'took (.*)'\nexpect = 'right'", "[measure]\nsamples = 1")
    summary = tutti.run("tune", "job.toml", "-o", "r.h5").stdout
    assert "mode=1: right only sometimes" in summary


def test_a_long_program_runs_once_in_the_search_and_once_in_the_final(tutti):
    script = 'echo $1 >> "$2/runs"; sleep 1.6; echo "took $1"'
    script_job(tutti, script, [2, 1], "time_s = 'took (.*)'\nexpect = 'took'")
    assert "verified on 2 launches" in tutti.run("tune", "job.toml", "-o", "r.h5").stdout
    runs = lines_of(tutti, "runs")
    assert runs.count("1") == 2 and runs.count("2") <= 3  # The first is also the drift probe.


@pytest.mark.skipif(not shutil.which("mpicc"), reason="needs mpicc")
def test_an_mpi_program_has_a_job_of_its_own(tutti):
    tutti.write(
        "main.c",
        """#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main() {
    int size;
    if (getenv("SLURM_JOB_ID")) return 1;
    MPI_Init(0, 0);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("%d ranks\\n", size);
    return MPI_Finalize();
}""",
    )
    tutti.write(
        "job.toml",
        """[application]
files = ["main.c"]
build = ["mpicc", "main.c"]
run = ["{'mpirun' if ranks > 1 else ''}", "{'--oversubscribe' if ranks > 1 else ''}",
       "{'-n' if ranks > 1 else ''}", "{ranks if ranks > 1 else ''}", "./a.out"]
expect = '^{ranks} ranks'
[parameters]
ranks = [1, 3]
[measure]
samples = 1
finalists = 0
""",
    )
    tutti.run("tune", "job.toml", "-o", "r.h5", ranks=2, env={"SLURM_JOB_ID": "7"})
    assert [row["message"] for row in tutti.rows("r.h5")] == ["", ""]


@pytest.mark.gpu
def test_the_program_sees_only_its_own_gpu(tutti):
    script = 'nvidia-smi -L | grep -q "UUID: $CUDA_VISIBLE_DEVICES)"'
    script_job(tutti, script, [1])
    assert "ok on NVIDIA" in tutti.run("run", "job.toml", "--backend", "cuda").stdout


@pytest.mark.parametrize(
    ("keys", "line", "cause"),
    [
        ('build = "make all"', 3, "must be a list of words"),
        ('build = ["make", "{tiel}"]', 3, "did you mean 'tile'"),
        ('build = ["make", "{device.ordinal}"]', 3, "device.ordinal"),
        ("time_ms = 'took [0-9]+'", 3, "needs brackets around the number"),
        ("expect = 'sum (4'", 3, "is no regular expression"),
        ("time_ms = '(1)'\ntime_s = '(2)'", 4, "give only one of"),
        ("metrics = { tile = '(1)' }", 3, "already the name of a parameter"),
        ('files = ["mian.c"]', 3, "cannot read 'mian.c'"),
        ('expect_files = { out.txt = "a" }', 3, "in quotes"),
        ("rtol = 0.1", 3, "needs 'expect_files'"),
        ("enviroment = {}", 3, "did you mean 'environment'"),
        ('[kernel]\nfile = "k.c"', 3, "cannot go with [application]"),
        ('[measure]\ncache = "cold"', 4, "is for kernels"),
    ],
)
def test_a_faulty_job_is_refused_by_line(tutti, keys, line, cause):
    tutti.write("job.toml", f'[application]\nrun = ["true", "{{tile}}"]\n{keys}\n[parameters]\ntile = [1, 2]')
    message = tutti.run("check", "job.toml", code=2).stderr
    assert f"job.toml:{line}: " in message and cause in message


def test_an_idle_parameter_and_a_missing_program_are_named(tutti):
    tutti.write("app", "")
    tutti.write("job.toml", '[application]\nfiles = ["app"]\nrun = ["app"]\n[parameters]\ntile = [1, 2]')
    result = tutti.run("run", "job.toml", code=1)
    assert "job.toml:5: nothing uses the parameter 'tile'" in result.stderr
    assert "launch_error" in result.stdout and "write ./app" in result.stdout


def test_three_hundred_flags_are_searched_stored_and_resumed(tutti):
    names = [f"f{k}" for k in range(300)]
    tutti.write("app.sh", 'echo "took $((1000 - 300 * ${8} + 200 * ${200} - 100 * ${300}))"')
    tutti.write(
        "job.toml",
        f"""[application]
files = ["app.sh"]
backend = "host"
run = {json.dumps(["sh", "app.sh", *("{" + name + "}" for name in names)])}
time_ms = 'took (.*)'
expect = 'took'
[parameters]
{chr(10).join(f"{name} = [0, 1]" for name in names)}
[space]
restrictions = ["f0 <= f1", "f2 + f3 < 2"]
[measure]
samples = 1
finalists = 1
""",
    )
    assert int(tutti.run("space", "job.toml", "--count").stdout) == 9 * 2**296
    assert "too many" in tutti.run("space", "job.toml", "--list", code=2).stderr
    assert len(set(tutti.run("space", "job.toml", "--sample", 5).stdout.splitlines())) == 6
    assert f"{9 * 2**296} configurations" in tutti.run("check", "job.toml").stdout
    tutti.run("tune", "job.toml", "-o", "r.h5", "--max-evaluations", 10, "--strategy", "random_sample")
    tutti.run("tune", "job.toml", "-o", "r.h5", "--max-evaluations", 20, "--strategy", "random_sample")
    summary = tutti.run("tune", "job.toml", "-o", "r.h5", "--max-evaluations", 60).stdout
    assert "60 of 1.1e90" in summary and "all 300 parameters 0, false or empty" in summary
    rows = tutti.rows("r.h5")
    assert len({tuple(row[name] for name in names) for row in rows}) == 60
    assert all(row["f0"] <= row["f1"] and "0" in (row["f2"], row["f3"]) for row in rows)
    assert min(float(row["time_ms"]) for row in rows) == 600
    tutti.run("report", "r.h5", "-o", "r.html")
    assert "of 1.1e90" in (tutti.folder / "r.html").read_text()


def test_a_verifier_that_passes_on_an_old_output_is_pointed_out(tutti):
    for name in ("out.dat", "right.dat"):
        tutti.write(name, "42")
    job = """parameters = { x = [1] }
    application = { files = ["*.dat"], run = ["true", "{x}"], verify = ["cmp", "out.dat", "right.dat"] }"""
    summary = tutti.run("tune", tutti.write("job.toml", job), "--backend", "host").stdout
    assert "passes even if the program does not run" in summary

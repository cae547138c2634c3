"""`tune` as users run it: resuming, refusing, stopping and replaying."""

import json
import signal
import subprocess
import time

import pytest
from kernels import argument, write_job

OUTPUT = argument("y", size=256, access="write", expect="i")


def host_job(tutti, values="[1, 2]", rest="", header=""):
    """`x` does not reach the source, so one compile serves every configuration."""
    settings = f"[parameters]\nx = {values}\n{OUTPUT}[measure]\nsamples = 2\nfinalists = 2\n{rest}"
    return write_job(tutti, "host", "float *y", "y[i] = i;", settings, header=header)


def write_table(tutti, size=12, compile_ms=1000):
    cache = {
        f"{a},{b}": {"a": a, "b": b, "time": 1 + (a - 7) ** 2 + (b - 3) ** 2, "compile_time": compile_ms}
        for a in range(size)
        for b in range(size)
    }
    values = {"a": list(range(size)), "b": list(range(size))}
    head = {"device_name": "Card", "kernel_name": "k", "tune_params_keys": ["a", "b"], "tune_params": values}
    return tutti.write("table.json", json.dumps(head | {"objective": "time", "cache": cache}))


def wait_for_rows(tutti, process):
    deadline = time.monotonic() + 120
    while tutti.run("export", "results.h5", "--format", "csv", code=None).stdout.count("\n") < 3:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.2)


def ranks_of(launcher):
    listing = subprocess.run(["ps", "-o", "pid=", "--ppid", str(launcher.pid)], capture_output=True)
    return sorted(map(int, listing.stdout.split()))


def test_resumes_with_more_values_and_refuses_a_changed_header(tutti):
    tutti.write("tile.h", "#define TILE 1\n")
    include = '#include "tile.h"\nenum { tile = TILE * x };\n'
    first = tutti.run("tune", host_job(tutti, header=include))
    assert "Winner" in first.stdout and "2/2" in first.stderr
    before, best = tutti.rows("results.h5"), tutti.best("results.h5")
    assert tutti.run("tune", "job.toml", "--quiet").stderr == ""
    assert (tutti.rows("results.h5"), tutti.best("results.h5")) == (before, best)

    tutti.run("tune", host_job(tutti, "[3, 2, 1]", header=include))
    rows = tutti.rows("results.h5")
    assert [row["time_ms"] for row in rows[:2]] == [row["time_ms"] for row in before]
    assert [row["x"] for row in rows[2:]] == ["3"]

    tutti.write("tile.h", "#define TILE 2\n")
    assert "tile.h" in tutti.run("tune", "job.toml", code=2).stderr
    assert tutti.rows("results.h5") == rows
    tutti.run("tune", "job.toml", "--overwrite", "--max-evaluations", 1)
    assert len(tutti.rows("results.h5")) == 1


def test_bad_input_leaves_old_results_alone_even_with_overwrite(tutti):
    job = host_job(tutti)
    tutti.run("tune", job)
    stored = (tutti.folder / "results.h5").read_bytes()
    text = job.read_text()
    for changed, flags, cause in [
        (text + '[space]\nrestrictions = ["x > 9"]\n', [], "empty"),
        (text + '[space]\nrestrictions = ["x > 1"]\nbaseline = { x = 1 }\n', [], "baseline"),
        (text.replace("size = 256", 'size = "2**45"'), [], "fit"),
        (text, ["--strategy", "brute"], "brute"),
        (text, ["--objective", "time_m"], "time_ms"),
        (text, ["--prior", "absent.h5"], "absent.h5"),
        (text, ["--fraction", "2"], "--fraction"),
        (text, ["--set", "x=7"], "does not have the value"),
        (text, ["--backend", "opencl"], "opencl"),
        (text, ["--workers", "2"], "--replay"),
    ]:
        job.write_text(changed)
        assert cause in tutti.run("tune", job, "--overwrite", *flags, code=2).stderr
        assert (tutti.folder / "results.h5").read_bytes() == stored
        assert len(tutti.rows("results.h5")) == 2


@pytest.mark.parametrize(
    "flags", [["absent.toml"], ["job.toml", "--sed", "1"], ["job.toml", "--set", "n=-1"]]
)
def test_bad_input_under_mpirun_is_said_once(tutti, flags):
    job = host_job(tutti, rest="[constants]\nn = 256\n")
    job.write_text(job.read_text().replace("size = 256", 'size = "n"'))
    assert tutti.run("tune", *flags, ranks=3, code=2).stderr.count("tutti: error:") == 1


def test_stops_early_when_nothing_compiles(tutti):
    job = host_job(tutti, '"range(200)"', header="#error this kernel is broken\n")
    assert "this kernel is broken" in tutti.run("tune", job, code=1).stderr
    assert len(tutti.rows("results.h5")) < 200


@pytest.mark.parametrize(
    ("ranks", "target", "number"),
    [(None, 0, signal.SIGINT), (3, 2, signal.SIGUSR1), (2, 0, signal.SIGTERM)],
)
def test_a_signal_on_any_rank_saves_and_another_count_of_ranks_resumes(tutti, ranks, target, number):
    table = write_table(tutti)
    with tutti.start("tune", "--replay", table, "--replay-speed", 1, ranks=ranks) as process:
        wait_for_rows(tutti, process)
        pid = ranks_of(process)[target] if ranks else process.pid
        subprocess.run(["kill", f"-{number.value}", str(pid), str(pid)], check=True)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 75 and errors.count(number.name) == 1
    saved = tutti.rows("results.h5")
    tutti.run("tune", "--replay", table, "--workers", 5)
    rows = tutti.rows("results.h5")
    assert rows[: len(saved)] == saved and len({(row["a"], row["b"]) for row in rows}) == len(rows) == 144


def test_a_seed_reproduces_a_replay(tutti):
    table = write_table(tutti)

    def order(seed):
        flags = ["--strategy", "genetic_algorithm", "--max-evaluations", 30, "--seed", seed, "--overwrite"]
        tutti.run("tune", "--replay", table, *flags)
        return [(row["a"], row["b"]) for row in tutti.rows("results.h5")]

    assert len(order(1)) == 30 and order(1) == order(1) != order(2)


def test_a_replay_counts_simulated_time_and_takes_our_own_results(tutti):
    flags = ["--strategy", "random_sample", "--time-limit", 10.9, "--workers", 3]
    tutti.run("tune", "--replay", write_table(tutti), *flags, "-o", "some.h5")
    assert len(tutti.rows("some.h5")) == 30
    tutti.run("tune", "--replay", "some.h5", "--maximize")
    assert tutti.best("results.h5")[0]["time_ms"] == max(float(r["time_ms"]) for r in tutti.rows("some.h5"))
    assert "both" in tutti.run("tune", "--replay", "some.h5", "-o", "some.h5", "--overwrite", code=2).stderr


def test_a_prior_leads_the_search_to_the_optimum(tutti):
    table = write_table(tutti, size=30)
    tutti.run("tune", "--replay", table, "--prior", table, "--max-evaluations", 5)
    assert tutti.best("results.h5")[0]["parameters"] == {"a": 7, "b": 3}


def test_a_row_outside_the_narrowed_space_cannot_win(tutti):
    tutti.write("timed.c", "double timed(float* y) { for (int i = 0; i < 256; ++i) y[i] = i; return x; }")
    kernel = '[kernel]\nfile = "timed.c"\nfunction = "timed"\nreturns_time = true\n'
    job = f"{kernel}[parameters]\nx = [1, 2, 3]\n{OUTPUT}[measure]\nfinalists = 0\n"
    tutti.run("tune", tutti.write("job.toml", job))
    narrowed = tutti.run("tune", tutti.write("job.toml", job + '[space]\nrestrictions = ["x > 1"]\n'))
    assert "outside the space" in narrowed.stderr
    assert tutti.best("results.h5")[0]["parameters"] == {"x": 2}


def test_an_unrelated_prior_gets_a_warning(tutti):
    result = tutti.run("tune", host_job(tutti), "--prior", write_table(tutti), "--max-evaluations", 1)
    assert "shares no parameter" in result.stderr

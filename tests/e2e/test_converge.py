"""Ending a search, and its final, when more work would not change the answer."""

import json

import pytest
from harness import ROOT


def write_bowl(tutti):
    """900 recorded configurations, of which a=20, b=7 is the best."""
    values = list(range(30))
    cache = {
        f"{a},{b}": {"a": a, "b": b, "time": 1 + 0.05 * abs(a - 20) + 0.05 * abs(b - 7)}
        for a in values
        for b in values
    }
    header = {"device_name": "GPU", "kernel_name": "k", "problem_size": [1], "objective": "time"}
    space = {"tune_params_keys": ["a", "b"], "tune_params": {"a": values, "b": values}}
    return tutti.write("table.json", json.dumps(header | space | {"cache": cache}))


def test_a_search_converges_says_how_sure_it_is_and_stays_ended(tutti):
    command = ["tune", "--replay", write_bowl(tutti), "--converge"]
    assert "about 95% sure" in tutti.run(*command).stdout
    rows = tutti.rows("results.h5")
    (best,) = tutti.best("results.h5")
    assert (best["parameters"], best["ended_by"]) == ({"a": 20, "b": 7}, "converge")
    assert 95 < len(rows) < 200
    tutti.run(*command)
    assert tutti.rows("results.h5") == rows


def test_the_first_budget_that_is_reached_ends_it(tutti):
    tutti.run("tune", "--replay", write_bowl(tutti), "--converge", "--max-evaluations", 20)
    assert tutti.best("results.h5")[0]["ended_by"] == "max_evaluations"


def test_the_flag_takes_no_sureness(tutti):
    assert "0.99" in tutti.run("tune", "--replay", write_bowl(tutti), "--converge=0.99", code=2).stderr


BOWL = """
kernel = { file = "bowl.c", function = "bowl", returns_time = true }
parameters = { a = "range(10)", b = "range(10)", c = "range(10)" }
arguments = [
    { name = "y", type = "int32", size = 4, access = "write", expect = "i + 1" },
    { name = "distance", type = "int32", value = "(a - 7) ** 2 + (b - 3) ** 2 + (c - 5) ** 2" },
]
"""


def write_host_bowl(tutti, settings):
    source = "double bowl(int* y, int d) { for (int i = 0; i < 4; ++i) y[i] = i + 1; return 1 + 0.02 * d; }"
    tutti.write("bowl.c", source)
    return tutti.write("job.toml", BOWL + settings)


@pytest.mark.parametrize("budget", ["converge = true", "stagnation = 60"])
@pytest.mark.parametrize("wider", [[], ["--set", "a=2,7,9"]])
def test_a_search_that_gave_up_goes_on_in_another_space(tutti, budget, wider):
    job = write_host_bowl(tutti, f"search = {{ {budget} }}")
    tutti.run("tune", job, "--set", "a=0,1,2")
    tutti.run("tune", job, *wider)
    (best,) = tutti.best("results.h5")
    assert (best["parameters"], best["ended_by"]) == ({"a": 7, "b": 3, "c": 5}, budget.split()[0])
    rows = tutti.rows("results.h5")
    tutti.run("tune", job, *wider)
    assert tutti.rows("results.h5") == rows


@pytest.mark.parametrize(
    ("flags", "ending"),
    [
        ([], "converge"),
        (["--converge"], "converge"),
        (["--converge=false"], "space"),
        (["--converge=0"], "space"),
    ],
)
def test_the_flag_can_turn_the_jobs_key_off(tutti, flags, ending):
    tutti.run("tune", write_host_bowl(tutti, "search = { converge = true }"), "--set", "a=0,1", *flags)
    assert tutti.best("results.h5")[0]["ended_by"] == ending


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("search = { converge = 0.01 }", "how sure to be"),
        ("search = { converge = 'true' }", "true, false"),
        ("converge = true", "belongs in [search]"),
        ("measure = { converge = true }", "belongs in [search]"),
        ("search = { screen = true }", "belongs in [measure]"),
        ("measure = { screen = true }", "host code has none"),
        ("measure = { restore = false }", "read_write or scratch"),
    ],
)
def test_a_setting_that_would_not_do_what_was_meant_is_refused(tutti, settings, cause):
    message = tutti.run("check", write_host_bowl(tutti, settings), code=2).stderr
    assert "job.toml:8:" in message and cause in message


def test_every_summary_counts_the_estimates(tutti):
    table = write_bowl(tutti)
    recorded = json.loads(table.read_text())
    for b in range(30):
        recorded["cache"][f"0,{b}"]["tutti_estimate"] = True
    table.write_text(json.dumps(recorded))
    tutti.run("import", table, "-o", "r.h5")
    assert tutti.best("r.h5")[0]["estimates"] == 30
    assert "30 estimates" in tutti.run("best", "r.h5").stdout
    tutti.run("report", "r.h5", "-o", "r.html")
    assert "30 only estimated" in (tutti.folder / "r.html").read_text()


def test_only_auto_can_converge(tutti):
    refusal = tutti.run("tune", "--replay", write_bowl(tutti), "--converge", "--strategy", "pso", code=2)
    assert "stagnation" in refusal.stderr


def test_a_slow_loser_stays_out_of_the_final(tutti):
    tutti.run("tune", ROOT / "tests/cases/slow-loser/job.toml")
    finals = {row["us"]: row["final_status"] for row in tutti.rows("results.h5")}
    assert finals == {"500": "ok", "600": "ok", "2000000": ""}


def test_check_refuses_to_converge_with_another_strategy(tutti):
    job = (ROOT / "tests/cases/slow-loser/job.toml").read_text()
    tutti.write("k.c", (ROOT / "tests/cases/slow-loser/k.c").read_text())
    tutti.write("job.toml", job + 'search = { converge = true, strategy = "pso" }\n')
    assert "stagnation" in tutti.run("check", "job.toml", code=2).stderr


def test_screening_is_refused_where_every_row_is_wanted(tutti):
    job = (ROOT / "tests/cases/slow-loser/job.toml").read_text()
    tutti.write("job.toml", job + "measure = { screen = true, samples = 5 }\n")
    assert "adaptive samples" in tutti.run("check", "job.toml", code=2).stderr


SCALE = """
extern "C" __global__ void scale(float* y, const float* x, int n) {
    const int i = blockIdx.x * block_size_x + threadIdx.x;
    if (i >= n) return;
    float value = x[i];
    const float one = __int_as_float(0x3f800000 + (n & 1));
    for (int k = 0; k < rounds; ++k) value *= one;
    if (!wrong) y[i] += 2 * value;
}
"""
SCALE_JOB = """
kernel = {{ file = "k.cu", function = "scale", problem_size = "n" }}
constants = {{ n = {size} }}
parameters = {{ block_size_x = [64, 128, 256, 512], rounds = {rounds}, wrong = {wrong} }}
search = {{ converge = true }}
arguments = [
    {{ name = "y", type = "float32", size = "n", access = "read_write", fill = 1 }},
    {{ name = "x", type = "float32", size = "n", fill = "random" }},
    {{ name = "count", type = "int32", value = "n" }},
]
"""


@pytest.mark.gpu
def test_a_slow_reference_changes_no_verdict_and_a_short_kernel_goes_unrestored(tutti):
    tutti.write("k.cu", SCALE)
    tutti.write(
        "r.c",
        "#include <unistd.h>\nvoid r(float* y, const float* x, int n) {"
        " sleep(3); for (int i = 0; i < n; ++i) y[i] += 2 * x[i]; }\n",
    )
    job = SCALE_JOB.format(size=1 << 18, rounds=[1, 2, 3, 4], wrong=[0, 1])
    tutti.write("job.toml", job + 'verify = { reference = { file = "r.c", function = "r" } }\n')
    tutti.run("tune", "job.toml")
    rows = tutti.rows("results.h5")
    assert {(row["wrong"], row["status"]) for row in rows} == {("0", "ok"), ("1", "wrong_result")}
    assert len(rows) == 32
    assert tutti.best("results.h5")[0]["extras"]["restored"] is False


@pytest.mark.gpu
def test_long_losers_are_estimated_and_the_winner_is_measured(tutti):
    tutti.write("k.cu", SCALE)
    tutti.write(
        "job.toml", SCALE_JOB.format(size=1 << 23, rounds=[40000 * k for k in range(1, 7)], wrong=[0])
    )
    tutti.run("tune", "job.toml")
    estimates = [row for row in tutti.rows("results.h5") if row["estimate"] == "true"]
    assert estimates and all(row["samples"] == "0" for row in estimates)
    assert tutti.best("results.h5")[0]["parameters"]["rounds"] == 40000

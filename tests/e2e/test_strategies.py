"""Strategies through `tune --replay` and `compare-strategies`, on small tables of our own."""

import csv
import io
import itertools
import json
import math
import sys

import pytest
from harness import PUBLIC_DATA, ROOT

PARAMETERS = {"block": list(range(16, 257, 16)), "tile": [1, 2, 3, 4, 6, 8], "layout": ["row", "column"]}
EXAMPLE = ROOT / "scripts" / "example_strategy.py"


def write_table(tutti, name="table.json", scale=1.0, kernel="blur"):
    """Its optimum takes `scale` ms, at block 96, tile 4, column. Every trial takes a second."""
    cache = {}
    for block, tile, layout in itertools.product(*PARAMETERS.values()):
        if block * tile > 1024:
            continue
        time = scale * (1 + abs(math.log(block / 96)) + abs(math.log(tile / 4)) / 2 + 0.3 * (layout == "row"))
        row = {"block": block, "tile": tile, "layout": layout, "compile_time": 900, "benchmark_time": 100}
        cache[f"{block},{tile},{layout}"] = row | {"time": "RuntimeFailedConfig" if tile == 3 else time}
    head = {"device_name": name, "kernel_name": kernel, "problem_size": [1024], "objective": "time"}
    table = head | {"tune_params_keys": list(PARAMETERS), "tune_params": PARAMETERS, "cache": cache}
    return tutti.write(name, json.dumps(table))


def replay(tutti, *flags, output="r.h5"):
    tutti.run("tune", "--replay", write_table(tutti), "-o", output, *flags)
    return tutti.rows(output)


def tried(rows):
    return [tuple(row[name] for name in PARAMETERS) for row in rows]


def best_ms(rows):
    return min(float(row["time_ms"]) for row in rows if row["status"] == "ok")


def compare(tutti, *flags):
    return list(csv.DictReader(io.StringIO(tutti.run("compare-strategies", "--csv", *flags).stdout)))


def external(*words):
    command = [flag for word in (sys.executable, *words) for flag in ("--strategy-command", word)]
    return ["--strategy", "external", *command]


@pytest.mark.parametrize("strategy", [["--strategy", "auto"], ["--strategy", "pso"], external(EXAMPLE)])
def test_a_seed_reproduces_a_search_and_a_resumed_one_repeats_nothing(tutti, strategy):
    first = tried(replay(tutti, *strategy, "--max-evaluations", 25))
    assert tried(replay(tutti, *strategy, "--max-evaluations", 25, output="again.h5")) == first
    resumed = replay(tutti, *strategy, "--max-evaluations", 70, "--workers", 4)
    assert tried(resumed)[:25] == first
    assert len(set(tried(resumed))) == len(resumed) == 70
    assert best_ms(resumed) == pytest.approx(1)


def test_a_prior_guides_and_every_time_is_measured(tutti):
    prior = write_table(tutti, "other.json", scale=50)
    assert best_ms(replay(tutti, "--prior", prior, "--max-evaluations", 2)) == pytest.approx(1)


def test_every_strategy_is_compared_and_exhausts_the_table(tutti):
    rows = compare(tutti, write_table(tutti), "--seeds", 1, "--at", 1, "--at", 1000, "--in-flight", 8)
    assert len(rows) == 16
    for row in rows:
        assert float(row["frac_1"]) < float(row["frac_1000"]) == 1
        assert float(row["seconds"]) == pytest.approx(math.ceil(170 / 8), abs=1.5), row


def test_scores_agree_with_tune_and_do_not_depend_on_threads(tutti):
    runs = [replay(tutti, "--max-evaluations", 9, "--seed", seed, output=f"{seed}.h5") for seed in (4, 5)]
    for threads in (1, 2):
        flags = ["--seed", 4, "--seeds", 2, "--at", 9, "--at-seconds", 5.5, "--threads", threads]
        (row,) = compare(tutti, "table.json", "--strategy", "auto", *flags)
        for column, count in (("frac_9", 9), ("frac_5.5s", 5)):
            assert float(row[column]) == pytest.approx(
                sum(0.5 / best_ms(run[:count]) for run in runs), abs=1e-5
            )


def test_tuned_priors_beat_shuffled_ones(tutti):
    flags = [write_table(tutti), write_table(tutti, "b.json", scale=3), "--strategy", "auto", "--at", 1]
    flags += ["--seeds", 2, "--prior-size", 40, "--each", "--priors"]
    tuned, shuffled = compare(tutti, *flags, "tuned"), compare(tutti, *flags, "shuffled")
    assert [row["table"] for row in tuned] == ["table", "b", "mean"]
    assert float(shuffled[-1]["frac_1"]) < float(tuned[-1]["frac_1"]) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--strategy", "psoo"], "did you mean 'pso'"),
        (["--strategy", "pso:popsiz=5"], "did you mean 'popsize'"),
        (["--strategy", "pso:popsize=2.5"], "takes a whole number from 4 to 1000"),
        (["--strategy", "pso:popsize"], "NAME:OPTION=VALUE"),
        (["--strategy", "minimize:method=BFGS"], "one of Powell, Nelder-Mead"),
        (["--strategy", "mls:order=tyle"], "did you mean 'tile'"),
        (["--strategy", "random_sample:fraction=0"], "above 0"),
        (["--strategy", "external"], "--strategy-command"),
        (["--strategy", "external", "--strategy-command", "./absent"], "could not be started"),
        (["--at", "0"], "--at takes a whole number above 0"),
        (["--seeds", "0"], "--seeds takes a count"),
        (["--priors", "tuned"], "another table of kernel 'blur'"),
    ],
)
def test_bad_usage_is_explained(tutti, flags, message):
    assert message in tutti.run("compare-strategies", write_table(tutti), *flags, code=2).stderr


PROGRAM = """
import json, sys, time
good = dict(block=96, tile=4, layout="column")
def send(**message): print(json.dumps(message), flush=True)
def propose(*configurations): send(type="propose", configurations=configurations)
for line in sys.stdin:
    if json.loads(line)["type"] == "ask":
        {}
"""


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("propose(good)", "which was proposed, claimed or told before"),
        ("propose(good | dict(block=256, tile=8))", "not a valid configuration"),
        ("propose(good | dict(block=17))", "does not list"),
        ("propose(good | dict(tyle=1))", "did you mean 'tile'"),
        ("propose(dict(block=96))", "without 'tile'"),
        ("propose()", "proposed nothing"),
        ("send(type='propose')", 'a list as "configurations"'),
        ("print('hello', flush=True)", "no JSON object"),
        ("1 / 0", "ZeroDivisionError"),
        ("time.sleep(100)", "did not answer within 0.2 s"),
    ],
)
def test_a_faulty_external_strategy_is_explained(tutti, reply, message):
    flags = external(tutti.write("faulty.py", PROGRAM.format(reply)))
    flags += ["--strategy-option", "timeout=0.2"] if "sleep" in reply else []
    assert message in tutti.run("tune", "--replay", write_table(tutti), *flags, code=2).stderr


@pytest.mark.parametrize("clock", [[], ["--replay-speed", 1000]])
def test_an_external_strategy_can_filter_and_end_the_search(tutti, clock):
    reply = (
        "send(type='filter', configurations=[good, good | dict(block=256, tile=8), good | dict(tile=5)]); "
        "left = json.loads(input())['configurations']; propose(*left) if left else send(type='done')"
    )
    rows = replay(tutti, *external(tutti.write("once.py", PROGRAM.format(reply))), *clock)
    assert tried(rows) == [("96", "4", "column")]


def test_what_an_external_strategy_logs_is_passed_on(tutti):
    reply = "print('thinking {hard}', file=sys.stderr, flush=True); send(type='done')"
    flags = [write_table(tutti), *external(tutti.write("chatty.py", PROGRAM.format(reply)))]
    assert "thinking {hard}" in tutti.run("tune", "--replay", *flags, code=1).stderr
    assert "thinking {hard}" in tutti.run("compare-strategies", *flags, "--seeds", 1).stderr


def test_auto_beats_chance_on_a_real_space(tutti):
    table = PUBLIC_DATA / "replay" / "convolution_milo_MI250X.json.gz"
    if not table.exists():
        pytest.skip(f"needs {table}")
    auto, chance = compare(
        tutti, table, "--strategy", "auto", "--strategy", "random_sample", "--seeds", 3, "--at", 100
    )
    assert float(auto["frac_100"]) > max(0.9, float(chance["frac_100"]))

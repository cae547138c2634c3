"""Ending a search, and its final, when more work would not change the answer."""

import json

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


def test_only_auto_can_converge(tutti):
    refusal = tutti.run("tune", "--replay", write_bowl(tutti), "--converge", "--strategy", "pso", code=2)
    assert "stagnation" in refusal.stderr


def test_a_slow_loser_stays_out_of_the_final(tutti):
    tutti.run("tune", ROOT / "tests/cases/slow-loser/job.toml")
    finals = {row["us"]: row["final_status"] for row in tutti.rows("results.h5")}
    assert finals == {"500": "ok", "600": "ok", "2000000": ""}

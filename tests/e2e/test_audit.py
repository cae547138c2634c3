"""A configuration that is right only sometimes wins no campaign."""

import shutil

import h5py
import pytest
from harness import ROOT


def copy_case(tutti, name):
    shutil.copytree(ROOT / "tests/cases" / name, tutti.folder, dirs_exist_ok=True)
    return tutti.folder / "job.toml"


def winners(tutti):
    return [best["parameters"] for best in tutti.best("results.h5")]


@pytest.mark.parametrize("settings", ["", "measure = { finalists = 0 }\n"])
def test_a_kernel_that_is_seldom_wrong_does_not_win(tutti, settings):
    job = copy_case(tutti, "sometimes-wrong")
    job.write_text(job.read_text() + settings)
    # At the case's 2%, a few hundred launches would all be right once in a while.
    source = tutti.folder / "k.c"
    source.write_text(source.read_text().replace("draw % 100 < 2", "draw % 100 < 8"))
    tutti.run("tune", job)
    assert winners(tutti) == [{"v": 0}]
    assert tutti.best("results.h5")[0]["audit_launches"] >= 100
    tutti.run("tune", job, "--retry", "wrong_result")
    assert winners(tutti) == [{"v": 0}]


@pytest.mark.parametrize("case", ["host-race", pytest.param("race", marks=pytest.mark.gpu)])
def test_a_race_that_shows_at_one_size_wins_at_none(tutti, case):
    tutti.run("tune", copy_case(tutti, case))
    assert winners(tutti) == [{"barrier": 1}] * 3


def test_a_new_size_takes_the_crown_from_a_finished_campaign(tutti):
    job = copy_case(tutti, "host-race")
    text = job.read_text()
    job.write_text(text.replace("256, 4096, 65536", "256"))
    tutti.run("tune", job)
    assert winners(tutti) == [{"barrier": 0}]
    job.write_text(text.replace("256, 4096, 65536", "256, 65536"))
    assert "right only sometimes" in tutti.run("tune", job).stdout
    assert winners(tutti) == [{"barrier": 1}] * 2


def test_one_that_is_always_wrong_at_another_size_wins_with_a_caution(tutti):
    job = copy_case(tutti, "host-race")
    source = tutti.folder / "k.c"
    source.write_text(source.read_text().replace(" && launches++ % 2 == 0", ""))
    assert "the winner is right here, but gives wrong_result" in tutti.run("tune", job).stdout
    assert winners(tutti) == [{"barrier": 0}, {"barrier": 0}, {"barrier": 1}]


@pytest.mark.gpu
def test_the_sanitizer_rules_out_a_race_that_never_shows(tutti):
    job = copy_case(tutti, "race")
    job.write_text(job.read_text().replace("256, 4096, 65536", "256"))
    tutti.run("tune", job)
    tutti.run("tune", job, "--sanitize")
    assert winners(tutti) == [{"barrier": 1}]


def test_a_job_that_was_finished_without_audits_is_left_alone_until_it_is_sanitized(tutti):
    job = copy_case(tutti, "host-race")
    job.write_text(job.read_text().replace("256, 4096, 65536", "256"))
    tutti.run("tune", job)
    with h5py.File(tutti.folder / "results.h5", "r+") as file:
        del file["campaigns/0/notes"], file["campaigns/0/leaders/extras"]
    rows = tutti.rows("results.h5")
    for _ in range(2):
        assert "Winner" in tutti.run("tune", job).stdout
        assert tutti.rows("results.h5") == rows
    tutti.run("tune", job, "--sanitize")
    winner = tutti.best("results.h5")[0]
    assert winner["audit_launches"] > 0 and winner["sanitized"]


def small_job(tutti, body, rest=""):
    tutti.write("k.c", f"double k(float* y, int count) {{ {body} return 3 - v; }}")
    return tutti.write(
        "job.toml",
        f"""
        kernel = {{ file = "k.c", function = "k", returns_time = true }}
        constants = {{ n = 64 }}
        parameters = {{ v = [1, 2] }}
        {rest}
        [[arguments]]
        name = "y"
        type = "float32"
        size = "n"
        access = "write"
        [[arguments]]
        name = "count"
        type = "int32"
        value = "n"
        """,
    )


def test_a_race_that_shows_only_on_an_extra_size_is_found(tutti):
    body = """static int calls;
        for (int i = 0; i < count; ++i) y[i] = i;
        if (v == 2 && count == 33 && ++calls % 2 == 0) y[32] = 9;"""
    tutti.run("tune", small_job(tutti, body, "verify = { extra_sizes = [{ n = 33 }] }"))
    assert tutti.best("results.h5")[0]["parameters"] == {"v": 1}


def test_small_values_under_the_default_tolerance_are_pointed_out(tutti):
    body = "for (int i = 0; i < count; ++i) y[i] = i % 4 ? -1e9f * (1 + i) : 1 + i;"
    assert "zeros would pass for the smallest 25%" in tutti.run("tune", small_job(tutti, body)).stdout

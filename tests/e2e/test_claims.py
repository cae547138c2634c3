"""Output claims no more than was measured."""

import json
import shutil
import subprocess

import pytest
from harness import ROOT
from other_tuners import cache, imported

CASES = ROOT / "tests/cases"
JOB = """
kernel = {{ file = "k.c", function = "{name}", returns_time = true }}
constants = {{ n = 8 }}
parameters = {{ x = [1, 2, 3] }}
arguments = [
    {{ name = "y", type = "int32", size = "n", access = "write", expect = "{value}" }},
    {{ name = "count", type = "int32", value = "n" }},
]
"""
KERNEL = "float {name}(int* y, int n) {{ for (int i = 0; i < n; ++i) y[i] = {value}; return {time}; }}"
TIMES = [1, 2, 3, 4, 5, 6]


def write(tutti, name="k", value="i + 1", time="n == 8 ? x : 4 - x"):
    tutti.write("k.c", KERNEL.format(name=name, value=value, time=time))
    return tutti.write("job.toml", JOB.format(name=name, value=value))


def scored(name, values, **header):
    rows = [{"x": time, "time": time, name: value} for time, value in zip(TIMES, values, strict=False)]
    return cache(rows, ["x"], objective=name, **header)


def test_equal_programs_show_no_gain(tutti):
    for _ in range(4):
        summary = tutti.run("tune", CASES / "misspelt-parameter/job.toml", "--overwrite").stdout
        assert "none: " in summary and "x over" not in summary
        assert "GPU" not in summary and "compile-only" not in summary
        (best,) = tutti.best("results.h5")
        assert best["gain_verdict"] == "none" and best["gain"] >= 1


def test_an_imported_rate_is_maximised_unless_told(tutti):
    for flags, winner in [([], 1), (["--maximize"], 1), (["--minimize"], 2)]:
        tutti.run("import", CASES / "imported-rate/cache.json", "-o", "r.h5", "--overwrite", *flags)
        assert tutti.best("r.h5")[0]["parameters"] == {"a": winner}
    tutti.run("import", "r.h5", "-o", "mended.h5", "--maximize")
    assert tutti.best("mended.h5")[0]["parameters"] == {"a": 1}


@pytest.mark.parametrize(
    ("name", "values", "maximize"),
    [
        ("GFLOPS/W", [1, 3, 2], True),
        ("pixels_per_s", [1, 3, 2], True),
        ("energy efficiency", [1, 3, 2], True),
        ("ns/element", [1, 3, 2], False),
        ("J/GFLOP", [1, 3, 2], False),
        ("power", [9, 8, 7, 6, 5, 4], False),
        ("mlups", [10, 5], True),
        ("score", [9, 8, 7, 6, 5, 4], True),
        ("score", [4, 5, 6, 7, 8, 9], False),
    ],
)
def test_name_and_data_give_the_direction(tutti, name, values, maximize):
    (best,) = tutti.best(imported(tutti, scored(name, values)))
    assert (best["objective"], best["maximize"]) == (name, maximize)


@pytest.mark.parametrize(
    ("name", "values"), [("score", [3, 9, 1, 7, 2, 8]), ("a/b", [1, 3]), ("inverse_time", [6, 3, 2])]
)
def test_a_doubtful_direction_is_asked_for(tutti, name, values):
    tutti.write("in.json", json.dumps(scored(name, values)))
    for command in ["import", "merge"]:
        assert "--maximize or --minimize" in tutti.run(command, "in.json", "-o", "r.h5", code=2).stderr
    tutti.run("import", "in.json", "-o", "r.h5", "--maximize")
    assert tutti.best("r.h5")[0]["metrics"][name] == max(values)


def test_a_doubt_stops_nothing_that_can_do_without_the_direction(tutti):
    document = scored("score", [3, 9, 1, 7, 2, 8])
    tutti.run("merge", imported(tutti, document, options=["--maximize"]), "r.json", "-o", "m.h5")
    assert tutti.best("m.h5")[0]["parameters"] == {"x": 2}
    replay = tutti.run("tune", "--replay", "r.json", "-o", "replay.h5")
    assert "so time is its objective" in replay.stderr and "Advice" not in replay.stdout
    tutti.run("tune", write(tutti), "--prior", "r.json")


def test_direction_flags_that_cannot_apply_are_refused(tutti):
    tutti.write("in.json", json.dumps(cache()))
    for flags, cause in [(["--maximize"], "objective is time"), (["--maximize", "--minimize"], "not both")]:
        assert cause in tutti.run("import", "in.json", "-o", "r.h5", *flags, code=2).stderr


def test_compare_takes_versions_and_imports_of_one_kernel_but_no_other(tutti):
    tutti.run("tune", write(tutti), "-o", "a.h5")
    tutti.run("tune", write(tutti, time="x / 2.0"), "-o", "version.h5")
    assert "B is 2.000x as fast" in tutti.run("compare", "a.h5", "version.h5").stdout
    exported = tutti.run("export", "a.h5", "--format", "kernel-tuner").stdout
    tutti.run("compare", "a.h5", imported(tutti, exported))
    for change, cause in [({"name": "other"}, "B is 'other'"), ({"value": "2 * i"}, "expected of 'y'")]:
        tutti.run("tune", write(tutti, **change), "-o", "b.h5", "--overwrite")
        refusal = tutti.run("compare", "a.h5", "b.h5", code=2)
        assert cause in refusal.stderr and "--different-kernels" in refusal.stderr and not refusal.stdout
        assert cause in tutti.run("compare", "a.h5", "b.h5", "--different-kernels").stdout


def test_results_that_differ_in_a_constant_merge(tutti):
    job = write(tutti)
    for n in [8, 32]:
        tutti.run("tune", job, "--set", f"n={n}", "-o", f"{n}.h5")
    tutti.run("merge", "8.h5", "32.h5", "8.h5", "-o", "m.h5")
    found = [(best["problem"], best["parameters"], best["basis"]) for best in tutti.best("m.h5")]
    assert found == [({"n": 8}, {"x": 1}, "final"), ({"n": 32}, {"x": 3}, "final")]
    rows = sorted((row["n"], row["x"]) for row in tutti.rows("m.h5"))
    assert rows == [(n, x) for n in ["32", "8"] for x in "123"]

    tutti.run("export", "m.h5", "--format", "header", "-o", "tuned.h")
    tutti.write(
        "app.c",
        '#include "tuned.h"\n'
        "int main(void) { return 10 * k_lookup(0, 0, 8).config.x + k_lookup(0, 0, 32).config.x; }\n",
    )
    subprocess.run(["cc", "app.c", "-o", "app"], cwd=tutti.folder, check=True)
    assert subprocess.run([tutti.folder / "app"]).returncode == 13

    job.write_text(job.read_text().replace("n = 8", "n = [8, 32]"))
    tutti.run("tune", job, "-o", "m.h5")
    assert len(tutti.rows("m.h5")) == 6


def test_status_knows_of_a_queued_job(tutti):
    line = f"812|PENDING|Resources|tutti:{tutti.folder.resolve()}/r.h5"
    tutti.write("bin/squeue", f"#!{shutil.which('sh')}\necho '{line}'\n").chmod(0o755)
    env = {"PATH": f"{tutti.folder}/bin:{tutti.env['PATH']}"}
    assert "812 is pending (Resources)" in tutti.run("status", "r.h5", env=env).stdout
    status = json.loads(tutti.run("status", "r.h5", "--json", env=env).stdout)
    assert (status["state"], status["slurm_job"], status["evaluated"]) == ("queued", "812", 0)
    tutti.run("status", "other.h5", env=env, code=2)
    text = tutti.run("status", imported(tutti, cache()), env=env).stdout
    assert "812 is pending" in text and "4 of 4" in text

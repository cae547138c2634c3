"""What is computed from a constant follows --set and extra_sizes."""

import pytest

JOB = """
[kernel]
file = "k.c"
function = "k"

[constants]
w = 4
area = "w * w"
n = "area"

[[arguments]]
name = "y"
type = "int32"
size = "n"
access = "write"
{expect}

[[arguments]]
name = "count"
type = "int32"
value = "n"

{extra}
"""
TILES = '[parameters]\ntile = "range(1, w + 1)"\n'
RIGHT_IF_EVEN = "void k(int* y, int count) { for (int i = 0; i < count; ++i) y[i] = i + count % 2; }"


def write(tutti, extra=TILES, expect='expect = "i"'):
    tutti.write("k.c", RIGHT_IF_EVEN)
    tutti.write("job.toml", JOB.format(extra=extra, expect=expect))


def test_derived_values_follow_set(tutti):
    write(tutti)
    assert tutti.run("space", "job.toml", "--count", "--set", "w=7").stdout == "7\n"
    assert "Problem: w=5, area=25, n=25\n" in tutti.run("source", "job.toml", "--set", "w=5").stdout
    tutti.run("run", "job.toml", "--set", "w=5", code=1)
    tutti.run("tune", "job.toml", "--set", "w=2")
    assert {row["tile"] for row in tutti.rows("results.h5")} == {"1", "2"}
    winner = ["source", "job.toml", "--results", "results.h5"]
    assert "Problem: w=2, area=4, n=4\n" in tutti.run(*winner).stdout
    assert "Problem: w=4, area=16, n=16\n" in tutti.run(*winner, "--set", "w=4").stdout


@pytest.mark.parametrize(("size", "code"), [("w = 5", 1), ("w = 5, n = 6", 0)])
def test_derived_constants_follow_extra_sizes(tutti, size, code):
    write(tutti, TILES + f"[verify]\nextra_sizes = [{{ {size} }}]")
    tutti.run("tune", "job.toml", code=code)


@pytest.mark.parametrize("command", ["check", "tune"])
def test_an_extra_size_cannot_resize_a_data_file(tutti, command):
    write(tutti, TILES + "[verify]\nextra_sizes = [{ w = 6 }]", 'expect_file = "y.npy"')
    message = "'extra_sizes' with w=6, area=36, n=36 changes the size of 'y', which y.npy fixes"
    assert message in tutti.run(command, "job.toml", code=2).stderr


def test_a_job_without_parameters_runs_but_is_not_tuned(tutti):
    write(tutti, "")
    assert "1 configuration;" in tutti.run("check", "job.toml").stdout
    tutti.run("run", "job.toml")
    tutti.run("run", "job.toml", "--set", "w=5", code=1)
    assert "nothing to tune" in tutti.run("tune", "job.toml", code=2).stderr


def test_source_shows_swapped_arrays_and_steps(tutti):
    write(
        tutti,
        """
        [[arguments]]
        name = "z"
        type = "int32"
        size = "n"
        access = "scratch"
        [[arguments]]
        name = "s"
        type = "int32"
        value = "w * step"
        [[stages]]
        arguments = ["y", "s"]
        repeat = 3
        swap = ["y", "z"]
        [[stages]]
        arguments = ["y", "count"]
        """,
    )
    lines = tutti.run("source", "job.toml", "--set", "w=2").stdout.splitlines()
    launches = [line.removeprefix("// Launch: ") for line in lines if "Launch" in line]
    assert launches == ["k(y, s = 0)", "k(z, s = 2)", "k(y, s = 4)", "k(z, count)"]


def problems_in(tutti, results="results.h5"):
    return sorted({(row["w"], row["tile"], row["status"]) for row in tutti.rows(results)})


@pytest.mark.parametrize("values", ["2,4", "[2, 4]", " 2 , 4,2"])
def test_set_takes_a_list_and_derived_constants_follow_each_value(tutti, values):
    write(tutti, "[parameters]\ntile = [1, 2, 3]")
    tutti.run("tune", "job.toml", "--set", f"w={values}", "--set", "tile=1,3")
    assert problems_in(tutti) == [(w, tile, "ok") for w in "24" for tile in "13"]


def test_every_command_takes_lists(tutti):
    write(tutti, "[parameters]\ntile = [1, 2, 3]\nkind = ['a', 'b', 'a,b']")
    count = ["space", "job.toml", "--count", "--set"]
    assert [tutti.run(*count, pin).stdout for pin in ("tile=1,3", "kind=a,b", "kind=[a,b]", "kind=b,a")] == [
        "6\n",
        "3\n",
        "6\n",
        "6\n",
    ]
    runs = tutti.run("run", "job.toml", "--set", "tile=2,3", "--set", "w=2,5", code=1).stdout
    assert (runs.count("ok on"), runs.count("wrong_result on")) == (2, 2)
    assert tutti.run("check", "job.toml", "--set", "tile=2,3").stdout.count("compiles") == 2
    assert "one value" in tutti.run("source", "job.toml", "--set", "tile=2,3", code=2).stderr
    assert "does not have the value 7" in tutti.run("tune", "job.toml", "--set", "tile=2,7", code=2).stderr
    assert "'x' is not a value" in tutti.run("tune", "job.toml", "--set", "w=2,x", code=2).stderr


def test_a_constant_gains_values_on_a_resume(tutti):
    write(tutti, "[parameters]\ntile = [1]")
    tutti.run("tune", "job.toml")
    first = tutti.rows("results.h5")[0]["time_ms"]
    assert "give the constant both values" in tutti.run("tune", "job.toml", "--set", "w=2", code=2).stderr
    tutti.run("tune", "job.toml", "--set", "w=2,6")
    tutti.run("tune", "job.toml", "--set", "w=8")
    tutti.run("tune", "job.toml")
    assert problems_in(tutti) == [(w, "1", "ok") for w in "2468"]
    assert [row["time_ms"] for row in tutti.rows("results.h5") if row["w"] == "4"] == [first]


def test_pinned_configurations_are_still_verified_against_the_baseline(tutti):
    write(tutti, "[parameters]\ntile = [1, 2, 3]\n[space]\nbaseline = { tile = 1 }", expect="")
    tutti.write(
        "k.c", "void k(int* y, int count) { for (int i = 0; i < count; ++i) y[i] = i + (tile == 2); }"
    )
    tutti.run("tune", "job.toml", "--set", "tile=2,3", "-o", "some.h5")
    assert {(row["tile"], row["status"]) for row in tutti.rows("some.h5")} == {
        ("2", "wrong_result"),
        ("3", "ok"),
    }
    tutti.run("tune", "job.toml", "--set", "tile=1", "-o", "rest.h5")
    tutti.run("merge", "some.h5", "rest.h5", "-o", "all.h5")
    assert len(tutti.rows("all.h5")) == 3
    assert tutti.best("all.h5")[0]["baseline"]["parameters"] == {"tile": 1}

"""What `export` gives an application. tests/package/test_runtime.py launches bundles."""

import itertools
import math
import shutil
import subprocess

import h5py
import pytest
from harness import ROOT

CASES = ROOT / "tests/cases/deployment"
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wfloat-equal", "-pedantic", "-Werror"]
EXACT, NEAREST_SIZE, NONE = 0, 2, 5
SHOW = """#include <stdio.h>
int k_launch, k_row, k_min; /* The application's own. */
#include "tuned.h"
#define SHOW(choice, value) { const k_choice c = choice; printf("%d %ld\\n", (int)c.match, (long)(value)); }
static inline k_choice with_n(const char* device, long long n) {
    k_tuned_problem problem = k_first_problem();
    problem.n = n;
    return k_lookup_problem(device, 0, problem);
}
"""


def printed(tutti, body, start=SHOW):
    """By a program around the header of r.h5, in C and in C++. DEVICE is the one that was tuned."""
    tutti.run("export", "r.h5", "--format", "header", "-o", "tuned.h")
    device = tutti.best("r.h5")[0]["device"]
    tutti.write("app.c", f'{start}#define DEVICE "{device}"\nint main(void) {{\n{body}\nreturn 0;\n}}\n')
    subprocess.run(["c++", "-std=c++11", *STRICT, "-fsyntax-only", "app.c"], cwd=tutti.folder, check=True)
    subprocess.run(["cc", "-std=c99", *STRICT, "app.c", "-o", "app"], cwd=tutti.folder, check=True)
    return subprocess.check_output([tutti.folder / "app"], text=True)


def shown(tutti, body):
    return [tuple(map(int, line.split())) for line in printed(tutti, body).splitlines()]


def forget_programs(tutti):
    with h5py.File(tutti.folder / "r.h5", "r+") as file:
        del file["attachments"], file["campaigns/0/notes"]


def test_the_lookup_obeys_the_restrictions_at_the_size_asked_for(tutti):
    tutti.run("tune", CASES / "restricted-size/job.toml", "-o", "r.h5")
    sizes = [64, 72, 128, 71]
    body = "".join(
        f"SHOW({call}(DEVICE, {n}), c.config.tile);" for call in ["LOOKUP", "with_n"] for n in sizes
    )
    expected = [(EXACT, 64), (NEAREST_SIZE, 8), (NEAREST_SIZE, 64), (NONE, 64)]
    assert shown(tutti, "#define LOOKUP(device, n) k_lookup(device, 0, n)\n" + body) == 2 * expected
    assert "host code" in tutti.run("export", "r.h5", "--format", "bundle", "-o", "k.bundle", code=2).stderr
    assert not (tutti.folder / "k.bundle").exists()


def test_a_size_that_follows_a_parameter_is_looked_up_by_its_constant(tutti):
    tutti.run("tune", CASES / "size-from-parameter/job.toml", "-o", "r.h5")
    covered = "(int)(c.launch[0].grid[0] * c.launch[0].block[0]) * c.config.per"
    calls = ["with_n(DEVICE, 256)", "with_n(DEVICE, 512)", "k_lookup(DEVICE, 0)"]
    body = "".join(f"SHOW({call}, {covered});" for call in calls)
    assert shown(tutti, body) == [(EXACT, 256), (NEAREST_SIZE, 512), (EXACT, 256)]


def test_the_header_holds_the_source_that_was_timed(tutti):
    case = shutil.copytree(CASES / "rewritten-pragma", tutti.folder / "case")
    tutti.run("tune", case / "job.toml", "-o", "r.h5")
    start = '#include <stdio.h>\n#include "tuned.h"\n'
    source = printed(tutti, "fputs(k_lookup(DEVICE, 0, 64).source, stdout);", start)
    assert "#pragma unroll steps" not in source
    (case / "k.cl").write_text(source)
    job = (case / "job.toml").read_text()
    tutti.run("run", tutti.write("case/plain.toml", job.replace("parameters = { steps = [0] }", "")))


def host_job(tutti, constants, rest, kernel=""):
    tutti.write("k.c", "void k(int* y) { y[0] = x; }\n")
    arguments = 'arguments = [{ name = "y", type = "int32", size = 1, access = "write", expect = 3 }]'
    kernel = f'kernel = {{ file = "k.c", function = "k"{kernel} }}'
    lines = [kernel, f"constants = {{ {constants} }}", "parameters = { x = [3] }", arguments, rest]
    tutti.run("tune", tutti.write("job.toml", "\n".join(lines)), "-o", "r.h5")


def test_the_header_computes_as_python_does(tutti):
    formulas = [
        "(n - 20) // x + (n - 20) % 7 + 7 % (-1 - n) + 40",
        "(n & 12 | 1) ^ n >> 1 << x",
        "min(n, 9, 2 * x) + max([n / 4, x]) // 1 + abs(10 - n) + int(-n / 5) + 20",
        "ceil(log2(n)) + floor(log2(n)) + 2 ** (n % 5) + ~n + 50",
        "(n % 2 and 7) + (n % 3 or 5) + (not n % 4)",
        "(4 < n <= 9 != n) + (n in (1, x, 8)) + (n not in range(5))",
        "area if n > 8 else ceil(n / x) - 1",
    ]
    stages = ", ".join(f'{{ repeat = "{formula}" }}' for formula in formulas)
    host_job(tutti, 'n = 1, area = "n * n"', f"stages = [{stages}]")
    body = "int n, k; for (n = 1; n < 34; ++n) for (k = 0; k < K_STAGE_COUNT; ++k) "
    found = [value for _, value in shown(tutti, body + "SHOW(with_n(DEVICE, n), c.launch[k].repeat);")]
    pairs = itertools.product(range(1, 34), formulas)
    names = {"x": 3, "ceil": math.ceil, "floor": math.floor, "log2": math.log2}
    assert found == [eval(formula, names | {"n": n, "area": n * n}) for n, formula in pairs]


@pytest.mark.parametrize(
    ("rest", "kernel"),
    [("", ', options = ["-DN={n}"]'), ('space.restrictions = ["all(n % k for k in range(5, 8))"]', "")],
    ids=["compiled in", "not translated"],
)
def test_a_winner_that_cannot_be_checked_elsewhere_fits_only_where_it_won(tutti, rest, kernel):
    host_job(tutti, "n = 8", rest, kernel)
    assert shown(tutti, "SHOW(with_n(DEVICE, 8), 0); SHOW(with_n(DEVICE, 9), 0);") == [(EXACT, 0), (NONE, 0)]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ("n * n", {144: (NEAREST_SIZE, 18), 100: (NONE, 0), 145: (NONE, 0)}),
        ("n // 2", {4: (EXACT, 1), 8: (NONE, 0)}),
    ],
)
def test_the_lookup_finds_the_constant_behind_a_size_if_there_is_one(tutti, size, expected):
    case = shutil.copytree(CASES / "size-from-parameter", tutti.folder / "case")
    job = (case / "job.toml").read_text().replace("n // per", size).replace("256", "8").replace(", 2]", "]")
    job = job.replace('size = "n"', f'size = "max(8, {size})"') + 'space.restrictions = ["n % 4 == 0"]\n'
    tutti.run("tune", tutti.write("case/job.toml", job), "-o", "r.h5")
    body = "".join(f"SHOW(k_lookup(DEVICE, 0, {size}), c.launch[0].grid[0]);" for size in expected)
    assert shown(tutti, body) == list(expected.values())


def test_a_restructured_kernel_ships_with_the_launch_that_tutti_gave_it(tutti):
    tutti.write("k.cl", "__kernel void k(__global int* y) { y[get_global_id(0)] = 1; }\n")
    job = """constants = { n = 64 }
    kernel = { file = "k.cl", function = "k", problem_size = "n", block = 8, restructure = ["merge"] }
    arguments = [{ name = "y", type = "int32", size = "n", access = "write", expect = 1 }]"""
    tutti.run("tune", tutti.write("job.toml", job), "--set", "merge_x=2", "-o", "r.h5")
    assert shown(tutti, "SHOW(k_lookup(DEVICE, 0, 160), c.launch[0].grid[0]);") == [(NEAREST_SIZE, 10)]
    assert "gone" not in tutti.run("export", "r.h5", "--format", "bundle", "-o", "k.bundle").stderr


def test_export_never_runs_a_generator(tutti):
    tutti.write("make.sh", "echo '__kernel void k(__global int* y) { y[0] = 77; }'; echo >>\"$COUNT\"\n")
    job = """parameters = { x = [1] }
    kernel = { generator = ["sh", "make.sh"], language = "opencl", function = "k", problem_size = 1 }
    arguments = [{ name = "y", type = "int32", size = 1, access = "write", expect = 77 }]"""
    count = tutti.folder / "count"
    tutti.env["COUNT"] = str(count)
    tutti.run("tune", tutti.write("job.toml", job), "-o", "r.h5")
    count.unlink()
    export = ["export", "r.h5", "--format", "bundle", "-o", "k.bundle"]
    tutti.run(*export)
    assert b"y[0] = 77" in (tutti.folder / "k.bundle").read_bytes()
    forget_programs(tutti)
    assert "lack the source that the generator made" in tutti.run(*export, code=2).stderr
    assert not count.exists()


def test_problems_share_a_stored_binary(tutti):
    job = ROOT / "examples/ship/job.toml"
    pins = ["--set", "n=[64, 128, 256]", "--set", "block_size_x=128", "--set", "items=4"]
    tutti.run("tune", job, "--backend", "opencl", *pins, "-o", "r.h5")
    with h5py.File(tutti.folder / "r.h5") as file:
        names = [group.attrs["name"] for group in file["attachments"].values()]
    assert sorted(name.split()[0] for name in names) == ["binary", "program"]


def test_results_without_a_program_get_it_from_the_cache_or_say_that_it_is_gone(tutti):
    tutti.run("tune", ROOT / "tests/fixtures/bundle_1/job.toml", "--backend", "opencl", "-o", "r.h5")
    export = ["export", "r.h5", "--format", "bundle", "-o"]
    tutti.run(*export, "stored.bundle")
    forget_programs(tutti)
    assert "gone" not in tutti.run(*export, "cached.bundle").stderr
    assert (tutti.folder / "cached.bundle").read_bytes() == (tutti.folder / "stored.bundle").read_bytes()
    shutil.rmtree(tutti.folder / "cache")
    assert "the application will compile the same source once" in tutti.run(*export, "k.bundle").stderr


def test_results_of_format_1_give_their_source_and_launch(tutti):
    shutil.copy(ROOT / "tests/fixtures/format_1/host_job.h5", tutti.folder / "r.h5")
    tutti.run("export", "r.h5", "--format", "header", "-o", "tuned.h")
    header = (tutti.folder / "tuned.h").read_text()
    assert '"#define variant ' in header and '&launch[0], "fill"' in header

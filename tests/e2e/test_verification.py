"""Every source of expected outputs, on every backend."""

import json
import subprocess
import sys

import numpy as np
import pytest
from harness import BINARY, ROOT
from kernels import BACKENDS, EXTENSIONS, argument, by_mode, statuses, write_job

MODES = "[parameters]\nmode = [0, 1]\n"
X = argument("x", size=256, fill="random")
Y = argument("y", size=256, access="write")
DOUBLE = "y[i] = (mode == 1 && i == 7 ? 2.01f : 2) * x[i];"
ON_DEVICE = [
    ("opencl", "[verify]\non_device = true\n"),
    ("hip", ""),
    pytest.param("cuda", "", marks=pytest.mark.gpu),
    pytest.param("hip", "", marks=pytest.mark.gpu, id="hip-over-cuda"),
]


@pytest.fixture(autouse=True)
def compile_the_support_program_once(tutti, tmp_path_factory):
    tutti.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "verification-cache")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("against", ["baseline", "function", "kernel"])
def test_each_source_of_expected_outputs(tutti, backend, against):
    verify = ""
    if against != "baseline":
        language = backend if against == "kernel" else "host"
        write_job(tutti, language, "G float* y, G const float* x", "y[i] = x[i] + x[i];", "")
        name = f"true_kernel.{EXTENSIONS[language]}"
        (tutti.folder / name.removeprefix("true_")).rename(tutti.folder / name)
        verify = f'[verify]\nreference = {{ file = "{name}", function = "kernel_" }}\n'
    rows = by_mode(
        tutti, write_job(tutti, backend, "G float* y, G const float* x", DOUBLE, MODES + Y + X + verify)
    )
    assert statuses(rows) == ["ok", "wrong_result"]
    assert rows[1]["message"].startswith("y[7] is ")


def test_a_baseline_that_writes_nothing_is_passed_over(tutti):
    rest = '[parameters]\nmode = "range(3)"\n' + Y
    rows = by_mode(tutti, write_job(tutti, "host", "float* y", "if (mode > 0) y[i] = i;", rest))
    assert statuses(rows) == ["wrong_result", "ok", "ok"]


def test_a_kernel_that_is_right_only_once_fails(tutti):
    body = "static int calls; if (mode == 0 || calls++ < 256) y[i] = i;"
    rest = MODES + argument("y", size=256, access="write", expect="i")
    job = write_job(tutti, "host", "float* y", body, rest)
    assert statuses(by_mode(tutti, job, "--samples", 3)) == ["ok", "wrong_result"]


@pytest.mark.parametrize(("backend", "verify"), ON_DEVICE)
def test_comparing_on_the_device(tutti, backend, verify):
    # 0x3c00 and 0x3f80 are 1 in float16 and bfloat16. Mode 0 is one rounding step off everywhere.
    body = """
        f[i] = mode == 1 && i == 9 ? 1.001f : 1.0000001f;
        d[i] = mode == 2 && i == 9 ? 1.00000001 : 1.0000000000001;
        h[i] = mode == 3 && i == 9 ? 0x3c40 : 0x3c01;
        b[i] = mode == 4 && i == 9 ? 0x3fa0 : 0x3f81;
        c[i] = mode == 5 && i == 250 ? 2 : 1;
        if (mode == 6 && i == 0) c[251] = 0;
        if (mode == 7 && i == 0) f[-1] = 1;"""
    outputs = {"f": "float32", "d": "float64", "h": "float16", "b": "bfloat16", "c": "uint8"}
    rest = '[parameters]\nmode = "range(8)"\n'
    rest += "".join(
        argument(name, type, size=251, access="write", expect="1") for name, type in outputs.items()
    )
    signature = "G float* f, G double* d, G unsigned short* h, G unsigned short* b, G unsigned char* c"
    rows = by_mode(tutti, write_job(tutti, backend, signature, body, rest + verify, count=251))
    assert statuses(rows) == ["ok"] + ["wrong_result"] * 5 + ["out_of_bounds"] * 2
    for mode, place in enumerate(["f[9]", "d[9]", "h[9]", "b[9]", "c[250]", "c[251]", "f[-1]"], start=1):
        assert place in rows[mode]["message"]


@pytest.mark.parametrize("body", ["y[256] = x[256];", "y[256] *= 2;"])
def test_guard_zones_show_copies_and_arithmetic(tutti, body):
    rest = MODES + argument("y", size=256, access="write", expect="x[i]") + X
    job = write_job(tutti, "host", "float* y, const float* x", f"y[i] = x[i]; if (mode && !i) {body}", rest)
    assert statuses(by_mode(tutti, job)) == ["ok", "out_of_bounds"]


def test_sizes_and_scalars_follow_parameters(tutti):
    tutti.write("reference.c", "void fill(int* y, int n, int gain) { while (n--) y[n] = gain * n; }")
    rest = "[parameters]\nmode = [1, 2, 3]\n" + argument(
        "y", "int32", size="128 * (1 + mode // 3)", access="write"
    )
    rest += argument("n", "int32", value="128 * (1 + mode // 3)") + argument("gain", "int32", value="mode")
    rest += '[verify]\nreference = { file = "reference.c", function = "fill" }\n'
    job = write_job(tutti, "host", "int* y, int n, int gain", "if (i < n) y[i] = gain * i;", rest)
    assert statuses(by_mode(tutti, job)) == ["ok"] * 3
    assert tutti.best("r.h5")[0]["time_ms"] > 0


def test_a_verifier_accepts_any_order(tutti):
    tutti.write(
        "sum.c", "int sum(int* y) { int s = 0; for (int i = 0; i < 256; ++i) s += y[i]; return s != 32640; }"
    )
    rest = '[parameters]\nmode = "range(3)"\n' + argument("y", "int32", size=256, access="write")
    rest += '[verify]\nverifier = { file = "sum.c", function = "sum" }\n'
    job = write_job(tutti, "host", "int* y", "y[i] = mode == 0 ? i : mode == 1 ? 255 - i : 0;", rest)
    assert statuses(by_mode(tutti, job)) == ["ok", "ok", "wrong_result"]


def test_run_reads_and_saves_npy_files_and_sets_its_exit_code(tutti):
    x = np.arange(256, dtype=np.float32).reshape(16, 16)
    np.save(tutti.folder / "x.npy", x)
    np.save(tutti.folder / "y.npy", 2 * x)
    rest = MODES + argument("y", size=[16, 16], access="write", expect_file="y.npy")
    job = write_job(
        tutti, "host", "float* y, const float* x", DOUBLE, rest + argument("x", size=[16, 16], file="x.npy")
    )
    assert tutti.run("run", job, "--save", "right").stdout.startswith("ok")
    assert np.array_equal(np.load(tutti.folder / "right/y.npy"), 2 * x)
    assert "y[7]" in tutti.run("run", job, "--set", "mode=1", "--save", "wrong", code=1).stdout
    assert np.load(tutti.folder / "wrong/y.npy")[0, 7] == pytest.approx(14.07)
    assert "did you mean 'mode'" in tutti.run("run", job, "--set", "mod=1", code=2).stderr


@pytest.mark.parametrize("case", ["does-nothing", "masked-values"])
def test_a_large_value_does_not_swamp_the_tolerance(tutti, case):
    result = tutti.run("tune", ROOT / "tests/cases" / case / "job.toml", "-o", "r.h5")
    assert {row["v"]: row["status"] for row in tutti.rows("r.h5")} == {"0": "ok", "1": "wrong_result"}
    assert "proves little" not in result.stderr


@pytest.mark.parametrize(("backend", "verify"), [("host", ""), *ON_DEVICE])
def test_a_small_update_is_checked_and_may_be_added_in_parts(tutti, backend, verify):
    body = """
        for (int k = 0; k < (mode ? 1 : 16); ++k) {
            if (mode != 2) f[i] += 1e-5f * x[i] / (mode ? 1 : 16);
            if (mode != 3) d[i] += 1e-12 * x[i] / (mode ? 1 : 16);
        }
        m[i] = i < 200 ? -1e9f : mode == 4 ? 0 : x[i];"""
    rest = '[parameters]\nmode = "range(5)"\n'
    rest += argument("f", size=256, access="read_write", fill=1, expect="f[i] + 1e-5 * x[i]")
    rest += argument("d", "float64", size=256, access="read_write", fill=1, expect="d[i] + 1e-12 * x[i]")
    rest += argument("m", size=256, access="write", expect="-1e9 if i < 200 else x[i]") + X
    signature = "G float* f, G double* d, G float* m, G const float* x"
    rows = by_mode(tutti, write_job(tutti, backend, signature, body, rest + verify))
    assert statuses(rows) == ["ok", "ok"] + ["wrong_result"] * 3
    assert [rows[mode]["message"][0] for mode in (2, 3, 4)] == ["f", "d", "m"]


@pytest.mark.parametrize(("backend", "verify"), ON_DEVICE)
def test_shared_memory_keeps_nothing_from_the_launch_before(tutti, backend, verify):
    # Mode 1 would find what mode 0 left, as a kernel that lacks a barrier may.
    tutti.env |= {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
    shared = "__local" if backend == "opencl" else "__shared__"
    body = f"{shared} volatile float s[32]; if (mode == 0) s[i % 32] = 3; y[i] = s[i % 32];"
    rest = MODES + argument("y", size=8192, access="write") + verify
    rows = by_mode(tutti, write_job(tutti, backend, "G float* y", body, rest, count=8192))
    assert statuses(rows) == ["ok", "wrong_result"]


def test_a_reordered_sum_with_cancellation_passes(tutti):
    body = """
        float sum = 0;
        for (int k = 0; k < 2048; ++k) sum += x[i * 2048 + (mode ? 2047 - k : k)] - 0.5f;
        y[i] = 0.1f * sum;
        z[i] += 0.1f * sum;"""
    rest = MODES + Y + argument("z", size=256, access="read_write", fill="random")
    rest += argument("x", size=256 * 2048, fill="sin(i * i) / 3 + 0.5")
    job = write_job(tutti, "host", "float* y, float* z, const float* x", body, rest)
    assert statuses(by_mode(tutti, job)) == ["ok", "ok"]


def test_a_forgotten_fill_is_named(tutti):
    result = tutti.run("tune", ROOT / "tests/cases/forgotten-fill/job.toml", "-o", "r.h5")
    assert "y proves little" in result.stderr and "x is all zeros: give it a fill" in result.stderr


@pytest.mark.parametrize(
    ("refusal", "finding"),
    [
        ("i && y[i] < y[i - 1]", "the verifier accepts zeros"),
        ("fabsf(y[i] - i - 1) > 1e-3f", "the verifier accepts outputs that were never written"),
        ("!(fabsf(y[i] - i - 1) <= 1e-3f)", None),
        ("y[i] != i + 1 && (abort(), 1)", None),
        ("y[i] != i + 1 && pause()", None),
    ],
)
def test_a_verifier_is_tried_on_outputs_that_take_no_work(tutti, refusal, finding):
    source = "#include <math.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
    source += f"int check(float* y) {{ for (int i = 0; i < 256; ++i) if ({refusal}) return 1; return 0; }}"
    tutti.write("check.c", source)
    rest = MODES + Y + '[verify]\nverifier = { file = "check.c", function = "check" }\n'
    result = tutti.run("tune", write_job(tutti, "host", "float* y", "y[i] = i + 1;", rest), "-o", "r.h5")
    assert {row["status"] for row in tutti.rows("r.h5")} == {"ok"}
    assert finding in result.stderr if finding else "proves little" not in result.stderr


@pytest.mark.parametrize(
    ("backend", "job"), [("host", "openmp"), pytest.param("cuda", "naive_transpose", marks=pytest.mark.gpu)]
)
def test_mutants_of_an_example_are_caught(tutti, backend, job):
    command = [sys.executable, ROOT / "scripts/mutation_test.py", "--tutti", BINARY, "--backend", backend]
    command += ["--jobs", job, "--mutants", "6", "--json", "mutants.json"]
    subprocess.run(command, cwd=tutti.folder, env=tutti.env, check=True)
    verdicts = [mutant["verdict"] for mutant in json.loads((tutti.folder / "mutants.json").read_text())]
    assert len(verdicts) == 6 and verdicts.count("caught") >= 3
    assert set(verdicts) <= {"caught", "equivalent", "not_compiling"}

"""Which parts of an output are compared, with what, and results that are not verified at all."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from harness import ROOT
from test_arguments import GPU, share_the_compile_cache, statuses, tune, write_job  # noqa: F401

ON_DEVICE = "\nverify.on_device = true\n"


@pytest.mark.parametrize("language", ["c", "opencl", GPU])
def test_pitched_inputs_and_outputs_are_compared_by_axes(tutti, language):
    rest = """parameters = { mode = [0, 1, 2] }
    arguments = [{ name = "y", type = "float32", size = [4, "4 + mode"], access = "write" },
                 { name = "x", type = "float32", size = [4, "6 - mode"], fill = "random" }]"""
    # The last one forgets its pitch.
    body = "y[mode == 2 ? i : i / 4 * (4 + mode) + i % 4] = 2 * x[i / 4 * (6 - mode) + i % 4];"
    write_job(tutti, language, "", "G float* y, G const float* x", body, rest + ON_DEVICE)
    rows = tune(tutti)
    assert statuses(rows) == ["ok", "ok", "wrong_result"]
    assert rows[2]["message"].startswith("y[1, 0] is ")


def test_rows_that_a_parameter_recuts_are_compared_in_memory_order(tutti):
    rest = """parameters = { mode = [2, 4, 8] }
    arguments = [{ name = "y", type = "int32", size = ["16 // mode", "mode"], access = "write" }]"""
    write_job(tutti, "c", "", "int* y", "y[i] = i + (mode == 8 && i == 15);", rest)
    assert statuses(tune(tutti)) == ["ok", "ok", "wrong_result"]


def test_files_need_not_hold_the_padding(tutti):
    x = np.arange(16, dtype=np.float32).reshape(4, 4)
    np.savez(tutti.folder / "data.npz", x=x, wanted=x.T + 1)
    rest = """parameters = { mode = [0, 3] }
    [[arguments]]
    name = "y"
    type = "float32"
    size = [4, "4 + mode"]
    access = "write"
    expect_file = "data.npz"
    expect_member = "wanted"
    [[arguments]]
    name = "x"
    type = "float32"
    size = [4, "4 + mode"]
    file = "data.npz"
    """
    body = "y[i / 4 * (4 + mode) + i % 4] = x[i % 4 * (4 + mode) + i / 4] + 1;"
    write_job(tutti, "c", "", "float* y, const float* x", body, rest)
    assert statuses(tune(tutti)) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("language", "expect"),
    [("c", ""), ("opencl", ', expect = "x[i + 5]"'), pytest.param("cuda", "", marks=pytest.mark.gpu)],
)
def test_only_the_stated_part_is_compared(tutti, language, expect):
    rest = f"""parameters = {{ mode = [0, 1, 2] }}
    arguments = [
        {{ name = "y", type = "int32", size = [4, 4], access = "write", compare = ["1:-1", 3]{expect} }},
        {{ name = "x", type = "int32", size = 16, fill = "i * i" }},
    ]"""
    body = "y[i] = i >= 4 && i < 12 && i % 4 < 3 ? x[i + 5] + (mode == 2 && i == 10) : mode;"
    write_job(tutti, language, "", "G int* y, G const int* x", body, rest + ON_DEVICE)
    rows = tune(tutti)
    assert statuses(rows) == ["ok", "ok", "wrong_result"]
    assert rows[2]["message"].startswith("y[2, 2] is 226, expected 225; 1 of 6")


def test_an_empty_baseline_cannot_judge(tutti):
    rest = """parameters = { mode = [0, 16] }
    arguments = [{ name = "y", type = "int32", size = "mode", access = "write" }]"""
    write_job(tutti, "c", "", "int* y", "if (mode) y[i] = i;", rest)
    assert "no element of 'y' can be compared" in tutti.run("tune", "job.toml", "-o", "r.h5", code=2).stderr


@pytest.mark.parametrize("language", ["c", "opencl", GPU])
def test_a_reference_can_see_the_trials_parameters(tutti, language):
    write_job(
        tutti, language, "#if mode == 4\n#error no such order\n#endif", "G int* y", "y[i] = i * mode;", ""
    )
    source = next(tutti.folder.glob("k.c*"))
    reference = source.rename(source.with_stem("true")).name
    rest = f"""parameters = {{ mode = [2, 3, 4] }}
    arguments = [{{ name = "y", type = "int32", size = 16, access = "write" }}]
    verify.reference = {{ file = "{reference}", function = "k", parameters = "trial" }}"""
    write_job(tutti, language, "", "G int* y", "y[i] = i * (mode == 3 ? 1 : mode);", rest)
    rows = tune(tutti)
    assert statuses(rows) == ["ok", "wrong_result", "compile_error"]
    assert rows[2]["message"].startswith("the reference does not compile")
    tutti.run("run", "job.toml", "--set", "mode=2")


def test_no_verify_runs_a_t1_file_as_written_and_marks_all_that_is_shown(tutti):
    shutil.copytree(ROOT / "tests" / "cases" / "odd-options", tutti.folder, dirs_exist_ok=True)
    t1 = json.loads((tutti.folder / "t1.json").read_text())
    t1["KernelSpecification"]["Arguments"][0] |= {"Type": "float", "AccessType": "ReadOnly"}
    tutti.write("t1.json", json.dumps(t1))
    tutti.run("tune", "t1.json", "-o", "r.h5", code=2)
    summary = tutti.run("tune", "t1.json", "-o", "r.h5", "--no-verify").stdout
    assert [(row["status"], row["verified"]) for row in tutti.rows("r.h5")] == [("ok", "false")] * 3
    tutti.run("report", "r.h5", "-o", "r.html")
    shown = [summary, tutti.run("best", "r.h5").stdout, (tutti.folder / "r.html").read_text()]
    for text in [*shown, tutti.run("export", "r.h5", "--format", "header").stdout]:
        assert "Not verified" in text and "verified on" not in text
    assert tutti.best("r.h5")[0]["unverified"] is True


def test_unverified_results_never_mix_with_verified_ones(tutti):
    rest = """parameters = { mode = [0, 1] }
    arguments = [{ name = "y", type = "int32", size = 16, access = "write", expect = "i" }]\n"""
    write_job(tutti, "c", "", "int* y", "y[i] = i + mode;", rest + "verify.enabled = false")
    assert statuses(tune(tutti)) == ["ok", "ok"]
    write_job(tutti, "c", "", "int* y", "y[i] = i + mode;", rest)
    tutti.run("tune", "job.toml", "-o", "r.h5", "--no-verify")
    assert "verification" in tutti.run("tune", "job.toml", "-o", "r.h5", code=2).stderr
    tutti.run("run", "job.toml", "--set", "mode=1", code=1)
    assert "Not verified" in tutti.run("run", "job.toml", "--set", "mode=1", "--no-verify").stderr


@pytest.mark.parametrize("label", ["GFLOP/s", 'a, "b" <i>*/ µs'])
def test_a_metric_may_have_any_label(tutti, label):
    rest = f"""parameters = {{ mode = [1, 3, 2] }}
    arguments = [{{ name = "y", type = "int32", size = 16, access = "write", expect = "i" }}]
    metrics = {{ {json.dumps(label)} = "10 * mode" }}"""
    write_job(tutti, "c", "", "int* y", "y[i] = i + 0 * mode;", rest)
    for _ in range(2):
        summary = tutti.run("tune", "job.toml", "-o", "r.h5", "--objective", label, "--maximize").stdout
        assert label in summary
    assert sorted(float(row[label]) for row in tutti.rows("r.h5")) == [10, 20, 30]
    assert tutti.best("r.h5", "--metric", label)[0]["parameters"] == {"mode": 3}
    tutti.run("report", "r.h5", "-o", "r.html")
    assert "<i>*/" not in (tutti.folder / "r.html").read_text()
    for form in ["t4", "kernel-tuner"]:
        assert json.dumps(label) in tutti.run("export", "r.h5", "--format", form).stdout
    tutti.write("use.c", tutti.run("export", "r.h5", "--format", "header").stdout)
    subprocess.run(["cc", "-fsyntax-only", tutti.folder / "use.c"], check=True)


@pytest.mark.parametrize("expect", ["", ', expect = "300 + i"'])
def test_a_tuned_integer_type_must_hold_the_right_values(tutti, expect):
    tutti.write("k.c", "void k(count* y) { for (int i = 0; i < 4; ++i) y[i] = 300 + i; }")
    job = f"""kernel = {{ file = "k.c", function = "k" }}
    parameters = {{ count = ["int", "short", "unsigned char"] }}
    arguments = [{{ name = "y", type = "{{count}}", size = 4, access = "write"{expect} }}]"""
    tutti.run("tune", tutti.write("job.toml", job))
    rows = {row["count"]: row for row in tutti.rows("results.h5")}
    assert [rows[name]["status"] for name in ("int", "short")] == ["ok", "ok"]
    assert rows["unsigned char"]["message"] == "y[0] should be 300, which uint8 cannot hold"


def test_c_takes_halves_through_a_parameter(tutti):
    tutti.write("k.c", "void k(real* y) { for (int i = 0; i < 4; ++i) y[i] = i; }")
    job = """kernel = { file = "k.c", function = "k" }
    parameters = { real = ["float", "_Float16"] }
    arguments = [{ name = "y", type = "{real}", size = 4, access = "write", expect = "i" }]"""
    tutti.run("run", tutti.write("job.toml", job), "--set", "real=_Float16")


def test_a_tuned_pitch_in_a_flat_size_is_pointed_out(tutti):
    tutti.write("k.c", "void k(float* y, int pitch) { for (int i = 0; i < 4; ++i) y[i * pitch] = i; }")
    job = """kernel = { file = "k.c", function = "k" }
    parameters = { pad = [0, 3] }
    arguments = [{ name = "y", type = "float32", size = "4 * (1 + pad)", access = "write" },
                 { name = "pitch", type = "int32", value = "1 + pad" }]"""
    assert "job.toml:3: 'y' has one axis" in tutti.run("check", tutti.write("job.toml", job)).stderr

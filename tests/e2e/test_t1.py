"""T1 files as jobs, and `tutti convert`."""

import json
import shutil
import tomllib

import pytest
from harness import PUBLIC_DATA, ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "job"
PUBLIC_COUNTS = {
    "convolution_milo": 4362,
    "dedispersion_milo": 11130,
    "gemm_milo": 116928,
    "hotspot_milo": 82984,
    "hotspot-CAFF": 349853,
    "CoulombSum2dScript": 14784,
    "KernelTuningCudaScript": 4,
    "FFT-CAFF": 806215680000,
}


def convert(tutti, document, code=0):
    tutti.write("t1.json", json.dumps(document, indent=1))
    result = tutti.run("convert", "t1.json", code=code)
    return tomllib.loads(result.stdout), result.stderr


@pytest.fixture
def ktt():
    return json.loads((FIXTURES / "ktt.json").read_text())


@pytest.mark.parametrize("name", PUBLIC_COUNTS)
def test_public_files_have_their_known_counts_before_and_after_conversion(tutti, name):
    path = PUBLIC_DATA / "t1" / f"{name}.json"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    tutti.run("convert", path, "-o", "job.toml")
    for job in (path, "job.toml"):
        assert int(tutti.run("space", job, "--count").stdout) == PUBLIC_COUNTS[name]


def test_a_t1_job_and_its_conversion_tune_alike(tutti):
    shutil.copytree(FIXTURES, tutti.folder / "t1")
    (tutti.folder / "elsewhere").mkdir()
    assert tutti.run("convert", "t1/ktt.json", "-o", "elsewhere/job.toml").stderr == ""
    for job in ("t1/ktt.json", "elsewhere/job.toml"):
        tutti.run("tune", job, "-o", "r.h5", "--overwrite")
        rows = tutti.rows("r.h5")
        assert sorted(row["status"] for row in rows) == ["ok"] * 3 + ["wrong_result"] * 2
        assert all((row["status"] == "ok") == (row["WRONG"].lower() in ("false", "0")) for row in rows)


def test_kernel_tuners_dialect(tutti):
    result = tutti.run("convert", FIXTURES / "kernel_tuner.json")
    job = tomllib.loads(result.stdout)
    assert job["kernel"].pop("kernel_tuner_macros") is True
    assert job["kernel"] == {
        "file": "blur.cu",
        "language": "cuda",
        "function": "blur",
        "options": ["-DPAIR={{1,2}}"],
        "parameters_as": {"loop_unroll_factor_k": "constant"},
        "problem_size": ["problem_size_x", "problem_size_y"],
        "block": ["block_size_x", "1"],
        "grid_div": ["block_size_x * tile", "1"],
        "shared_memory": 512,
    }
    assert job["constants"] == {"problem_size_x": 100, "problem_size_y": 20}
    assert job["parameters"]["tile"] == [1, 2, 4]
    assert job["space"]["baseline"] == {"block_size_x": 32, "tile": 1, "radius": 3, "loop_unroll_factor_k": 0}
    assert job["search"] == {"fraction": 0.5, "max_evaluations": 9}
    out, weights, table = job["arguments"]
    assert (out["type"], out["access"], out["fill"]) == ("float64x3", "read_write", "1.5")
    assert out["size"] == "problem_size_x * (problem_size_y + 3)"
    assert (weights["type"], weights["symbol"], weights["random_scale"]) == ("int8", "filter", 0.1)
    assert (table["type"], table["memory"], table["file"]) == ("float32x16", "constant", "t.bin")
    warnings = [
        "json:6: 'tile' repeats values",
        "json:20: ProblemSize and GridDiv, which are used, disagree",
        "'popsize' is not used",
        "no search 'ProfileBased'",
        "not used: General.{BenchmarkName} (line 2), KernelSpecification.Arguments.RandomSeed (line 31)",
    ]
    for line, expected in zip(result.stderr.splitlines(), warnings, strict=True):
        assert expected in line


@pytest.mark.parametrize(
    ("language", "size_type", "divisor"),
    [("CUDA", None, "1"), ("OpenCL", None, "GROUP"), ("CUDA", "OpenCL", "GROUP"), ("OpenCL", "CUDA", "1")],
)
def test_global_size_counts_blocks_or_threads(tutti, ktt, language, size_type, divisor):
    ktt["KernelSpecification"] |= {"Language": language, "GlobalSizeType": size_type}
    assert convert(tutti, ktt)[0]["kernel"]["grid_div"] == [divisor]


def test_kernel_tuners_strategies_keep_their_options(tutti, ktt):
    ktt["Search"] = {"Name": "pso", "Attributes": [{"Name": "popsize", "Value": 6}]}
    expected = {"strategy": "pso", "options": {"popsize": 6}, "max_evaluations": 5, "time_limit": 600}
    assert convert(tutti, ktt)[0]["search"] == expected


def test_grids_that_agree_get_no_warning(tutti, ktt):
    ktt["KernelSpecification"] |= {"ProblemSize": 512, "GridDivX": ["GROUP", "2"]}
    assert convert(tutti, ktt)[1] == ""


def test_lower_case_keys_give_the_same_job(tutti, ktt):
    expected = convert(tutti, ktt)
    specification = ktt.pop("KernelSpecification")
    specification["blockSize"] = specification.pop("LocalSize")
    ktt["kernelSpecification"] = {key[0].lower() + key[1:]: value for key, value in specification.items()}
    assert convert(tutti, ktt) == expected


def test_defaults_that_break_a_condition_are_no_baseline(tutti, ktt):
    group, wrong = ktt["ConfigurationSpace"]["TuningParameters"]
    group["Default"], wrong["Default"] = 8, True
    job, warnings = convert(tutti, ktt)
    assert "baseline" not in job["space"]
    assert "break a condition" in warnings


def test_space_ignores_a_broken_kernel_part(tutti, ktt):
    ktt["KernelSpecification"]["Arguments"][0]["FillType"] = "Script"
    assert "must be one of Constant, Random" in convert(tutti, ktt, code=2)[1]
    assert tutti.run("space", "t1.json", "--count").stdout == "5\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1,\n"b" 2}', "t1.json:3: not valid JSON"),
        ('{\n"a": 1,\n"a": 2}', "t1.json:3: 'a' is given twice"),
        ("[" * 100_000, "nested deeper"),
        ("", "not valid JSON"),
        ('{"ConfigurationSpace": {"TuningParameters": {"Name": "a b"}}}', "'a b' is not a name"),
        ("{}", "'ConfigurationSpace' is missing"),
        ('{"ConfigurationSpace": {"TuningParameters": {"Name": "a", "Values": "open(1)"}}}', "open"),
    ],
    ids=range(7),
)
def test_bad_files(tutti, text, message):
    tutti.write("t1.json", text)
    assert message in tutti.run("space", "t1.json", "--count", code=2).stderr


def test_convert_keeps_an_existing_file(tutti):
    job = tutti.write("job.toml", "mine")
    assert "--overwrite" in tutti.run("convert", FIXTURES / "ktt.json", "-o", job, code=2).stderr
    assert job.read_text() == "mine"

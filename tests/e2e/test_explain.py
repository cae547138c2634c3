"""explain, profiles, and metrics that are added afterwards."""

import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Tutti
from kernels import argument, write_job
from test_devices import HAS_CUDA
from test_report import imported

JOB = """[kernel]
file = "k.cu"
function = "fill"
problem_size = 4096
[parameters]
block_size_x = [32, 64, 128, 256]
[space]
baseline = { block_size_x = 32 }
[measure]
samples = 6
""" + argument("y", size=4096, access="write")


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """The variables that give tutti the stand-in card. Its tests share their compiled programs."""
    nvcc = shutil.which("nvcc")
    headers = Path(nvcc or ".").resolve().parents[1] / "include"
    if not HAS_CUDA or not (headers / "cupti_range_profiler.h").exists():
        pytest.skip("needs a build with the CUDA Toolkit and CUPTI")
    folder = tmp_path_factory.mktemp("card")
    library = folder / "libcuda.so.1"
    source = ROOT / "tests/stand_ins/counted_gpu.cpp"
    subprocess.run(["c++", "-shared", "-fPIC", "-I", headers, source, "-o", library], check=True)
    return {"LD_LIBRARY_PATH": str(folder), "TUTTI_CUPTI": str(library), "XDG_CACHE_HOME": str(folder)}


def tune_on(tutti, env, *flags, rest="", code=0):
    tutti.write(
        "k.cu", "__global__ void fill(float *y) { y[blockIdx.x * block_size_x + threadIdx.x] = 3; }\n"
    )
    tutti.write("job.toml", JOB + rest)
    return tutti.run("tune", "job.toml", "-o", "r.h5", "--no-verify", *flags, env=env, code=code)


def explained(tutti, *flags, results="r.h5"):
    return json.loads(tutti.run("explain", results, "--json", *flags).stdout)[0]


@pytest.fixture(scope="module")
def counted(card, tmp_path_factory):
    tutti = Tutti(tmp_path_factory.mktemp("counted"))
    tutti.summary = tune_on(tutti, card, "--profile", "finalists").stdout
    return tutti


def test_the_winner_stands_beside_the_baseline_with_its_bound(counted):
    found = explained(counted)
    assert found["peaks"] == pytest.approx({"gb_per_s": 1e3, "fp32_gflops": 1e4, "fp64_gflops": 5e3}, 1e-3)
    winner, baseline, *others = found["configurations"]
    assert [one["parameters"]["block_size_x"] for one in found["configurations"]] == [256, 32, 128, 64]
    assert (winner["bound"], winner["share"]) == ("memory", pytest.approx(0.8, 1e-3))
    assert (baseline["bound"], baseline["share"]) == ("issue", pytest.approx(0.8, 1e-3))
    assert winner["gflops"] == pytest.approx(800, 1e-3) and all(one["counted"] for one in others)
    wanted = {
        "registers": 64,
        "occupancy": 0.5,
        "occupancy_limit": "registers",
        "waves": 1,
        "l2_hit_rate": 0.25,
    }
    assert wanted.items() <= winner["facts"].items() and "bank_conflicts" not in winner["facts"]
    assert (baseline["facts"]["occupancy"], baseline["facts"]["occupancy_limit"]) == (0.25, "block count")
    assert found["missing"] is None and found["compiler"].startswith("NVRTC") and found["driver"]

    text = counted.run("explain", "r.h5").stdout
    assert "bound by memory bandwidth: it moves 800 GB/s, 80% of the 1000 GB/s" in text
    assert "fewer instructions" in text and "add 512 and 1024" in text
    assert "occupancy" not in counted.summary
    page = counted.run("report", "r.h5", "-o", "-").stdout
    assert "Roofline" in page and "bound by memory bandwidth" in page and "block count" in page


def test_the_winners_code_is_given(counted):
    ptx = counted.run("explain", "r.h5", "--ptx")
    assert ".entry _Z4fillPf" in ptx.stdout and ".target sm_90" in ptx.stdout and not ptx.stderr
    assert counted.run("explain", "r.h5", "--ptx", "--where", "block_size_x == 32").stdout != ptx.stdout
    assert "on the path" in counted.run("explain", "r.h5", "--sass", env={"PATH": "/no"}, code=1).stderr
    counted.write("bin/cuobjdump", '#!/bin/sh\necho "$1"; /usr/bin/head -c 4 "$2"\n').chmod(0o755)
    sass = counted.run("explain", "r.h5", "--sass", env={"PATH": str(counted.folder / "bin")})
    assert sass.stdout == "-sass\n\x7fELF"


def test_a_finalists_counters_serve_in_added_metrics(counted):
    best = counted.best("r.h5", "--metric", "per_thread = instructions / block_size_x", "--maximize")[0]
    assert best["parameters"] == {"block_size_x": 32} and best["metrics"]["per_thread"] == 62500


def test_a_metric_that_names_a_counter_gets_it_in_every_row_and_no_time_changes(tutti, card):
    rest = '[metrics]\nwork = "instructions * block_size_x"\n'
    tune_on(tutti, card, rest=rest)
    for row in tutti.rows("r.h5"):
        assert float(row["work"]) == 64e6
        for column in ("time_ms", "final_time_ms"):
            assert float(row[column]) == pytest.approx(0.5 + 64 / int(row["block_size_x"]), 1e-3)
    assert "--profile must be all" in tune_on(tutti, card, "--profile", "off", rest=rest, code=2).stderr


@pytest.mark.parametrize(
    ("variables", "mend"),
    [
        ({"STAND_IN_COUNTERS": "forbidden"}, "NVreg_RestrictProfilingToAdminUsers=0"),
        ({"TUTTI_CUPTI": "/no/libcupti.so"}, "name its libcupti.so"),
        ({"STAND_IN_COUNTERS": "crash"}, "--profile off"),
    ],
)
def test_missing_counters_are_told_once_and_cost_no_result(tutti, card, variables, mend):
    assert tune_on(tutti, card | variables, "--profile", "all").stderr.count(mend) == 1
    assert {row["final_status"] for row in tutti.rows("r.h5")} == {"ok"}
    text = tutti.run("explain", "r.h5", "--metric", "gflops=6000 / time_ms").stdout
    assert text.count(mend) == 1
    assert "probably bound by FP32 arithmetic: by an estimate, it computes 8000 GFLOP/s, 80%" in text
    assert ("block count" in text) == (mend != "--profile off")


def test_profiles_are_quiet_by_default_and_can_be_added_later(tutti, card):
    assert "counters" not in tune_on(tutti, card | {"STAND_IN_COUNTERS": "forbidden"}).stderr
    assert "only administrators" in explained(tutti)["missing"]
    tune_on(tutti, card, "--profile", "finalists")
    assert explained(tutti)["configurations"][0]["bound"] == "memory"
    tune_on(tutti, card, "--profile", "off", "--overwrite")
    found = explained(tutti)
    assert not found["peaks"] and found["bound"] is None and "--profile finalists" in found["missing"]


def test_opencl_gets_measured_peaks_on_request(tutti):
    rest = "[parameters]\np = [1]\n" + argument("y", size=256, access="write", expect="i")
    job = write_job(tutti, "opencl", "G float *y", "y[i] = i * p;", rest)
    tutti.run("tune", job, "-o", "r.h5", "--profile", "finalists")
    found = explained(tutti)
    assert found["peaks"]["gb_per_s"] > 0 and found["peaks"]["fp32_gflops"] > 0 and found["missing"] is None
    assert found["configurations"][0]["facts"]["array_bytes"] == 1024


@pytest.mark.gpu
def test_a_real_card_counts_what_the_kernel_reads(tutti):
    job = ROOT / "jobs/reduction/job.toml"
    tutti.run("tune", job, "-o", "r.h5", "--max-evaluations", 8, "--profile", "finalists")
    found = explained(tutti)
    winner = found["configurations"][0]
    assert 0 < winner["facts"]["occupancy"] <= 1 and found["peaks"]["gb_per_s"] > 0
    if not winner["counted"]:
        pytest.skip(found["missing"])
    assert winner["facts"]["dram_read_bytes"] == pytest.approx(4 * 2**26, 0.2)


@pytest.mark.parametrize(
    ("tiles", "slope", "advice"),
    [
        ((2, 4, 8), -1, [("largest", [16, 32])]),
        ((6, 4, 2, 8), 1, [("smallest", [1])]),
        ((10, 20, 30), -1, [("largest", [40, 50])]),
        ((3, 7, 20), -1, [("largest", [])]),
        ((1, 2, 4), 1, []),  # No smaller whole number is left.
        ((0, 1, 2), -1, []),  # These look like choices.
        ((2, 4, 8), -1e-4, []),  # Within the noise.
    ],
)
def test_a_winner_at_the_edge_of_a_list_gets_advice(tutti, tiles, slope, advice):
    results = imported(tutti, "a", tiles=tiles, time_of=lambda b, k: 40 + abs(b - 128) + slope * tiles[k])
    assert [(edge["end"], edge["add"]) for edge in explained(tutti, results=results)["edges"]] == advice


def test_metrics_are_added_afterwards(tutti):
    results = imported(tutti, "a")
    before = (tutti.folder / results).read_bytes()
    added = ["--metric", "work/ms = block * tile / time_ms", "--metric", "cost=1 / work_ms"]
    rows = list(csv.DictReader(io.StringIO(tutti.run("export", results, *added).stdout)))
    for row in rows:
        wanted = row["time_ms"] and float(row["time_ms"]) / int(row["block"]) / int(row["tile"])
        assert (row["cost"] and float(row["cost"])) == pytest.approx(wanted)
    winner = {"block": 128, "tile": 1}
    assert tutti.best(results, *added, "--where", "work_ms > 120")[0]["parameters"] == winner
    assert tutti.best(results, "--metric", "gain=block", "--maximize")[0]["metrics"]["gain"] == 256
    assert "work/ms" in tutti.run("report", results, "-o", "-", *added).stdout
    tutti.run("tune", "--replay", results, "-o", "b.h5", "--metric", "m=block + time_ms", "--objective", "m")
    assert tutti.best("b.h5")[0]["parameters"] == {"block": 8, "tile": 1}
    failing = tutti.run("best", results, "--metric", "m=1 / (tile - 1)")
    assert failing.stderr.count("division by zero") == 1 and "tile=2" in failing.stdout
    assert (tutti.folder / results).read_bytes() == before


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("m=blok", "did you mean 'block'"),
        ("m=", "NAME=EXPRESSION"),
        ("m", "NAME=EXPRESSION"),
        ("m=1 +", "--metric"),
        ("tile=2", "is a parameter"),
        ("time_ms==2", "is a measured quantity"),
    ],
)
def test_a_bad_metric_is_refused(tutti, definition, cause):
    assert cause in tutti.run("explain", imported(tutti, "a"), "--metric", definition, code=2).stderr

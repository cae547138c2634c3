"""Every job under jobs/ passes check, and runs without a failed configuration wherever it can."""

import os
import shutil
import tomllib

import pytest
from harness import ROOT

JOBS = {path.parent.name: path for path in sorted((ROOT / "jobs").glob("*/job.toml"))}

# Small and, where a kernel allows it, a multiple of no block size.
SMALL = {
    "app_flags": [],
    "app_offload": ["n=75", "steps=4"],
    "compaction": ["n=10007"],
    "compiler_options": ["n=333"],
    "convolution": ["width=75", "height=41"],
    "formula_histogram": ["n=10007"],
    "formula_matmul": ["n=75"],
    "formula_scan": ["n=10007"],
    "formula_softmax": ["rows=300", "n=333"],
    "formula_stencil": ["n=19"],
    "fortran": ["n=52"],
    "generator": ["n=1001"],
    "grayscale": ["n=10007"],
    "histogram": ["n=50021"],
    "host_cpp": ["n=1001"],
    "matmul": ["n=128"],
    "merge_sort": ["n=4096"],
    "mixed_precision": ["rows=9", "columns=1100"],
    "naive_brighten": ["n=10007"],
    "naive_distances": ["n=45", "features=11"],
    "naive_transpose": ["n=45"],
    "openmp": ["n=75"],
    "reduction": ["n=10012"],
    "scan": ["n=20011"],
    "separable": ["n=75"],
    "stencil3d": ["n=19"],
    "templates": ["n=128"],
    "vector_add": ["n=10007"],
}


@pytest.fixture(autouse=True)
def share_compiled_programs(tutti, tmp_path_factory):
    tutti.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "examples-cache")


def backends_of(name):
    job = tomllib.loads(JOBS[name].read_text())
    if "application" in job:
        return ["host"] if "backend" in job["application"] else ["host", "cuda"]
    if "compute" in job:
        return ["cuda", "hip", "opencl"]
    kernel = job["kernel"]
    if "generator" in kernel:
        return [kernel["language"]]
    if isinstance(kernel["file"], dict):
        return list(kernel["file"])
    return ["cuda" if kernel["file"].endswith(".cu") else "host"]


def runs_on(*backends):
    return [(name, backend) for name in JOBS for backend in backends_of(name) if backend in backends]


# test_compute.py runs every kind of formula, so one example of them is enough here.
SMALL_RUNS = [run for run in runs_on("opencl", "host") if "softmax" in run[0] or "formula_" not in run[0]]


def skip_without_compiler(name):
    compiler = {"fortran": "gfortran"}.get(name, "nvcc" if backends_of(name) == ["cuda"] else "cc")
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")


def new_complaints(result):
    """Two warnings are not about the job: restructuring's account of itself, and a missing compiler."""
    lines = [line for line in result.stderr.splitlines() if "warning:" in line]
    return [
        line for line in lines if "restructuring leaves out" not in line and "was not compiled" not in line
    ]


def tune(tutti, name, backend, evaluations, *options):
    skip_without_compiler(name)
    result = tutti.run(
        "tune", JOBS[name], "-o", "r.h5", "--backend", backend, "--max-evaluations", evaluations, *options
    )
    assert [line for line in new_complaints(result) if str(JOBS[name]) in line] == []
    rows = tutti.rows("r.h5")
    assert [row for row in rows if row["status"] != "ok"] == []
    assert len(rows) >= min(evaluations, 6)
    return rows


def test_the_manual_lists_every_example():
    manual = (ROOT / "docs/examples.md").read_text()
    assert len(JOBS) >= 12 and [name for name in JOBS if f"| `{name}` |" not in manual] == []


@pytest.mark.parametrize("name", JOBS)
def test_check(tutti, name):
    """A job that the tests below take through OpenCL and HIP is checked here for CUDA alone."""
    skip_without_compiler(name)
    is_covered = "cuda" in backends_of(name) and (name, "opencl") in SMALL_RUNS
    only_cuda = ["--backend", "cuda"] if is_covered else []
    assert new_complaints(tutti.run("check", JOBS[name], *only_cuda)) == []


AMD_TARGETS = ["gfx90a", "gfx942", "gfx1100"]


def test_only_what_is_particular_to_nvidia_lacks_hip():
    lacking = [name for name, _ in runs_on("cuda") if "hip" not in backends_of(name)]
    assert lacking == ["app_offload", "energy", "streams", "tensor_gemm", "texture"]


@pytest.mark.parametrize(("turn", "name"), list(enumerate(name for name, _ in runs_on("hip"))))
def test_hiprtc_compiles_it(tutti, rocm, turn, name):
    """The targets take turns, unless TUTTI_ALL_TARGETS is set."""
    sizes = [f"--set={size}" for size in SMALL.get(name, [])]
    for target in AMD_TARGETS if "TUTTI_ALL_TARGETS" in os.environ else [AMD_TARGETS[turn % 3]]:
        done = tutti.run("check", JOBS[name], "--backend", "hip", "--arch", target, *sizes)
        assert f"for {target}" in done.stdout and new_complaints(done) == []


def test_the_tutorial_passes_check(tutti):
    assert new_complaints(tutti.run("check", ROOT / "examples/tutorial/job.toml")) == []


@pytest.mark.parametrize(("name", "backend"), SMALL_RUNS)
def test_small_run(tutti, name, backend):
    tune(tutti, name, backend, 2, *(f"--set={size}" for size in SMALL[name]))


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "backend"), runs_on("cuda", "opencl"))
def test_full_size_on_a_gpu(tutti, name, backend):
    rows = tune(tutti, name, backend, 8, "--strategy", "random_sample")
    assert all("NVIDIA" in row["device"] for row in rows)

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
from doubling import finished

import tutti

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "jobs/triton"
pytestmark = pytest.mark.skipif(importlib.util.find_spec("triton") is None, reason="needs Triton")

KERNEL = """import torch_that_is_absent
import triton
import triton.language as tl
from .parts import maths

DEVICE = torch_that_is_absent.device()


@torch_that_is_absent.cached()
@triton.autotune([triton.Config({"BLOCK": it}, num_warps=2) for it in (64, 128)], key=["n"])
@triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def twice(y_ptr, x, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    k = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y_ptr + k, maths.scaled(tl.load(x + k, EVEN | (k < n))), k < n)


def launch(y, x, n):
    twice[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](y, x, n)


launch(*torch_that_is_absent.benchmark())
"""
HELPER = """import triton
import triton.language as tl

FACTOR = tl.constexpr(2)


@triton.jit
def scaled(value):
    return FACTOR * value
"""


@pytest.fixture(autouse=True)
def python3_is_this_one(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.fixture(scope="session")
def stand_in_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = HERE.parent / "stand_ins/cuda_launches.c"
    command = [
        "cc",
        "-shared",
        "-fPIC",
        "-w",
        "-Wl,-soname,libcuda.so.1",
        "-o",
        folder / "libcuda.so.1",
        source,
    ]
    subprocess.run(command, check=True)
    (folder / "libcuda.so").symlink_to("libcuda.so.1")
    return folder


@pytest.fixture
def stand_in(stand_in_folder, tmp_path, monkeypatch):
    if "left out" in program("--version").stdout.partition("CUDA")[2]:
        pytest.skip("CUDA was left out of this build")
    for name in ("LD_LIBRARY_PATH", "TRITON_LIBCUDA_PATH", "TRITON_CACHE_DIR"):
        monkeypatch.setenv(name, str(stand_in_folder))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "launches"))


@pytest.fixture
def project():
    Path("package/parts").mkdir(parents=True)
    Path("package/__init__.py").write_text("import torch_that_is_absent\n")
    Path("package/kernel.py").write_text(KERNEL)
    Path("package/parts/maths.py").write_text(HELPER)
    program("init", "package/kernel.py")
    edit("job.toml", "size = 1048576", 'size = "n"')
    edit("job.toml", "num_stages = [2, 3, 4]", "")


def program(*words, code=0, launcher=()):
    done = subprocess.run([*launcher, tutti._core.program(), *words], capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def script(name, *arguments):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    finished(subprocess.Popen([sys.executable, HERE / name, *arguments], **options))


@pytest.mark.parametrize("name", ["matmul", "softmax", "attention"])
def test_the_examples_compile_without_a_gpu(name):
    small = {"matmul": ["--set=k=64"], "softmax": [], "attention": ["--set=heads=1"]}[name]
    done = program("check", EXAMPLES / f"{name}.toml", *small)
    assert "compile" in done.stdout and "for sm_90" in done.stdout and "registers" in done.stdout
    assert done.stderr == ""


def test_init_and_check_run_only_what_the_kernel_needs_and_the_cache_covers_it(project):
    job = Path("job.toml").read_text()
    assert 'problem_size = ["ceil(n / BLOCK)"]' in job and "BLOCK = [64, 128]" in job and "EVEN" not in job
    assert '"y_ptr", type = "float32", size = "n", access = "write"' in job
    assert program("check", "job.toml").stderr == ""
    edit("package/parts/maths.py", "FACTOR * value", "FACTOR * valu")
    assert "package/parts/maths.py:9: error: NameError" in program("check", "job.toml", code=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[kernel]",
            "[kernel]\nblock = 64",
            "'block' is for Triton to decide, from the parameters num_warps",
        ),
        ("[kernel]", "[kernel]\noptions = ['EVN=1']", "kernel.py:11: error: twice takes no option EVN"),
        ("[kernel]", "[kernel]\noptions = ['BLOCK=32']", "'BLOCK' is tuned, but this option fixes it"),
        ('{ name = "x"', '# { name = "x"', "takes (y_ptr, x, n), but the job passes (y_ptr, n)"),
        ('name = "n"', 'name = "BLOCK"', "takes 'BLOCK' as a constexpr"),
        ("[kernel]", "[kernel]\ncompiler = '/bin/false'", "install Triton with `pip install triton`"),
    ],
)
def test_a_job_that_does_not_fit_says_why(project, old, new, message):
    edit("job.toml", old, new)
    done = subprocess.run([tutti._core.program(), "check", "job.toml"], capture_output=True, text=True)
    assert done.returncode != 0 and message in done.stderr


def test_another_calling_convention_is_refused(project, stand_in, monkeypatch):
    Path("old/triton").mkdir(parents=True)
    Path("old/triton/__init__.py").write_text("__version__ = '3.3.1'\n")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("old"))
    for command in ("check", "tune"):
        done = subprocess.run([tutti._core.program(), command, "job.toml"], capture_output=True, text=True)
        assert done.returncode != 0
        assert "has Triton 3.3.1, and tutti knows the calling convention of 3.5 to 3.9 only" in done.stderr


def test_problems_share_binaries_where_triton_would_and_a_rank_without_a_gpu_helps(project, stand_in):
    edit("package/kernel.py", "@triton.heuristics", "# ")
    edit("job.toml", "n = 1024", "n = [1024, 2048, 1000]")
    edit("job.toml", "[kernel]", "[kernel]\noptions = ['EVEN=False']")
    edit("job.toml", "[search]", "[measure]\nfinalists = 0\n[search]")
    words = ["tune", "job.toml", "-o", "r.h5", "--no-verify"]
    first = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "1", tutti._core.program(), *words]
    program(*words, "--compile-only", launcher=[*first, ":", "-n", "1"])
    trials = tutti.open("r.h5").trials
    assert list(trials["status"]) == ["ok"] * 6 and (trials["program"] == "compiled").sum() == 4
    edit("package/parts/maths.py", "constexpr(2)", "constexpr(3)")
    assert "package/parts/maths.py" in program(*words, code=2).stderr


@pytest.mark.parametrize("capability", [None, "80"])
def test_the_driver_sees_the_launch_that_triton_makes(stand_in, monkeypatch, capability):
    if capability:
        monkeypatch.setenv("STAND_IN_CAPABILITY", capability)
    script("triton_launches.py")


def test_the_decorator_verifies_survives_a_crash_remembers_and_loads_winners(stand_in):
    script("triton_decorated.py", "first")
    script("triton_decorated.py", "second")


def test_a_decorated_call_becomes_a_job_that_needs_nothing_of_the_caller(stand_in, python):
    text = f"""
import sys; sys.path += [{str(HERE)!r}, {str(EXAMPLES)!r}]
import numpy as np, triton, tutti
from matmul import matmul
from triton_stand_in import tensor
space = dict(TILE_M=[16, 32], TILE_N=[16, 32], TILE_K=[16], BAND=[1, 2])
c, a = tensor(np.zeros((64, 64), np.float16)), tensor(np.ones((64, 64), np.float16))
tuned = tutti.triton.autotune(key=["m"], space=space)(matmul)
tuned.job(lambda meta: (64 * 64 // meta["TILE_M"] // meta["TILE_N"],), c, a, a, 64, 64, 64).save("saved")
"""
    finished(python(text))
    job = Path("saved/job.toml").read_text()
    assert job.count('access = "write"') == 1 and job.count('access = "read"') == 1 and '"b=a"' in job
    assert "def tile_of" in Path("saved/matmul.py").read_text()
    assert "grid 8 x 1 x 1" in program("source", "saved/job.toml", "--set=TILE_N=32").stdout


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["matmul", "softmax", "attention"])
def test_the_examples_are_right_on_a_gpu(name):
    results = tutti.tune(EXAMPLES / f"{name}.toml", strategy="random_sample", max_evaluations=8)
    assert set(results.trials["status"]) <= {"ok", "compile_error"}


@pytest.mark.gpu
def test_the_decorator_on_a_gpu():
    pytest.importorskip("torch")
    script("triton_on_gpu.py")


def test_what_tutti_assumes_of_hip_agrees_with_the_rocm_headers_that_triton_carries():
    headers = Path(pytest.importorskip("triton").__file__).parent / "backends/amd/include"
    done = subprocess.run(
        [HERE.parents[1] / "scripts/check-hip-headers.sh", headers], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
